import { useMemo } from "preact/hooks";
import { view } from "../data";
import { Badge, Card, Heading, Load, NoRows, Tabs, WebLink } from "../parts/basics";
import { axes, Chart, tooltip } from "../parts/Chart";
import { Table } from "../parts/Table";
import { type Column, filterRows } from "../parts/table-model";
import { colourAt, useTheme } from "../parts/theme";
import { jobLink, link } from "../route";
import type { JobName, Maybe } from "../rows";
import { amount, counted, when } from "../units";

const MOST_PIPELINES = 2000;
const MOST_DRAWN = 200;

interface Pipeline {
  project: string;
  pipeline_id: string;
  start: string;
  commit: Maybe<string>;
  branch: Maybe<string>;
  status: string;
  seconds: Maybe<number>;
  running_seconds: Maybe<number>;
  queue_seconds: Maybe<number>;
  runner_seconds: Maybe<number>;
  last_site: Maybe<string>;
  last_name: Maybe<string>;
  build: Maybe<number>;
  runs: number;
  runs_without_time: number;
  runs_without_queue: number;
  url: Maybe<string>;
}

interface Minutes extends JobName {
  month: string;
  runs: number;
  minutes: Maybe<number>;
  failed_minutes: Maybe<number>;
  mean_queue_seconds: Maybe<number>;
  partial: boolean;
  first_start: Maybe<string>;
  last_start: Maybe<string>;
}

const figure = (value: Maybe<number>, partial: unknown, metric?: string) =>
  value === null ? "unknown" : (partial ? "≥ " : "") + amount(value, metric);
const lastJob = (row: Pipeline) => row.last_name && `${row.last_site} / ${row.last_name}`;

const seconds = (
  id: keyof Pipeline & `${string}seconds`,
  title: string,
  lacking?: keyof Pipeline,
): Column<Pipeline> => ({
  id,
  title,
  metric: "seconds",
  get: (row) => row[id],
  render: (row) => figure(row[id], lacking && row[lacking]),
});

const PIPELINES: Column<Pipeline>[] = [
  {
    id: "pipeline_id",
    title: "Pipeline",
    get: (row) => row.pipeline_id,
    render: (row) => (
      <WebLink url={row.url} otherwise={row.pipeline_id}>
        {row.pipeline_id}
      </WebLink>
    ),
  },
  { id: "project", title: "Project", get: (row) => row.project, facet: true, optional: true },
  { id: "start", title: "Started", get: (row) => row.start, render: (row) => when(row.start) },
  { id: "commit", title: "Commit", get: (row) => row.commit?.slice(0, 7), optional: true },
  { id: "branch", title: "Branch", get: (row) => row.branch, facet: true },
  {
    id: "status",
    title: "Status",
    get: (row) => row.status,
    facet: true,
    render: (row) => <Badge>{row.status}</Badge>,
  },
  seconds("seconds", "Elapsed"),
  { ...seconds("running_seconds", "Running", "runs_without_time"), optional: true },
  seconds("queue_seconds", "Waiting", "runs_without_queue"),
  { ...seconds("runner_seconds", "Runner time", "runs_without_time"), total: "sum" },
  { id: "runs", title: "Runs", get: (row) => row.runs, metric: "runs", optional: true },
  {
    id: "last_job",
    title: "Ended by",
    get: lastJob,
    facet: true,
    render: (row) =>
      row.build ? (
        <a href={link("build", { build: row.build })}>{lastJob(row)}</a>
      ) : (
        (lastJob(row) ?? "unknown")
      ),
  },
];

const minutes = (id: "minutes" | "failed_minutes", title: string): Column<Minutes> => ({
  id,
  title,
  metric: "minutes",
  total: "sum",
  get: (row) => row[id],
  render: (row) => figure(row[id], row.partial, "minutes"),
});

const MINUTES: Column<Minutes>[] = [
  {
    id: "job",
    title: "Job",
    get: (row) => `${row.site} / ${row.name}`,
    render: (row) => <a href={jobLink(row)}>{`${row.site} / ${row.name}`}</a>,
  },
  { id: "project", title: "Project", get: (row) => row.project, facet: true, optional: true },
  { id: "month", title: "Month", get: (row) => row.month, facet: true },
  { id: "runs", title: "Runs", get: (row) => row.runs, metric: "runs", total: "sum" },
  minutes("minutes", "Minutes"),
  minutes("failed_minutes", "In failed runs"),
  {
    id: "mean_queue_seconds",
    title: "Mean wait",
    metric: "seconds",
    get: (row) => row.mean_queue_seconds,
    render: (row) => figure(row.mean_queue_seconds, false),
  },
  {
    id: "record",
    title: "Record",
    get: (row) => (row.partial ? "partial" : null),
    facet: true,
  },
];

