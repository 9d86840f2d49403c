/** Rows of `changes`, each as its sentence with the parts that make it up. */
import { canCompare } from "../data";
import { metricIn, metricNamed } from "../metrics";
import { jobLink, link, stepLink } from "../route";
import type { Change, Maybe } from "../rows";
import { amount, cancelled } from "../units";
import { Accept } from "./Accept";
import { Badge, Delta, Sentence, WebLink } from "./basics";

const PARTS_NAMED = 3;

const BASES: Record<string, string> = {
  measured: "From what the builds recorded: inputs, command lines, compilers, cache hits, machine",
  inferred: "From times alone",
};

export const Cause = ({ cause, basis }: { cause: Maybe<string>; basis: Maybe<string> }) =>
  cause ? (
    <>
      <Badge>{cause}</Badge>{" "}
      {basis && (
        <span class="basis" title={BASES[basis]}>
          {basis}
        </span>
      )}
    </>
  ) : null;

/** The parts of one kind, which add up to the change: the largest by name, then the rest. */
function Parts({ change, step }: { change: Change; step: string }) {
  const { metric } = change;
  const parts = change.parts.filter((part) => part.step === step);
  const named = parts
    .filter((part) => part.key)
    .sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta))
    .slice(0, PARTS_NAMED);
  const rest = parts.filter((part) => !named.includes(part));
  const restDelta = cancelled(
    rest.reduce((sum, part) => sum + part.delta, 0),
    Math.abs(named[0]?.delta),
  );
  if (named.length === 0) return null;
  return (
    <div class="part">
      <dt>Share by {step}</dt>
      <dd>
        {named.map(({ key, cause, delta }) => (
          <span key={key}>
            <a
              href={stepLink(
                cause === "removed" ? change.previous_build : change.build,
                step,
                key ?? "",
                metric,
              )}
            >
              {key}
            </a>{" "}
            <Delta value={delta} metric={metricIn(step, metric)} />
          </span>
        ))}
        {restDelta !== 0 && (
          <span>
            the rest <Delta value={restDelta} metric={metricIn(step, metric)} />
          </span>
        )}
      </dd>
    </div>
  );
}

function Finding({ change }: { change: Change }) {
  const { build, previous_build: base, metric, group } = change;
  const shownAs = metricIn(change.step, metric);
  const seenIn = change.after === null ? base : build;
  const isWorse = change.delta > 0 === (metricNamed(metric)?.rise_is_bad ?? true);
  const steps = [...new Set(change.parts.map((part) => part.step))];
  return (
    <li>
      <div class="effect">
        <Delta value={change.delta} metric={shownAs} />
        <small>
          {change.before === null ? "absent" : amount(change.before, shownAs)} →{" "}
          {change.after === null ? "absent" : amount(change.after, shownAs)}
        </small>
        {change.summed && <small>summed over steps, not wall time</small>}
      </div>
      <div>
        <p>
          <Sentence text={change.explanation} /> <Cause {...change} />{" "}
          {!change.current && <Badge>reverted</Badge>}
        </p>
        {change.accepted && (
          <p>
            <Badge>accepted</Badge> {change.accepted}
          </p>
        )}
        <dl>
          {steps.map((step) => (
            <Parts key={step} change={change} step={step} />
          ))}
        </dl>
        <p class="links">
          <a href={jobLink(change)}>
            {change.site} / {change.name}
          </a>
          {group && <span class="muted">{group}</span>}
          {change.branch && <span class="muted">{change.branch}</span>}
          {change.subject && <q>{change.subject}</q>}
          {canCompare(build, base) && (
            <a
              href={link("compare", { base, build, metric: metric === "seconds" ? null : metric })}
            >
              Compare
            </a>
          )}
          {change.key && <a href={stepLink(seenIn, change.step, change.key, metric)}>History</a>}
          <WebLink url={change.url}>Commits</WebLink>
          <WebLink url={change.log_url}>Job log</WebLink>
        </p>
        {isWorse && (change.current || change.accepted) && <Accept change={change} />}
      </div>
    </li>
  );
}

export const Findings = ({ changes }: { changes: Change[] }) => (
  <ul class="findings">
    {changes.map((change, i) => (
      <Finding key={i} change={change} />
    ))}
  </ul>
);
