/** Filtering, sorting and writing out a table's rows, as the URL asks. */
import type { ComponentChildren } from "preact";
import { parseAmount, scaleOf } from "../units";

export type Cell = string | number | string[] | null | undefined;

export interface Column<Row> {
  id: string;
  title: string;
  get: (row: Row) => Cell;
  /** Makes it a column of numbers, in this metric's unit. */
  metric?: string;
  total?: "sum" | "max";
  /** Its total is shown with a sign. */
  signed?: boolean;
  /** Offers its values as filters. */
  facet?: boolean;
  /** Shown only when it is chosen. */
  optional?: boolean;
  render?: (row: Row) => ComponentChildren;
}

const holds = (cell: Cell, value: string) =>
  Array.isArray(cell) ? cell.includes(value) : cell === value;

export function filterRows<Row>(
  rows: Row[],
  columns: Column<Row>[],
  query: URLSearchParams,
): Row[] {
  const tests: ((row: Row) => boolean)[] = [];
  const words = (query.get("q") ?? "").toLowerCase().split(" ").filter(Boolean);
  const texts = columns.filter((column) => !column.metric && !column.facet);

  for (const word of words)
    tests.push((row) =>
      texts.some((column) =>
        String(column.get(row) ?? "")
          .toLowerCase()
          .includes(word),
      ),
    );
  for (const { id, get, metric } of columns) {
    const [only, without] = [query.getAll(`is.${id}`), query.getAll(`not.${id}`)];
    const [least, most] = ["min", "max"].map(
      (end) => parseAmount(query.get(`${end}.${id}`) ?? "") / scaleOf(metric),
    );
    // A row has one type but many labels, so a second type widens and a second label narrows.
    if (only.length)
      tests.push((row) =>
        only[Array.isArray(get(row)) ? "every" : "some"]((value) => holds(get(row), value)),
      );
    if (without.length) tests.push((row) => !without.some((value) => holds(get(row), value)));
    if (!isNaN(least)) tests.push((row) => ((get(row) ?? NaN) as number) >= least);
    if (!isNaN(most)) tests.push((row) => ((get(row) ?? NaN) as number) <= most);
  }
  return tests.length ? rows.filter((row) => tests.every((test) => test(row))) : rows;
}

/** What is absent comes last in either direction. */
export function sortRows<Row>(rows: Row[], columns: Column<Row>[], sort: string): Row[] {
  const column = columns.find(({ id }) => id === sort.replace(/^-/, ""));
  const sign = sort.startsWith("-") ? -1 : 1;
  if (!column) return rows;
  const cells = rows.map((row) => column.get(row) ?? null);
  return Array.from(rows.keys())
    .sort((a, b) => {
      const left = cells[a],
        right = cells[b];
      if (left === null || right === null) return Number(left === null) - Number(right === null);
      return left < right ? -sign : left > right ? sign : 0;
    })
    .map((index) => rows[index]);
}

/** The column's values, the commonest first. */
export function facetValues<Row>(rows: Row[], column: Column<Row>): string[] {
  const counts = new Map<string, number>();
  const count = (value: string) => counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const row of rows) {
    const cell = column.get(row);
    if (Array.isArray(cell)) cell.forEach(count);
    else if (cell) count(String(cell));
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([value]) => value);
}

export function totalOf<Row>(rows: Row[], column: Column<Row>): number | null {
  let total: number | null = null;
  for (const row of rows) {
    const cell = column.get(row);
    if (typeof cell === "number")
      total = column.total === "max" ? Math.max(total ?? cell, cell) : (total ?? 0) + cell;
  }
  return total;
}

function csvCell(cell: Cell): string {
  if (typeof cell === "number") return String(cell);
  const text = [cell ?? ""].flat().join(";");
  return `"${/^[=+\-@\t\r]/.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export function download<Row>(
  name: string,
  format: "csv" | "json",
  rows: Row[],
  columns: Column<Row>[],
): void {
  const cells = rows.map((row) => columns.map((column) => column.get(row) ?? null));
  const text =
    format === "csv"
      ? [columns.map(({ id }) => id), ...cells]
          .map((line) => `${line.map(csvCell).join(",")}\n`)
          .join("")
      : JSON.stringify(
          cells.map((line) => Object.fromEntries(line.map((cell, i) => [columns[i].id, cell]))),
        );
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob([text]));
  anchor.download = `${name}.${format}`;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}
