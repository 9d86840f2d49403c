/** The `summary` view: where a build's time went. */
import { stepLink } from "../route";
import type { Fact } from "../rows";
import { inUnit } from "../units";
import { Card } from "./basics";

const FACTS_SHOWN = 6;

/** Each topic's title, the kind of step that its keys name, and its metric if that is no time. */
const TOPICS: Record<string, [string, string?, string?]> = {
  chain: ["Critical path", "command"],
  section: ["Sections", "section"],
  target: ["Targets, by their share of the wall clock", "target"],
  command: ["Commands, by their share of the wall clock", "command"],
  header: ["Costliest headers", "header"],
  idle: ["Where cores were idle"],
  memory: ["Most memory", "command", "peak_rss"],
  output: ["Largest outputs", "command", "size"],
  label: ["Summed time by label"],
  type: ["Summed time by type"],
  folder: ["Summed time by folder"],
  test: ["Slowest tests", "test"],
  timeout: ["Tests nearing their time-out", "test"],
  flaky: ["Flaky tests", "test"],
};

/** A ratio here is a factor, such as the parallelism, and no share. */
const figure = ({ value, unit }: Fact) => inUnit(value, unit === "ratio" ? "count" : unit);

export const Totals = ({ facts }: { facts: Fact[] }) => (
  <dl class="totals">
    {facts
      .filter((fact) => fact.topic === "total")
      .map((fact) => (
        <div key={fact.key} title={fact.note ?? undefined}>
          <dt>{fact.key}</dt>
          <dd>{figure(fact)}</dd>
        </div>
      ))}
  </dl>
);

function Topic({ build, topic, facts }: { build: number; topic: string; facts: Fact[] }) {
  const [title, step, metric] = TOPICS[topic];
  const most = Math.max(...facts.map((fact) => fact.value ?? 0));
  const shown = topic === "chain" ? facts.slice(-FACTS_SHOWN) : facts.slice(0, FACTS_SHOWN);
  return (
    <Card title={title}>
      <ul class="bars">
        {shown.map((fact, i) => (
          <li key={i} title={`${fact.key}\n${fact.note ?? ""}`}>
            {step ? (
              <a href={stepLink(build, step, fact.key, metric)}>
                {step === "command" ? fact.key.replace(/.*\//, "") : fact.key}
              </a>
            ) : (
              <span>{fact.key}</span>
            )}
            <span>{figure(fact)}</span>
            <i style={{ width: `${(100 * (fact.value ?? 0)) / (most || 1)}%` }} />
          </li>
        ))}
      </ul>
      {topic === "chain" && (
        <p class="muted">
          {facts.length > shown.length && `The last ${shown.length} of ${facts.length}. `}
          {facts[0].note}
        </p>
      )}
    </Card>
  );
}

export const Topics = ({ build, facts }: { build: number; facts: Fact[] }) => (
  <div class="grid">
    {Object.keys(TOPICS).map((topic) => {
      const own = facts.filter((fact) => fact.topic === topic);
      return own.length > 0 && <Topic key={topic} build={build} topic={topic} facts={own} />;
    })}
  </div>
);
