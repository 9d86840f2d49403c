import { useMemo } from "preact/hooks";
import { isStatic, loadBuild, view } from "../data";
import { metricOptions, metricsOf, totalKind } from "../metrics";
import { Badge, Card, Delta, Empty, Heading, Load, Select, Tabs, Sentence } from "../parts/basics";
import { Cause } from "../parts/Findings";
import { Table } from "../parts/Table";
import type { Column } from "../parts/table-model";
import { jobLink, link, stepLink } from "../route";
import type { Build, Difference, Rows } from "../rows";
import { amount, buildLabel, when } from "../units";

function columnsOf(build: number, metric: string, isWhole: boolean): Column<Difference>[] {
  const total = isWhole ? totalKind(metric) : undefined;
  return [
    {
      id: "key",
      title: "Name",
      get: (row) => row.key,
      render: (row) =>
        /^\(.*\)$/.test(row.key) ? (
          row.key
        ) : (
          <a href={stepLink(row.after === null ? row.base : build, row.step, row.key)}>{row.key}</a>
        ),
    },
    {
      id: "cause",
      title: "Cause",
      get: (row) => row.cause,
      facet: true,
      render: (row) => (
        <span title={row.explanation ?? undefined}>
          <Cause {...row} />
        </span>
      ),
    },
    { id: "before", title: "Before", get: (row) => row.before, metric, total },
    { id: "after", title: "After", get: (row) => row.after, metric, total },
    {
      id: "delta",
      title: "Change",
      get: (row) => row.delta,
      metric,
      total: total === "sum" ? total : undefined,
      signed: true,
      render: (row) => <Delta value={row.delta} metric={metric} quiet={!row.cause} />,
    },
    { id: "note", title: "Note", get: (row) => row.note },
  ];
}

function Breakdown({
  all,
  build,
  metric,
  query,
}: {
  all: Rows<Difference>;
  build: number;
  metric: string;
  query: URLSearchParams;
}) {
  const steps = useMemo(
    () => [...new Set(all.map((row) => row.step))].filter((step) => step !== "build"),
    [all],
  );
  const step =
    [query.get("step"), "command", steps[0]].find((name) => name && steps.includes(name)) ?? "";
  const rows = useMemo(() => all.filter((row) => row.step === step), [all, step]);
  const isCut = all.cut?.includes(step);
  const columns = useMemo(
    () =>
      columnsOf(build, metric, !isCut).filter((column) => column.metric || rows.some(column.get)),
    [build, metric, rows],
  );
  const options = steps.map((name): [string, string] => [name, `By ${name}`]);

  if (!step) return <Empty>These builds have no steps with this metric.</Empty>;
  return (
    <>
      <Tabs label="Breakdown" param="step" value={step} options={options} />
      <Card>
        <Table noun={step} sort="" {...{ rows, columns, query }} />
        {metric === "seconds" && step !== "section" && (
          <p class="muted">
            These are the {step}s' own times. Where they ran side by side, their sum is not wall
            time.
          </p>
        )}
        {isCut && (
          <p class="muted">
            This site has the {rows.length} largest differences; a server has them all.
          </p>
        )}
      </Card>
    </>
  );
}

const Side = ({ title, build, value }: { title: string; build: Build; value?: string }) => (
  <div>
    <dt>
      {title}: <a href={link("build", { build: build.id })}>{buildLabel(build.commit, build.id)}</a>{" "}
      {build.subject} {build.status === "failed" && <Badge>failed</Badge>}
    </dt>
    <dd>
      {value}
      <small>
        <a href={jobLink(build)}>
          {build.site} / {build.name}
        </a>{" "}
        · {when(build.start)}
      </small>
    </dd>
  </div>
);

export function Compare({ query }: { query: URLSearchParams }) {
  const id = Number(query.get("build"));
  const params = { build: id, base: query.get("base"), metric: query.get("metric") ?? "seconds" };
  const load = async () => {
    const rows = await view<Difference>("compare", params);
    const base = Number(params.base) || rows[0]?.base;
    if (!base)
      throw new Error("there is no earlier build to compare with; pick two on the job's page");
    return { rows, sides: await Promise.all([loadBuild(base), loadBuild(id)]) };
  };
  return (
    <>
      <Heading title="Comparison">
        {!isStatic && (
          <Select
            label="Metric"
            param="metric"
            value={params.metric}
            options={metricOptions(metricsOf())}
          />
        )}
      </Heading>
      <Load id={[params]} from={load}>
        {({ rows, sides }) => {
          const whole = rows.find((row) => row.step === "build");
          return (
            <>
              <dl class="totals">
                <Side
                  title="Before"
                  build={sides[0]}
                  value={whole && amount(whole.before, params.metric)}
                />
                <Side
                  title="After"
                  build={sides[1]}
                  value={whole && amount(whole.after, params.metric)}
                />
                {whole && (
                  <div>
                    <dt>Change</dt>
                    <dd>
                      <Delta value={whole.delta} metric={params.metric} quiet={!whole.cause} />{" "}
                      <Cause {...whole} />
                    </dd>
                  </div>
                )}
              </dl>
              {whole?.explanation && (
                <Card>
                  <p>
                    <Sentence text={whole.explanation} />
                  </p>
                </Card>
              )}
              {whole?.note && <Empty>Note: {whole.note}.</Empty>}
              <Breakdown all={rows} build={id} metric={params.metric} query={query} />
            </>
          );
        }}
      </Load>
    </>
  );
}
