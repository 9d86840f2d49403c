import { useMemo } from "preact/hooks";
import { canCompare, isStatic, view } from "../data";
import { metricsOf, titleOf } from "../metrics";
import { Advice } from "../parts/Advice";
import { Badge, Card, Empty, Heading, Load, optionsOf, Select, Tabs } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { Findings } from "../parts/Findings";
import { History } from "../parts/History";
import { Table } from "../parts/Table";
import type { Column } from "../parts/table-model";
import { useTheme } from "../parts/theme";
import { adjust, change, link, linkHere, type Params, toggled } from "../route";
import type { Change, Job as JobRow, Point, Sample } from "../rows";
import { amount, buildLabel, when } from "../units";
import { layersOf, stackOption } from "./stack";

const CHANGES_SHOWN = 10;

/** `pick` is absent, "first" while two points are awaited, or the build that was picked first. */
function pickLink(query: URLSearchParams, points: Point[], build: number): string {
  const pair = points
    .map((point) => point.build)
    .filter((id) => id === build || id === Number(query.get("pick")));
  return pair.length === 2
    ? link("compare", { base: pair[0], build: pair[1] })
    : linkHere({ pick: build });
}

function Stack(props: {
  points: Point[];
  changes: Change[];
  bySection: boolean;
  query: URLSearchParams;
}) {
  const { changes, bySection, query } = props;
  const theme = useTheme();
  const open = bySection ? (query.get("open") ?? "") : "";
  const hidden = query.getAll("hide");
  const points = useMemo(
    () => props.points.filter((point) => point.status !== "failed"),
    [props.points],
  );
  const layers = useMemo(() => layersOf(points, open, bySection), [points, open]);
  const zoom = ["from", "to"].map((end) => (query.has(end) ? Number(query.get(end)) : undefined));
  const option = useMemo(
    () =>
      stackOption(
        theme,
        points,
        layers.filter((layer) => !hidden.includes(layer.key)),
        changes,
        zoom,
        Number(query.get("pick")),
        bySection && !open,
      ),
    [theme, layers, changes, String([hidden, zoom, query.get("pick")])],
  );

  function openPoint(index: number) {
    const { build } = points[index];
    location.hash = query.has("pick") ? pickLink(query, points, build) : link("build", { build });
  }

  if (points.length === 0) return <Empty>No build of this branch has passed yet.</Empty>;
  return (
    <>
      {open && (
        <p class="links">
          <a href={linkHere({ open: null })}>All sections</a> <b>{open}</b>
        </p>
      )}
      <Chart
        label="Time over commits, stacked; the table below lists the builds"
        option={option}
        onPoint={openPoint}
        onZoom={(from, to) => adjust({ from, to })}
      />
      <div class="facet">
        {layers.map((layer) => (
          <span class="chip band" key={layer.key}>
            <button
              aria-pressed={!hidden.includes(layer.key)}
              onClick={() => change({ hide: toggled(hidden, layer.key) })}
            >
              <i style={{ background: layer.colour }} /> {layer.title}{" "}
              <span class="muted">{amount(layer.values.at(-1))}</span>
            </button>
            {layer.opens && (
              <button
                aria-label={`Open ${layer.title}`}
                title="Open"
                onClick={() => change({ open: layer.key })}
              >
                ›
              </button>
            )}
          </span>
        ))}
      </div>
    </>
  );
}

function Builds({ points, query }: { points: Point[]; query: URLSearchParams }) {
  const rows = useMemo(() => points.toReversed(), [points]);
  const columns = useMemo((): Column<Point>[] => {
    const picked = Number(query.get("pick"));
    return [
      { id: "subject", title: "Subject", get: (row) => row.subject },
      {
        id: "commit",
        title: "Commit",
        get: (row) => row.commit,
        render: (row) => (
          <a href={link("build", { build: row.build })}>
            <code>{buildLabel(row.commit, row.build)}</code>
          </a>
        ),
      },
      { id: "start", title: "Started", get: (row) => row.start, render: (row) => when(row.start) },
      {
        id: "status",
        title: "Status",
        get: (row) => row.status,
        facet: true,
        render: (row) => <Badge>{row.status}</Badge>,
      },
      { id: "seconds", title: "Time", get: (row) => row.seconds, metric: "seconds" },
      {
        id: "build",
        title: "Compare",
        get: (row) => row.build,
        render: (row) =>
          isStatic ? (
            canCompare(row.build) && (
              <a href={link("compare", { build: row.build })}>with the one before</a>
            )
          ) : row.build === picked ? (
            "picked"
          ) : (
            <a href={pickLink(query, points, row.build)}>{picked ? "with this" : "pick"}</a>
          ),
      },
    ];
  }, [points, String(query)]);
  return <Table noun="commit" sort="" {...{ rows, columns, query }} />;
}

