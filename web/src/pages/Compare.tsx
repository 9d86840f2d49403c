import { useMemo } from "preact/hooks";
import { isStatic, loadBuild, view, Unseen } from "../data";
import { metricIn, metricOptions, metricsOf, totalKind } from "../metrics";
import { Card, Delta, Empty, Heading, Load, Select, Tabs, Sentence } from "../parts/basics";
import { BuildStatus, statusOfBuild } from "../parts/BuildStatus";
import { Cause } from "../parts/Findings";
import { Table } from "../parts/Table";
import type { Column } from "../parts/table-model";
import { jobLink, link, linkHere, stepLink } from "../route";
import type { Build, Difference, Maybe, Rows } from "../rows";
import { amount, buildLabel, when } from "../units";

/** Such steps contain each other, so they have no sum. */
const NESTING = ["header", "template"];

/** Opens a section into its sections, or a target into its commands. */
const openLink = (step: string, within: string | null) => linkHere({ step, within, q: null });
const outerOf = (row: Difference) => row.within ?? row.target;

function Name(props: { row: Difference; sides: Build[]; metric: string; opens: boolean }) {
  const { row, sides, metric, opens } = props;
  const build = sides[row.after === null ? 0 : 1];
  // A remainder is no step, and neither is a stage of a CTest build.
  const isStep = !/^\(.*\)$/.test(row.key) && (row.step !== "section" || build.sections > 0);
  return (
    <>
      {isStep ? <a href={stepLink(build.id, row.step, row.key, metric)}>{row.key}</a> : row.key}{" "}
      {opens && (
        <a
          class="opener"
          aria-label={`Open ${row.key}`}
          title="Open"
          href={openLink(row.step === "target" ? "command" : row.step, row.key)}
        >
          ›
        </a>
      )}
    </>
  );
}

function columnsOf(
  sides: Build[],
  step: string,
  name: string,
  addsUp: boolean,
  outer: Set<Maybe<string>>,
): Column<Difference>[] {
  const metric = metricIn(step, name);
  const total = addsUp ? totalKind(metric) : undefined;
  return [
    {
      id: "key",
      title: "Name",
      get: (row) => row.key,
      render: (row) => <Name {...{ row, sides }} metric={name} opens={outer.has(row.key)} />,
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
  sides,
  metric,
  query,
}: {
  all: Rows<Difference>;
  sides: Build[];
  metric: string;
  query: URLSearchParams;
}) {
  const steps = useMemo(
    () => [...new Set(all.map((row) => row.step))].filter((step) => step !== "build"),
    [all],
  );
  // The sections add up to the build, but one alone only repeats it.
  const hasSections = all.filter((row) => row.step === "section").length > 1;
  const step =
    [query.get("step"), hasSections ? "section" : "command", steps[0]].find(
      (name) => name && steps.includes(name),
    ) ?? "";
  const within = query.get("within");
  const rows = useMemo(
    () =>
      all.filter((row) => row.step === step && (within ? outerOf(row) === within : !row.within)),
    [all, step, within],
  );
  const isCut = all.cut?.includes(step);
  const columns = useMemo(() => {
    const inner = step === "target" ? "command" : step;
    const outer = all.filter((row) => row.step === inner && step !== "command").map(outerOf);
    const addsUp = !isCut && !NESTING.includes(step) && rows.every((row) => row.delta !== null);
    return columnsOf(sides, step, metric, addsUp, new Set(outer)).filter(
      (column) => column.metric || column.id === "key" || rows.some(column.get),
    );
  }, [sides, metric, rows]);
  const options = steps.map((name): [string, string] => [name, `By ${name}`]);

  if (!step) return <Empty>These builds have no steps with this metric.</Empty>;
  return (
    <>
      <Tabs
        label="Breakdown"
        param="step"
        value={step}
        options={options}
        to={(name) => openLink(name, null)}
      />
      <Card>
        {within && (
          <p class="links">
            <a href={openLink(step === "section" ? step : "target", null)}>
              All {step === "section" ? step : "target"}s
            </a>{" "}
            <b>{within}</b>
          </p>
        )}
        <Table noun={step} sort="" {...{ rows, columns, query }} />
        {metric === "seconds" && step !== "section" && (
          <p class="muted">
            {NESTING.includes(step)
              ? `A ${step}'s time has that of the ${step}s in it, so they do not add up.`
              : `These are the ${step}s' own times. Where they ran side by side, their sum is not wall time.`}
          </p>
        )}
        {isCut && (
          <p class="muted">This site has only the largest differences; a server has them all.</p>
        )}
      </Card>
    </>
  );
}

const Side = ({ title, build, value }: { title: string; build: Build; value?: string }) => (
  <div>
    <dt>
      {title}: <a href={link("build", { build: build.id })}>{buildLabel(build.commit, build.id)}</a>{" "}
      {build.subject}{" "}
      {statusOfBuild(build) !== "passed" && <BuildStatus id={build.id} of={build} />}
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

/** An id, or else a commit of the job that the address names. */
async function findBuild(query: URLSearchParams): Promise<Build> {
  const wanted = query.get("build") ?? "";
  const job = Object.fromEntries(["project", "site", "name"].map((it) => [it, query.get(it)]));
  const [byId] = /^[1-9]\d{0,14}$/.test(wanted)
    ? await view<Build>("builds", { build: wanted })
    : [];
  if (byId) return byId;
  const mayBeCommit = wanted.length >= (/^\d+$/.test(wanted) ? 7 : 4);
  const [byCommit] = mayBeCommit
    ? await view<Build>("builds", { ...job, commit: wanted, limit: 1 })
    : [];
  if (!byCommit) throw new Unseen(`there is no build ${wanted}`);
  return byCommit;
}

export function Compare({ query }: { query: URLSearchParams }) {
  const params = { base: query.get("base"), metric: query.get("metric") ?? "seconds" };
  const load = async () => {
    const build = await findBuild(query);
    const rows = await view<Difference>("compare", { ...params, build: build.id, nested: 1 });
    return { rows, sides: [await loadBuild(rows[0].base), build] };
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
      <Load
        id={[params, ...["build", "project", "site", "name"].map((it) => query.get(it))]}
        from={load}
      >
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
              <Breakdown all={rows} sides={sides} metric={params.metric} query={query} />
            </>
          );
        }}
      </Load>
    </>
  );
}
