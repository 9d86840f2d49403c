/** A table of any length: only the rows in view are in the page. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { change } from "../route";
import { amount, counted, exact, signed } from "../units";
import { Empty } from "./basics";
import { Filters } from "./Filters";
import { type Cell, Cells, type Column, download, orderOf } from "./table-model";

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

/** All of what a cell may show cut short or rounded. */
const titleOf = (cell: Cell, metric?: string) =>
  metric && typeof cell === "number" ? exact(cell, metric) : [cell ?? ""].flat().join(", ");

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
  const cells = useMemo(() => new Cells(rows, columns), [rows, columns]);
  const order = useMemo(() => orderOf(rows, columns, sort), [cells, sort]);
  const isKept = useMemo(() => cells.filter(query), [cells, String(query)]);
  const kept = useMemo(() => order.filter((i) => isKept[i]), [order, isKept]);
  const rowsAt = (indices: number[]) => indices.map((i) => rows[i]);
  const shown = columns.filter(
    ({ id, optional }) => !optional || query.getAll("show").includes(id),
  );
  const addable = useMemo(() => rows.map((row) => adds?.(row) ?? true), [rows, adds]);
  const totals = useMemo(() => {
    const added = isKept.slice();
    for (let i = 0; i < added.length; i++) if (!addable[i]) added[i] = 0;
    return new Map(shown.map((column) => [column, column.total && cells.total(column, added)]));
  }, [isKept, addable]);
  useLayoutEffect(() => void scroller.current?.scrollTo({ top: 0 }), [rows, sort, kept.length]);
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
            {rowsAt(kept.slice(first, first + ROWS_DRAWN)).map((row, i) => (
              <tr key={first + i} aria-rowindex={first + i + 2}>
                {shown.map((column) => (
                  <td
                    key={column.id}
                    class={column.metric ? "number" : ""}
                    title={titleOf(column.get(row), column.metric)}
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
                <td
                  key={column.id}
                  class="number"
                  title={titleOf(totals.get(column), column.metric)}
                >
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
          <button key={format} onClick={() => download(`${noun}s`, format, rowsAt(kept), shown)}>
            {format.toUpperCase()}
          </button>
        ))}
      </p>
    </>
  );
}
