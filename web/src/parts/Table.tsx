/** A table of any length: only the rows in view are in the page. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { change } from "../route";
import { amount, counted, signed } from "../units";
import { Empty } from "./basics";
import { Filters } from "./Filters";
import { type Column, download, filterRows, sortRows, totalOf } from "./table-model";

const ROW_PIXELS = 32;
const ROWS_DRAWN = 48;
const ROWS_ABOVE = 10;

interface Props<Row> {
  noun: string;
  rows: Row[];
  columns: Column<Row>[];
  query: URLSearchParams;
  sort: string;
  /** Rows that enclose others are shown, but not added up. */
  adds?: (row: Row) => boolean;
}

function cellOf<Row>(column: Column<Row>, row: Row) {
  const cell = column.get(row);
  if (column.render) return column.render(row);
  if (column.metric && typeof cell !== "string") return amount(cell as number, column.metric);
  return [cell ?? ""].flat().join(", ");
}

function Head<Row>({ column, sort }: { column: Column<Row>; sort: string }) {
  const order =
    sort === column.id ? "ascending" : sort === `-${column.id}` ? "descending" : undefined;
  const descend = order ? order === "ascending" : column.metric;
  return (
    <th class={column.metric ? "number" : ""} aria-sort={order}>
      <button onClick={() => change({ sort: (descend ? "-" : "") + column.id })}>
        {column.title}
      </button>
    </th>
  );
}

export function Table<Row>(props: Props<Row>) {
  const { noun, rows, columns, query, adds } = props;
  const sort = query.get("sort") ?? props.sort;
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const sorted = useMemo(() => sortRows(rows, columns, sort), [rows, columns, sort]);
  const kept = useMemo(() => filterRows(sorted, columns, query), [sorted, String(query)]);
  const shown = columns.filter(
    ({ id, optional }) => !optional || query.getAll("show").includes(id),
  );
  const totals = useMemo(() => {
    const added = adds ? kept.filter(adds) : kept;
    return new Map(shown.map((column) => [column, column.total && totalOf(added, column)]));
  }, [kept, String(query)]);
  useEffect(() => void scroller.current?.scrollTo({ top: 0 }), [sorted, kept.length]);
  const first = Math.max(Math.min(top - ROWS_ABOVE, kept.length - ROWS_DRAWN), 0);
  const spacer = (count: number) =>
    count > 0 && (
      <tr aria-hidden="true" style={{ height: `${count * ROW_PIXELS}px` }}>
        <td colSpan={shown.length} />
      </tr>
    );

  return (
    <>
      <Filters {...{ rows, columns, query }} />
      <div
        class="scroller"
        ref={scroller}
        tabIndex={0}
        role="region"
        aria-label={`The ${noun}s`}
        onScroll={() => setTop(Math.floor((scroller.current?.scrollTop ?? 0) / ROW_PIXELS))}
      >
        <table class="rows" aria-rowcount={kept.length + 2}>
          <thead>
            <tr>
              {shown.map((column) => (
                <Head key={column.id} column={column} sort={sort} />
              ))}
            </tr>
          </thead>
          <tbody>
            {spacer(first)}
            {kept.slice(first, first + ROWS_DRAWN).map((row, i) => (
              <tr key={first + i} aria-rowindex={first + i + 2}>
                {shown.map((column) => (
                  <td
                    key={column.id}
                    class={column.metric ? "number" : ""}
                    title={String(column.get(row) ?? "")}
                  >
                    {cellOf(column, row)}
                  </td>
                ))}
              </tr>
            ))}
            {spacer(kept.length - first - ROWS_DRAWN)}
          </tbody>
          <tfoot>
            <tr>
              <td>
                <span role="status">
                  {kept.length < rows.length && `${kept.length.toLocaleString("en")} of `}
                  {counted(rows.length, noun)}
                </span>
              </td>
              {shown.slice(1).map((column) => (
                <td key={column.id} class="number">
                  {column.total && `${column.total} `}
                  {column.total &&
                    (column.signed ? signed : amount)(totals.get(column), column.metric)}
                </td>
              ))}
            </tr>
          </tfoot>
        </table>
      </div>
      {kept.length === 0 && <Empty>No {noun} matches these filters.</Empty>}
      <p class="downloads">
        Download these rows as{" "}
        {(["csv", "json"] as const).map((format) => (
          <button key={format} onClick={() => download(`${noun}s`, format, kept, shown)}>
            {format.toUpperCase()}
          </button>
        ))}
      </p>
    </>
  );
}
