/** Changes, each as its sentence with the parts that make it up. */
import { jobLink, link, stepLink } from "../route";
import type { Change } from "../rows";
import { amount } from "../units";
import { Badge, Delta, WebLink } from "./basics";

const PARTS_SHOWN = 4;
const FINEST_FIRST = ["header", "command", "test", "target", "section"];

function mainParts({ parts, delta }: Change) {
  return parts
    .filter(
      (part) => part.key !== null && part.delta / delta > 0.1 && FINEST_FIRST.includes(part.step),
    )
    .sort((a, b) => FINEST_FIRST.indexOf(a.step) - FINEST_FIRST.indexOf(b.step))
    .slice(0, PARTS_SHOWN);
}

function Finding({ change }: { change: Change }) {
  const { build, metric } = change;
  const step = (mainParts(change)[0] ?? change).step === "header" ? "header" : undefined;
  const seenIn = change.after === null ? change.previous_build : build;
  return (
    <li>
      <div class="effect">
        <Delta value={change.delta} metric={metric} />
        <small>
          {change.before === null ? "absent" : amount(change.before, metric)} →{" "}
          {change.after === null ? "absent" : amount(change.after, metric)}
        </small>
      </div>
      <div>
        <p>
          {change.explanation
            .split("`")
            .map((text, i) => (i % 2 ? <code key={i}>{text}</code> : text))}{" "}
          <Badge>{change.cause}</Badge> {!change.current && <Badge>reverted</Badge>}
        </p>
        {change.cause !== "machine" &&
          mainParts(change).map((part) => (
            <p class="part" key={part.step + part.key}>
              <Delta value={part.delta} metric={metric} /> {part.step}{" "}
              <a
                href={stepLink(
                  part.cause === "removed" ? change.previous_build : build,
                  part.step,
                  part.key ?? "",
                )}
              >
                {part.key}
              </a>
            </p>
          ))}
        <p class="links">
          <a href={jobLink(change)}>
            {change.site} / {change.name}
          </a>
          {change.subject && <q>{change.subject}</q>}
          <a href={link("compare", { base: change.previous_build, build, step })}>Compare</a>
          {change.key && <a href={stepLink(seenIn, change.step, change.key)}>History</a>}
          <WebLink url={change.url}>Commits</WebLink>
        </p>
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

/** One slow file shows in its target and its build too; this keeps the largest of each commit's. */
export function onePerCommit(changes: Change[]): Change[] {
  const best = new Map<string, Change>();
  for (const change of changes) {
    const key = `${change.build} ${change.cause === "machine"} ${change.delta > 0}`;
    if (!best.has(key) || change.step === "build") best.set(key, change);
  }
  return [...best.values()];
}