const LINES = [
  ["seconds", "Elapsed"],
  ["queue_seconds", "Waiting"],
] as const;

/** Of the newest pipelines that passed, among those that the table shows. */
function Trend({ rows }: { rows: Pipeline[] }) {
  const theme = useTheme();
  const colours = [theme.accent, colourAt(2)];
  const { passed, option } = useMemo(() => {
    const passed = rows
      .filter((row) => row.status === "passed")
      .sort((a, b) => Date.parse(a.start) - Date.parse(b.start))
      .slice(-MOST_DRAWN);
    const describe = ([{ dataIndex }]: { dataIndex: number }[]) => {
      const row = passed[dataIndex];
      const lines = LINES.map(([id, title]) => `${title}: ${figure(row[id], false)}`);
      return [when(row.start), ...lines, `Ended by ${lastJob(row)}`].join("\n");
    };
    const labels = passed.map((row) => row.start.slice(0, 10));
    const series = LINES.map(([id], i) => ({
      type: "line",
      symbol: "circle",
      color: colours[i],
      data: passed.map((row) => row[id]),
    }));
    const option = {
      ...axes(
        theme,
        labels,
        "seconds",
        series.flatMap(({ data }) => data),
      ),
      tooltip: tooltip(theme, describe, "axis"),
      series,
    };
    return { passed, option };
  }, [rows, theme]);
  const counts = new Map<unknown, number>();
  for (const job of passed.map(lastJob)) counts.set(job, (counts.get(job) ?? 0) + 1);
  const [most] = [...counts].sort((a, b) => b[1] - a[1]);

  const branches = new Set(passed.flatMap((row) => row.branch ?? [])).size;

  if (passed.length < 2) return null;
  return (
    <Card title={`The newest ${counted(passed.length, "pipeline")} that passed`}>
      <Chart label="Elapsed and waiting time of each pipeline" option={option} />
      <p class="legend">
        {LINES.map(([id, title], i) => (
          <span key={id}>
            <i style={{ background: colours[i] }} /> {title}
          </span>
        ))}
        <span>{`${most[0]} ended ${most[1]} of them.`}</span>
        {branches > 1 && <span>They are of {branches} branches; choose one below.</span>}
      </p>
    </Card>
  );
}

function period(rows: Minutes[]): string {
  const starts = rows.flatMap((row) => [row.first_start ?? [], row.last_start ?? []].flat()).sort();
  return `from ${starts[0]?.slice(0, 10)} to ${starts.at(-1)?.slice(0, 10)}`;
}

export function Pipelines({ query }: { query: URLSearchParams }) {
  const project = query.get("project");
  const tab = query.get("tab") === "minutes" ? "minutes" : "pipelines";
  return (
    <>
      <Heading title="Pipelines">{project ?? "Of every project"}</Heading>
      <Tabs
        label="Tables"
        param="tab"
        value={tab}
        to={(tab) => link("pipelines", { project, tab })}
        options={[
          ["pipelines", "Elapsed and waiting time"],
          ["minutes", "Runner minutes"],
        ]}
      />
      {tab === "pipelines" ? (
        <Load
          id={[tab, project]}
          from={() => view<Pipeline>(tab, { project, limit: MOST_PIPELINES })}
        >
          {(rows) =>
            rows.length === 0 ? (
              <NoRows hint={rows.hint}>There are no pipelines yet.</NoRows>
            ) : (
              <>
                <Trend rows={filterRows(rows, PIPELINES, query)} />
                <Card>
                  <Table noun="pipeline" columns={PIPELINES} sort="-start" {...{ rows, query }} />
                  <p class="downloads">
                    {rows.length >= MOST_PIPELINES && "Older pipelines are left out. "}
                    Only jobs that recorded their times count. Waiting is the time in which any of
                    them was queued for a runner. A figure with ≥ lacks some of them.
                  </p>
                </Card>
              </>
            )
          }
        </Load>
      ) : (
        <Load id={[tab, project]} from={() => view<Minutes>(tab, { project })}>
          {(rows) =>
            rows.length === 0 ? (
              <NoRows hint={rows.hint}>There are no builds yet.</NoRows>
            ) : (
              <Card>
                <Table noun="row" columns={MINUTES} sort="-month" {...{ rows, query }} />
                <p class="downloads">
                  Of the runs that were recorded {period(rows)}, on any branch, with failed and
                  repeated ones. A partial row, and so any sum with one, lacks runs that were cut
                  off or are no longer in the history.
                </p>
              </Card>
            )
          }
        </Load>
      )}
    </>
  );
}