function LatestAdvice({ points }: { points: Point[] }) {
  const latest = points.findLast((point) => point.status !== "failed");
  if (!latest) return null;
  const { build, commit } = latest;
  return (
    <Card
      title="Advice"
      tools={<a href={link("build", { build })}>From the build of {buildLabel(commit, build)}</a>}
    >
      <Advice build={build} />
    </Card>
  );
}

/** The build's metrics besides its time, such as the cache's hit rate. */
function OtherSeries({ job }: { job: Params }) {
  const metrics = metricsOf("build").filter(({ name }) => name !== "seconds");
  const load = () =>
    Promise.all(
      metrics.map(({ name }) => view<Sample>("trend", { ...job, step: "build", metric: name })),
    );
  return (
    <Load id={[job]} from={load}>
      {(series) =>
        metrics.map(
          ({ name, rise_is_bad }, i) =>
            // No warnings at all need no chart, but no cache hits do.
            series[i].some(({ value }) => value !== 0 || !rise_is_bad) && (
              <Card key={name} title={titleOf(name)}>
                <div class="low">
                  <History
                    samples={series[i]}
                    metric={name}
                    linkTo={(build) => link("build", { build })}
                  />
                </div>
              </Card>
            ),
        )
      }
    </Load>
  );
}

export function Job({ query }: { query: URLSearchParams }) {
  const chosen = Object.fromEntries(
    ["project", "site", "name", "group", "branch"].map((name) => [name, query.get(name)]),
  );
  const wanted = query.get("by");
  const load = async () => {
    const stack = (by: string) => view<Point>("stack", { ...chosen, by });
    const [[job], first] = await Promise.all([
      view<JobRow>("jobs", { ...chosen, group: null }),
      stack(wanted ?? "section"),
    ]);
    const hasOnlyTargets =
      !wanted && job?.targets > 0 && first.every((point) => point.bands.length <= 1);
    return {
      job,
      by: hasOnlyTargets ? "label" : (wanted ?? "section"),
      points: hasOnlyTargets ? await stack("label") : first,
      changes: await view<Change>("changes", { ...chosen, group: chosen.group ?? job?.group }),
    };
  };
  const ways: [string, string][] = [
    ["section", "Sections"],
    ["label", "Labels"],
    ["type", "Target types"],
  ];
  const picking = query.has("pick");
  return (
    <>
      <Heading title={[chosen.site, chosen.name].filter(Boolean).join(" / ") || "The latest job"}>
        {[chosen.project, chosen.group, chosen.branch].filter(Boolean).join(" · ")}
      </Heading>
      <Load id={[chosen, wanted]} from={load}>
        {({ job, by, points, changes }) => (
          <>
            <Card
              title={by === "section" ? "Time over commits" : "Summed time of the targets"}
              tools={
                <>
                  {!isStatic && job?.branches.length > 1 && (
                    <Select
                      label="Branch"
                      param="branch"
                      value={chosen.branch ?? ""}
                      options={optionsOf("Default", job.branches)}
                    />
                  )}
                  {job?.groups.length > 1 && (
                    <Select
                      label="Group"
                      param="group"
                      value={chosen.group ?? ""}
                      options={optionsOf("Default", job.groups)}
                    />
                  )}
                  {job?.targets > 0 && <Tabs label="Bands" param="by" value={by} options={ways} />}
                  {!isStatic && (
                    <button
                      aria-pressed={picking}
                      onClick={() => change({ pick: picking ? null : "first" })}
                    >
                      {picking ? "Click two points" : "Compare two points"}
                    </button>
                  )}
                </>
              }
            >
              <Stack points={points} changes={changes} bySection={by === "section"} query={query} />
            </Card>
            {changes.length > 0 && (
              <Card title="Changes" tools={<a href={link("changes", chosen)}>All of them</a>}>
                <Findings changes={changes.slice(0, CHANGES_SHOWN)} />
              </Card>
            )}
            <LatestAdvice points={points} />
            <OtherSeries job={chosen} />
            <Card title="Builds">
              <Builds points={points} query={query} />
            </Card>
          </>
        )}
      </Load>
    </>
  );
}
