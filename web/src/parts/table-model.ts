/** Filtering, sorting and writing out a table's rows, as the URL asks. */
import type { ComponentChildren } from "preact";
import { cancelled, parseAmount, scaleOf, withoutNoise } from "../units";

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

export const isBlank = (cell: Cell) => typeof cell !== "number" && !cell?.length;

const holds = (cell: Cell, value: string) =>
  Array.isArray(cell) ? cell.includes(value) : cell === value;

/** A table's cells, read once and kept by column, so that a keystroke need not visit the rows.
 * Its methods take and give indices of rows. */
export class Cells<Row> {
  private readonly texts: string[];
  private readonly numbers = new Map<Column<Row>, Float64Array>();

  constructor(
    private readonly rows: Row[],
    private readonly columns: Column<Row>[],
  ) {
    const textual = columns.filter((column) => !column.metric);
    this.texts = rows.map((row) => {
      const words: Cell[] = [];
      for (const { get } of textual) {
        const cell = get(row);
        if (Array.isArray(cell)) words.push(...cell);
        else if (!isBlank(cell)) words.push(cell);
      }
      return words.join(" ").toLowerCase();
    });
  }

  /** NaN where a row has none. */
  private numbersOf(column: Column<Row>): Float64Array {
    let values = this.numbers.get(column);
    if (values) return values;
    this.numbers.set(column, (values = new Float64Array(this.rows.length)));
    for (let i = 0; i < values.length; i++) {
      const cell = column.get(this.rows[i]);
      values[i] = typeof cell === "number" ? cell : NaN;
    }
    return values;
  }

  /** 1 for each row that the URL's filters keep. */
  filter(query: URLSearchParams): Uint8Array {
    const { rows, texts } = this;
    const kept = new Uint8Array(rows.length).fill(1);
    const keep = (test: (index: number) => boolean) => {
      for (let i = 0; i < kept.length; i++) if (kept[i] && !test(i)) kept[i] = 0;
    };

    for (const word of (query.get("q") ?? "").toLowerCase().split(" "))
      if (word) keep((i) => texts[i].includes(word));
    for (const column of this.columns) {
      const { id, get, metric } = column;
      const [only, without] = [query.getAll(`is.${id}`), query.getAll(`not.${id}`)];
      // A row has one type but many labels, so a second type widens and a second label narrows.
      if (only.length)
        keep((i) => {
          const cell = get(rows[i]);
          return only[Array.isArray(cell) ? "every" : "some"]((value) => holds(cell, value));
        });
      if (without.length) keep((i) => !without.some((value) => holds(get(rows[i]), value)));
      for (const end of ["min", "max"]) {
        const bound = withoutNoise(parseAmount(query.get(`${end}.${id}`) ?? "") / scaleOf(metric));
        if (isNaN(bound)) continue;
        const values = this.numbersOf(column);
        keep((i) => (end === "min" ? values[i] >= bound : values[i] <= bound));
      }
    }
    return kept;
  }

  /** Of the rows that have a 1 in `added`. */
  total(column: Column<Row>, added: Uint8Array): number | null {
    const values = this.numbersOf(column);
    const isMax = column.total === "max";
    let total = NaN;
    let largest = 0;
    for (let i = 0; i < values.length; i++) {
      const value = values[i];
      if (!added[i] || isNaN(value)) continue;
      total = isNaN(total) ? value : isMax ? Math.max(total, value) : total + value;
      largest = Math.max(largest, Math.abs(total));
    }
    return isNaN(total) ? null : cancelled(total, largest);
  }
}

export function filterRows<Row>(
  rows: Row[],
  columns: Column<Row>[],
  query: URLSearchParams,
): Row[] {
  const kept = new Cells(rows, columns).filter(query);
  return rows.filter((_, i) => kept[i]);
}

/** The rows' indices, in order. What is absent comes last in either direction. */
export function orderOf<Row>(rows: Row[], columns: Column<Row>[], sort: string): number[] {
  const column = columns.find(({ id }) => id === sort.replace(/^-/, ""));
  const sign = sort.startsWith("-") ? -1 : 1;
  const order = rows.map((_, i) => i);
  if (!column) return order;
  const cells = rows.map((row) => column.get(row) ?? null);
  return order.sort((a, b) => {
    const left = cells[a],
      right = cells[b];
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    return left < right ? -sign : left > right ? sign : 0;
  });
}

export const sortRows = <Row>(rows: Row[], columns: Column<Row>[], sort: string) =>
  orderOf(rows, columns, sort).map((i) => rows[i]);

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
  const tidy = (cell: Cell) => (typeof cell === "number" ? withoutNoise(cell) : (cell ?? null));
  const cells = rows.map((row) => columns.map((column) => tidy(column.get(row))));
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
