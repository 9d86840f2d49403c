/** A table's controls. Each writes to the URL, from which parts/table-model.ts reads. */
import { useMemo, useState } from "preact/hooks";
import { adjust, change, toggled } from "../route";
import { parseAmount } from "../units";
import { AppliedFilters } from "./Applied";
import { type Column, facetValues } from "./table-model";

const CHIPS_SHOWN = 10;

interface Props<Row> {
  rows: Row[];
  columns: Column<Row>[];
  query: URLSearchParams;
}

function Facet<Row>({
  rows,
  column,
  query,
}: Omit<Props<Row>, "columns"> & { column: Column<Row> }) {
  const values = useMemo(() => facetValues(rows, column), [rows, column]);
  const [is, not] = [`is.${column.id}`, `not.${column.id}`];
  const [only, without] = [query.getAll(is), query.getAll(not)];
  // A chosen value has a chip even if no row has it, or nothing could clear it.
  const shown = [...new Set([...values.slice(0, CHIPS_SHOWN), ...only, ...without])];
  const more = values.filter((value) => !shown.includes(value)).sort();
  const pick = (param: string, other: string, value: string) =>
    change({
      [param]: toggled(query.getAll(param), value),
      [other]: query.getAll(other).filter((kept) => kept !== value),
    });

  if (values.length < 2 && only.length + without.length === 0) return null;
  return (
    <div class="facet" role="group" aria-label={column.title}>
      <span class="muted">{column.title}</span>
      {shown.map((value) => (
        <span class="chip" key={value}>
          <button aria-pressed={only.includes(value)} onClick={() => pick(is, not, value)}>
            {value}
          </button>
          <button
            class="without"
            aria-pressed={without.includes(value)}
            aria-label={`Without ${value}`}
            title={`Without ${value}`}
            onClick={() => pick(not, is, value)}
          >
            −
          </button>
        </span>
      ))}
      {more.length > 0 && (
        <select
          aria-label={`More of ${column.title}`}
          value=""
          onChange={(event) => pick(is, not, event.currentTarget.value)}
        >
          <option value="">{more.length} more…</option>
          {more.map((value) => (
            <option key={value}>{value}</option>
          ))}
        </select>
      )}
    </div>
  );
}

function Bound({ param, label, query }: { param: string; label: string; query: URLSearchParams }) {
  const text = query.get(param) ?? "";
  return (
    <input
      size={8}
      aria-label={label}
      aria-invalid={text !== "" && isNaN(parseAmount(text))}
      placeholder={param.slice(0, 3)}
      value={text}
      onInput={(event) => adjust({ [param]: event.currentTarget.value })}
    />
  );
}

export function Filters<Row>({ rows, columns, query }: Props<Row>) {
  const chosen = query.getAll("show");
  const numeric = columns.filter(
    (column) => column.metric && (!column.optional || chosen.includes(column.id)),
  );
  const optional = columns.filter((column) => column.optional);
  // Only at first, or emptying a range would fold its box away under the cursor.
  const [bounded] = useState(() => [...query.keys()].some((name) => /^(min|max)\./.test(name)));
  const isFacet = ({ id, facet }: Column<Row>) =>
    facet || query.has(`is.${id}`) || query.has(`not.${id}`);
  // A range's box may be folded away, or gone with its column.
  const ranges = columns.flatMap(({ id, title }) =>
    Object.entries({ [`min.${id}`]: "≥", [`max.${id}`]: "≤" })
      .filter(([param]) => query.get(param))
      .map(([param, sign]) => ({
        text: `${title} ${sign} ${query.get(param)}`,
        without: { [param]: null },
      })),
  );
  return (
    <div class="filters">
      <input
        type="search"
        aria-label="Filter by text"
        placeholder="Filter by text"
        value={query.get("q") ?? ""}
        onInput={(event) => adjust({ q: event.currentTarget.value })}
      />
      {optional.length > 0 && (
        <select
          aria-label="Show or hide a measurement"
          value=""
          onChange={(event) => change({ show: toggled(chosen, event.currentTarget.value) })}
        >
          <option value="">More columns…</option>
          {optional.map(({ id, title }) => (
            <option key={id} value={id}>
              {chosen.includes(id) ? "Hide" : "Show"} {title}
            </option>
          ))}
        </select>
      )}
      {columns.map(
        (column) => isFacet(column) && <Facet key={column.id} {...{ rows, column, query }} />,
      )}
      {numeric.length > 0 && (
        <details open={bounded || undefined}>
          <summary>Ranges, such as 30 s or 1.5 GiB</summary>
          {numeric.map(({ id, title }) => (
            <div class="facet" key={id}>
              <span class="muted">{title}</span>
              <Bound param={`min.${id}`} label={`Least ${title}`} query={query} />
              <Bound param={`max.${id}`} label={`Most ${title}`} query={query} />
            </div>
          ))}
        </details>
      )}
      <AppliedFilters label="Ranges" filters={ranges} />
    </div>
  );
}
