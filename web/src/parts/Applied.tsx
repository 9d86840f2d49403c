/** Filters that came with the address and have no control of their own. */
import type { Params } from "../params";
import { change } from "../route";

export interface Applied {
  text: string;
  /** What takes it away. */
  without: Params;
}

export const AppliedFilters = ({ label, filters }: { label: string; filters: Applied[] }) =>
  filters.length > 0 ? (
    <div class="tools" role="group" aria-label={label}>
      <span class="muted">{label}</span>
      {filters.map(({ text, without }, i) => (
        <span class="chip" key={i}>
          <button title="Remove" onClick={() => change(without)}>
            {text} <span aria-hidden="true">×</span>
          </button>
        </span>
      ))}
    </div>
  ) : null;

/** Each of these parameters that is set, as "name: value". */
export const appliedParams = (query: URLSearchParams, names: string[]): Applied[] =>
  names
    .filter((name) => query.has(name))
    .map((name) => ({
      text: [name, query.get(name)].filter(Boolean).join(": "),
      without: { [name]: null },
    }));

/** The parts of one of CDash's addresses that the page cannot apply. */
export function Ignored({ query }: { query: URLSearchParams }) {
  const all = query.getAll("ignored");
  const filters = all.map((text) => ({
    text,
    without: { ignored: all.filter((other) => other !== text) },
  }));
  return <AppliedFilters label="Not applied" filters={filters} />;
}

/** A year that is still being typed, such as 0020, is not passed on. */
export const DayInput = (props: { label: string; value: string; to: (day: string) => Params }) => (
  <label>
    {props.label}{" "}
    <input
      type="date"
      value={props.value}
      onChange={({ currentTarget: { value } }) => value[0] !== "0" && change(props.to(value))}
    />
  </label>
);
