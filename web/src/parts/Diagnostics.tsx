/** A build's errors and warnings, the errors first. */
import { useMemo } from "preact/hooks";
import type { Diagnostic } from "../rows";
import { Badge, Empty, Paged } from "./basics";
import { Filters } from "./Filters";
import { type Column, filterRows, sortRows } from "./table-model";

const PAGE = 100;
const placeOf = (row: Diagnostic) => [row.source, row.line].filter(Boolean).join(":");

const columns: Column<Diagnostic>[] = [
  { id: "severity", title: "Severity", get: (row) => row.severity, facet: true },
  { id: "target", title: "Target", get: (row) => row.target, facet: true },
  { id: "subproject", title: "Subproject", get: (row) => row.subproject, facet: true },
  { id: "source", title: "Source", get: placeOf },
  { id: "text", title: "Text", get: (row) => row.text },
];

const Entry = ({ row }: { row: Diagnostic }) => (
  <li>
    <p>
      <Badge>{row.severity}</Badge> <code>{placeOf(row)}</code>{" "}
      <span class="muted">{row.part === "configure" ? "configure" : row.target}</span>
    </p>
    {row.text && <pre>{row.text}</pre>}
    {(row.context || row.command) && (
      <details open={!row.text}>
        <summary>Context</summary>
        {[row.command, row.context].map((text, i) => text && <pre key={i}>{text}</pre>)}
      </details>
    )}
  </li>
);

export const Entries = ({ rows }: { rows: Diagnostic[] }) => (
  <ul class="entries">
    {rows.map((row, i) => (
      <Entry key={i} row={row} />
    ))}
  </ul>
);

export function Diagnostics({ rows, query }: { rows: Diagnostic[]; query: URLSearchParams }) {
  const sorted = useMemo(() => sortRows(rows, columns, "severity"), [rows]);
  const kept = filterRows(sorted, columns, query);
  if (rows.length === 0) return <Empty>There are no errors or warnings.</Empty>;
  return (
    <>
      <Filters {...{ rows, columns, query }} />
      {kept.length === 0 && <Empty>Nothing matches these filters.</Empty>}
      <Paged rows={kept} size={PAGE} query={query}>
        {(shown) => <Entries rows={shown} />}
      </Paged>
    </>
  );
}
