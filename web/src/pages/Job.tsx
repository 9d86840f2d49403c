import { isStatic, view, Unseen } from "../data";
import { metricsOf, titleOf } from "../metrics";
import type { Params } from "../params";
import { Advice } from "../parts/Advice";
import { Card, Heading, Load, optionsOf, Select, Tabs } from "../parts/basics";
import { Findings } from "../parts/Findings";
import { History } from "../parts/History";
import { NoChanges } from "../parts/NoChanges";
import { change, link } from "../route";
import type { Change, Job as JobRow, Point, Sample } from "../rows";
import { buildLabel } from "../units";
import { JobBuilds } from "./JobBuilds";
import { JobChart } from "./JobChart";

const CHANGES_SHOWN = 10;
const WAYS: [string, string][] = [
  ["section", "Sections"],
  ["label", "Labels"],
  ["type", "Target types"],
];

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
      metrics.map(({ name }) =>
        view<Sample>("trend", { ...job, step: "build", metric: name, gaps: 1 }),
      ),
    );
  return (
    <Load id={[job]} from={load}>
      {(series) =>
        metrics.map(
          ({ name, rise_is_bad }, i) =>
            // No warnings at all need no chart, but no cache hits do.
            series[i].some(({ value }) => value !== null && (value !== 0 || !rise_is_bad)) && (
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

/** `line` has the branch and group that the points are of, where the address leaves them open. */
async function loadJob(chosen: Params, wanted: string | null) {
  const stack = (by: string) => view<Point>("stack", { ...chosen, by, failures: 1 });
  const [[job], first] = await Promise.all([
    view<JobRow>("jobs", { ...chosen, group: null, branch: null }),
    // A job that lacks the branch or group still has a page, on which to choose another.
    stack(wanted ?? "section").catch((error: Error) => {
      if (!/^no build matches$|no such job/.test(error.message)) throw error;
      return [];
    }),
  ]);
  if (!job) throw new Unseen("there is no such job");
  const hasOnlyTargets =
    !wanted && job.targets > 0 && first.length > 0 && first.every(({ bands }) => bands.length <= 1);
  const line = first[0] ? { ...chosen, group: first[0].group, branch: first[0].branch } : chosen;
  return {
    job,
    line,
    by: hasOnlyTargets ? "label" : (wanted ?? "section"),
    points: hasOnlyTargets ? await stack("label") : first,
    changes: first[0] ? await view<Change>("changes", line) : undefined,
  };
}

function Tools(props: { job: JobRow; line: Params; by: string; query: URLSearchParams }) {
  const { job, line, by, query } = props;
  const [branch, group] = [query.get("branch") ?? line.branch ?? "", line.group ?? ""].map(String);
  const picking = query.has("pick");
  const choice = (label: string, value: string, values: string[]) => {
    const all = [...new Set([...values, value])].filter(Boolean);
    const options = optionsOf("Default", all);
    return all.length > 1 && <Select {...{ label, value, options }} param={label.toLowerCase()} />;
  };
  return (
    <>
      {!isStatic && choice("Branch", branch, job.branches)}
      {choice("Group", group, job.groups)}
      {job.targets > 0 && <Tabs label="Bands" param="by" value={by} options={WAYS} />}
      {!isStatic && (
        <button aria-pressed={picking} onClick={() => change({ pick: picking ? null : "first" })}>
          {picking ? "Click two points" : "Compare two points"}
        </button>
      )}
    </>
  );
}

export function Job({ query }: { query: URLSearchParams }) {
  const chosen = Object.fromEntries(
    ["project", "site", "name", "group", "branch"].map((name) => [name, query.get(name)]),
  );
  const wanted = query.get("by");
  const title = [chosen.site, chosen.name].filter(Boolean).join(" / ") || "The latest job";
  return (
    <Load id={[chosen, wanted]} from={() => loadJob(chosen, wanted)} failedTitle={title}>
      {({ job, line, by, points, changes }) => (
        <>
          <Heading title={title}>
            {[job.project, line.group, line.branch].filter(Boolean).join(" · ")}
          </Heading>
          <Card
            title={by === "section" ? "Time over commits" : "Summed time of the targets"}
            tools={<Tools {...{ job, line, by, query }} />}
          >
            <JobChart {...{ points, query }} changes={changes ?? []} bySection={by === "section"} />
          </Card>
          {changes && (
            <>
              <Card
                title="Changes"
                tools={changes.length > 0 && <a href={link("changes", line)}>All of them</a>}
              >
                {changes.length > 0 ? (
                  <Findings changes={changes.slice(0, CHANGES_SHOWN)} />
                ) : (
                  <NoChanges of={line}>No change stands out from the noise.</NoChanges>
                )}
              </Card>
              <LatestAdvice points={points} />
              <OtherSeries job={line} />
              <Card title="Builds">
                <JobBuilds points={points} query={query} />
              </Card>
            </>
          )}
        </>
      )}
    </Load>
  );
}
