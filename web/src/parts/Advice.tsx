/** The rows of `advise`. Their savings may overlap, so there is no total. */
import { view } from "../data";
import { stepLink } from "../route";
import type { Advice as AdviceRow } from "../rows";
import { amount } from "../units";
import { Badge, Load, NoRows, Sentence } from "./basics";

/** The kinds whose key is a header. */
const OF_HEADERS = new Set(["include", "rebuild"]);

function Row({ build, row }: { build: number; row: AdviceRow }) {
  const savings = [
    { seconds: row.saves_seconds, of: "wall time" },
    { seconds: row.saves_cpu_seconds, of: "CPU time" },
  ].filter(({ seconds }) => seconds);
  return (
    <li>
      <div class="effect">
        {savings.map(({ seconds, of }, i) =>
          i === 0 ? (
            <span key={of}>
              <span class="better">{amount(seconds)}</span> <span class="basis">less {of}</span>
            </span>
          ) : (
            <small key={of}>
              {amount(seconds)} less {of}
            </small>
          ),
        )}
      </div>
      <div>
        <p>
          <Sentence text={row.explanation} /> <Badge>{row.kind}</Badge>{" "}
          <span class="basis">{row.basis}</span>
        </p>
        {OF_HEADERS.has(row.kind) && (
          <p class="links">
            <a href={stepLink(build, "header", row.key)}>Who includes it</a>
          </p>
        )}
      </div>
    </li>
  );
}

export const Advice = ({ build }: { build: number }) => (
  <Load id={[build]} from={() => view<AdviceRow>("advise", { build })}>
    {(rows) =>
      rows.length === 0 ? (
        <NoRows hint={rows.hint}>There is no advice.</NoRows>
      ) : (
        <>
          <ul class="findings advice">
            {rows.map((row, i) => (
              <Row key={i} build={build} row={row} />
            ))}
          </ul>
          {rows.length > 1 && (
            <small>Each saving is for that change alone: they do not add up.</small>
          )}
          {rows.hint && (
            <small>
              <Sentence text={rows.hint} />
            </small>
          )}
        </>
      )
    }
  </Load>
);
