/** A job's time over commits, with its legend and what the chart leaves out. */
import { useMemo } from "preact/hooks";
import { Empty } from "../parts/basics";
import { Chart } from "../parts/Chart";
import { useTheme } from "../parts/theme";
import { adjust, change, link, linkHere, toggled } from "../route";
import type { Change, Point } from "../rows";
import { amount, buildLabel, counted } from "../units";
import { pickLink } from "./JobBuilds";
import { buildOf, type Commit, commitsOf, hasFailed, type Layer, layersOf } from "./stack";
import { marksOf, stackOption } from "./stack-chart";

const BuildLink = ({ point: { build, commit } }: { point: Point }) => (
  <a href={link("build", { build })}>{buildLabel(commit, build)}</a>
);

/** Says so if the job is failing now. */
function Failing({ commits }: { commits: Commit[] }) {
  const failing = commits.slice(commits.findLastIndex((commit) => !hasFailed(commit)) + 1);
  if (failing.length === 0) return null;
  return (
    <p class="worse">
      {failing.length > 1
        ? `The last ${failing.length} commits failed, since `
        : "The last run failed, at "}
      <BuildLink point={failing[0].newest} />.
    </p>
  );
}

function Legend(props: { layers: Layer[]; hidden: string[]; latest: number }) {
  const { layers, hidden, latest } = props;
  return (
    <div class="facet">
      {layers.map((layer) => (
        <span class="chip band" key={layer.key}>
          <button
            aria-pressed={!hidden.includes(layer.key)}
            onClick={() => change({ hide: toggled(hidden, layer.key) })}
          >
            <i style={{ background: layer.colour }} /> {layer.title}{" "}
            <span class="muted">{amount(layer.values[latest])}</span>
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
  );
}

function Gaps({ commits }: { commits: Commit[] }) {
  const failed = commits.filter(hasFailed).length;
  const untimed = commits.filter(({ drawn }) => drawn?.seconds === null).length;
  return failed + untimed === 0 ? null : (
    <p class="legend">
      {failed > 0 && (
        <span>
          <span class="worse">✕</span> {counted(failed, "commit")} failed
        </span>
      )}
      {untimed > 0 && <span>{counted(untimed, "build")} recorded no total time</span>}
    </p>
  );
}

function whyEmpty(commits: Commit[], bySection: boolean, open: string): string {
  if (commits.length === 0) return "This job has no builds on this branch and in this group.";
  if (!commits.some(({ drawn }) => drawn)) return "No build of this branch has passed yet.";
  if (open) return "No build has timed sections inside this one.";
  return `No build has recorded ${bySection ? "a total time or timed sections" : "targets"}.`;
}

export function JobChart(props: {
  points: Point[];
  changes: Change[];
  bySection: boolean;
  query: URLSearchParams;
}) {
  const { points, changes, bySection, query } = props;
  const theme = useTheme();
  const open = bySection ? (query.get("open") ?? "") : "";
  const hidden = query.getAll("hide");
  const commits = useMemo(() => commitsOf(points), [points]);
  const layers = useMemo(() => layersOf(commits, open, bySection), [commits, open]);
  const zoom = ["from", "to"].map((end) => (query.has(end) ? Number(query.get(end)) : undefined));
  const { marks, option } = useMemo(() => {
    const stack = { commits, layers, hidden, bySection, open };
    const marks = marksOf(stack, changes);
    return { marks, option: stackOption(theme, stack, marks, zoom, Number(query.get("pick"))) };
  }, [theme, layers, changes, String([hidden, zoom, query.get("pick")])]);

  function openPoint(index: number, distance: (value: number | null) => number) {
    const commit = commits[index];
    const isOnCross = hasFailed(commit) && distance(null) < 12;
    const { build } = isOnCross ? commit.newest : buildOf(commit);
    location.hash = query.has("pick") ? pickLink(query, points, build) : link("build", { build });
  }

  const marked = marks.map(({ labels }) => `; marked: ${labels.join("; ")}`).join("");
  return (
    <>
      <Failing commits={commits} />
      {open && (
        <p class="links">
          <a href={linkHere({ open: null })}>All sections</a> <b>{open}</b>
        </p>
      )}
      {layers.length === 0 ? (
        <Empty>{whyEmpty(commits, bySection, open)}</Empty>
      ) : (
        <>
          <Chart
            label={`Time over commits, stacked${marked}; the table below lists the builds`}
            option={option}
            onPoint={openPoint}
            onZoom={(from, to) => adjust({ from, to })}
          />
          <Legend {...{ layers, hidden }} latest={commits.findLastIndex(({ drawn }) => drawn)} />
          <Gaps commits={commits} />
        </>
      )}
    </>
  );
}
