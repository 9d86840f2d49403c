import { useEffect } from "preact/hooks";
import { isStatic, view, writes } from "../data";
import { Badge, Card, Empty, Heading, Load, optionsOf, Select } from "../parts/basics";
import { BuildStatus } from "../parts/BuildStatus";
import { Findings } from "../parts/Findings";
import { NoChanges, UncheckedJobs } from "../parts/NoChanges";
import { jobLink, link, signInLink } from "../route";
import type { Change, Job } from "../rows";
import { maySeeMore } from "../session";
import { amount, buildLabel, counted, when } from "../units";

const REGRESSIONS_SHOWN = 5;
const POLL_MS = 2000;

function Sparkline({ values }: { values: number[] }) {
  const most = Math.max(...values) || 1;
  const drawn = values.length === 1 ? [...values, ...values] : values;
  const points = drawn
    .map((value, i) => `${(i * 140) / (drawn.length - 1)},${27 - (value / most) * 25}`)
    .join(" ");
  return (
    <svg
      class="sparkline"
      viewBox="0 0 140 28"
      role="img"
      aria-label={`The last ${values.length} times`}
    >
      <polygon points={`0,28 ${points} 140,28`} />
      <polyline points={points} />
    </svg>
  );
}

async function lookForBuilds(): Promise<void> {
  const jobs = document.hidden ? [] : await view<Job>("jobs").catch(() => []);
  if (jobs.length > 0) writes.dispatchEvent(new Event("write"));
}

function FirstSteps() {
  useEffect(() => {
    const timer = isStatic ? undefined : setInterval(lookForBuilds, POLL_MS);
    return () => clearInterval(timer);
  }, []);
  const url = new URL(".", location.href).href;
  const ctest = `set(CTEST_SUBMIT_URL "${url}submit.php?project=MyProject")`;
  const other = isStatic
    ? "buildtrend section Build -- make\nbuildtrend pages --history history.jsonl --out public timings.json"
    : `buildtrend import --db ${url} --project MyProject build/`;
  return (
    <Card title="No builds yet">
      {!isStatic && (
        <>
          <p>Put this in CTestConfig.cmake or in your dashboard script:</p>
          <pre>{ctest}</pre>
          <p>For the time of every command, run CTest 4.3 or newer with:</p>
          <pre>export CTEST_USE_INSTRUMENTATION=1</pre>
        </>
      )}
      <p>
        {isStatic
          ? "Time a step, and make the site again:"
          : "Or send any build folder, Ninja log or timings file:"}
      </p>
      <pre>{other}</pre>
      {maySeeMore() && (
        <p>
          If your project is private, <a href={signInLink()}>sign in</a>.
        </p>
      )}
    </Card>
  );
}

function Jobs({ jobs, query }: { jobs: Job[]; query: URLSearchParams }) {
  const line = { group: query.get("group"), branch: query.get("branch") };
  if (jobs.length === 0) return <Empty>No job matches these filters.</Empty>;
  return (
    <ul class="jobs">
      {jobs.map((job) => (
        <li key={job.job}>
          <div>
            <a class="strong" href={jobLink({ ...job, ...line })}>
              {job.site} / {job.name}
            </a>{" "}
            {job.state !== "active" && <Badge>{job.state}</Badge>}
            <small>{[job.project, job.group, job.branch].filter(Boolean).join(" · ")}</small>
          </div>
          <div>
            <a href={link("build", { build: job.build })}>
              <code>{buildLabel(job.commit, job.build)}</code>
            </a>{" "}
            {job.subject}
            <small>{when(job.start)}</small>
          </div>
          <Sparkline values={job.recent} />
          <div class="number">
            <b>{amount(job.seconds)}</b> <BuildStatus id={job.build} of={job} />
          </div>
        </li>
      ))}
    </ul>
  );
}

const FILTERS: [string, string, (job: Job) => string[]][] = [
  ["project", "Project", (job) => [job.project]],
  ["group", "Group", (job) => job.groups],
  ["site", "Site", (job) => [job.site]],
];
// A static site has the builds of one branch.
if (!isStatic) FILTERS.push(["branch", "Branch", (job) => job.branches]);

function Dashboard({ all, query }: { all: Job[]; query: URLSearchParams }) {
  const chosen = Object.fromEntries(FILTERS.map(([param]) => [param, query.get(param)]));
  const fits = (job: Job) =>
    FILTERS.every(([param, , of]) => !chosen[param] || of(job).includes(chosen[param]));
  return (
    <>
      <div class="tools">
        {FILTERS.map(([param, label, of]) => {
          const values = [...new Set(all.flatMap(of))].sort();
          const options = optionsOf(param === "branch" ? "Default" : "All", values);
          return <Select key={param} {...{ param, label, options }} value={chosen[param] ?? ""} />;
        })}
      </div>
      <Card title="Current regressions" tools={<a href={link("changes", chosen)}>All changes</a>}>
        <Load id={[chosen]} from={() => view<Change>("changes", { ...chosen, regressions: 1 })}>
          {(changes) =>
            changes.length ? (
              <>
                <Findings changes={changes.slice(0, REGRESSIONS_SHOWN)} />
                {changes.length > REGRESSIONS_SHOWN && (
                  <a href={link("changes", { ...chosen, regressions: 1 })}>
                    {counted(changes.length - REGRESSIONS_SHOWN, "more regression")}
                  </a>
                )}
                <UncheckedJobs of={chosen} />
              </>
            ) : (
              <NoChanges of={chosen} hint={changes.hint}>
                Nothing has got slower.
              </NoChanges>
            )
          }
        </Load>
      </Card>
      <Card
        title="Jobs"
        tools={
          !isStatic && <a href={link("tests", { ...chosen, status: "failed" })}>Failing tests</a>
        }
      >
        <Load id={[chosen]} from={() => view<Job>("jobs", chosen)}>
          {(jobs) => <Jobs jobs={jobs.filter(fits)} query={query} />}
        </Load>
      </Card>
    </>
  );
}

export const Overview = ({ query }: { query: URLSearchParams }) => (
  <>
    <Heading title="Overview" />
    <Load id={[]} from={() => view<Job>("jobs")}>
      {(all) => (all.length ? <Dashboard all={all} query={query} /> : <FirstSteps />)}
    </Load>
  </>
);
