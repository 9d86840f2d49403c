/** The table of a build's sections, targets, commands, tests or headers. */
import { useMemo } from "preact/hooks";
import { metricIn, metricsOf, titleOf, totalKind } from "../metrics";
import { link } from "../route";
import { encloses, type Rows, type Step } from "../rows";
import { own } from "../units";
import { Badge, NoRows } from "./basics";
import { Table } from "./Table";
import { type Cell, type Column, isBlank } from "./table-model";

const field = (id: string) => (row: Step) => row[id as keyof Step] as Cell;
const facet = (id: string, title: string): Column<Step> => ({
  id,
  title,
  get: field(id),
  facet: true,
});

/** A test's key may add its suite to its name, or leave an address out of it. */
const nameOf = (row: Step) => (row.name && !row.key.startsWith(row.name) ? row.name : row.key);

const FIELDS: Column<Step>[] = [
  facet("step", "Kind"),
  facet("kind", "Kind"),
  { id: "target", title: "Target", get: field("target") },
  facet("type", "Type"),
  { ...facet("status", "Status"), render: (row) => <Badge>{row.status ?? ""}</Badge> },
  { ...facet("cache", "Cache"), get: (row) => (row.cache === "unused" ? null : row.cache) },
  { id: "compiler", title: "Compiler", get: field("compiler"), optional: true },
  { id: "details", title: "Details", get: field("details") },
  facet("labels", "Labels"),
  facet("subproject", "Subproject"),
  { id: "commands", title: "Commands", get: field("commands"), metric: "count", total: "sum" },
  {
    id: "compile_seconds",
    title: "Compile time",
    get: field("compile_seconds"),
    metric: "seconds",
    total: "sum",
  },
  facet("basis", "Basis"),
  {
    id: "rebuild_seconds",
    title: "Rebuild cost",
    get: field("rebuild_seconds"),
    metric: "seconds",
  },
];

const metricColumns = (step: string) =>
  metricsOf(step).map(({ name }): Column<Step> => ({
    id: name,
    title: titleOf(name),
    get: field(name),
    metric: name,
    total: totalKind(name),
  }));

function measurementColumns(step: string, rows: Step[]): Column<Step>[] {
  const numeric = new Map<string, boolean>();
  for (const { measurements } of rows)
    for (const name in measurements)
      if (!numeric.get(name)) numeric.set(name, typeof measurements[name] === "number");
  return [...numeric].map(([name, isNumber]) => ({
    id: `m.${name}`,
    title: name,
    get: (row) => own(row.measurements, name),
    metric: isNumber ? metricIn(step, name) : undefined,
    total: isNumber ? "max" : undefined,
    optional: true,
  }));
}

function columnsOf(
  build: number,
  step: string,
  rows: Step[],
): (Column<Step> & { empty?: boolean })[] {
  const isEmpty = (column: Column<Step>) => rows.every((row) => isBlank(column.get(row)));
  const name: Column<Step> = {
    id: "key",
    title: "Name",
    get: nameOf,
    render: (row) => (
      <a href={link("step", { build, step: row.step ?? step, key: row.key, run: row.run })}>
        {nameOf(row)}
      </a>
    ),
  };
  // A header's time includes the headers inside it, so only own times add up.
  const fields = [...FIELDS, ...metricColumns(step)]
    .map((column) => ({ ...column, empty: isEmpty(column) }))
    .map((column) =>
      step === "header" && column.id === "seconds" ? { ...column, total: undefined } : column,
    );
  // The time comes first, so that a narrow screen shows it.
  fields.sort((a, b) => Number(b.id === "seconds") - Number(a.id === "seconds"));
  return [name, ...fields, ...measurementColumns(step, rows)];
}

const adds = (row: Step) => !row.depth && !encloses(row) && row.details !== "Benchmark";

export function StepTable(props: {
  build: number;
  step: string;
  rows: Rows<Step>;
  query: URLSearchParams;
}) {
  const { build, step, rows, query } = props;
  // A filter holds even if no row has a value for it.
  const all = useMemo(() => columnsOf(build, step, rows), [rows]);
  const wanted = all.filter(({ id, empty }) => !empty || query.has(`is.${id}`));
  const columns = useMemo(() => wanted, [all, wanted.map(({ id }) => id).join()]);
  if (rows.length === 0) return <NoRows hint={rows.hint}>{`This build has no ${step}s.`}</NoRows>;
  return (
    <Table
      noun={step}
      sort={step === "section" ? "" : "-seconds"}
      {...{ rows, columns, query, adds }}
    />
  );
}
