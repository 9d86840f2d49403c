/** A day's tests across builds and sites. The server filters them, since there may be millions. */
import { useEffect, useState } from "preact/hooks";
import { isStatic, view } from "../data";
import { AppliedFilters, appliedParams, DayInput } from "../parts/Applied";
import { Badge, Card, Empty, Heading, Load, NoRows, optionsOf, Select } from "../parts/basics";
import { adjust, change, link } from "../route";
import type { Params } from "../params";
import type { Job, Maybe, Rows } from "../rows";
import { amount, buildLabel, when } from "../units";

const PAGE = 200;
const WITHOUT_CONTROL = ["group", "name", "commit", "build"];
const PARAMS = ["project", "site", "branch", "status", "match", "start", "days"];

interface Result {
  test: string;
  key: string;
  run: number;
  status: string;
  details: Maybe<string>;
  seconds: Maybe<number>;
  build: number;
  site: string;
  name: string;
  branch: Maybe<string>;
  start: string;
  failing_since: Maybe<string>;
  failing_since_build: Maybe<number>;
  failing_since_commit: Maybe<string>;
  last_passed: Maybe<string>;
}

const testLink = (build: number, key: string, run?: number) =>
  link("step", { build, step: "test", key, run });

function Since({ row }: { row: Result }) {
  const { failing_since: start, failing_since_build: build, last_passed: passed } = row;
  if (!start || !build) return null;
  return (
    <span title={passed ? `It last passed on ${when(passed)}` : undefined}>
      <a href={testLink(build, row.key)}>
        {start.slice(0, 10)} <code>{buildLabel(row.failing_since_commit, build)}</code>
      </a>
      {!passed && <span class="muted"> no pass known</span>}
    </span>
  );
}

/** A test that goes on failing in a job has one row: that of its newest build. */
function withoutRepeats(rows: Result[]) {
  const groups = new Map<unknown, { row: Result; builds: Set<number> }>();
  for (const row of rows) {
    const since = row.failing_since_build;
    const id = since ? JSON.stringify([since, row.branch, row.key, row.run]) : row;
    const group = groups.get(id) ?? { row, builds: new Set() };
    group.builds.add(row.build);
    groups.set(id, group);
  }
  return [...groups.values()];
}

function Results({ rows, shown }: { rows: Rows<Result>; shown: number }) {
  if (rows.length === 0) return <NoRows hint={rows.hint}>No test matches these filters.</NoRows>;
  const [hasFailures, hasBranches] = [
    rows.some((row) => row.failing_since),
    rows.some((row) => row.branch),
  ];
  return (
    <>
      <div class="scroller" tabIndex={0} role="region" aria-label="The tests">
        <table class="rows results">
          <thead>
            <tr>
              <th>Test</th>
              <th>Status</th>
              {hasFailures && <th>Failing since</th>}
              <th>Job</th>
              {hasBranches && <th>Branch</th>}
              <th>Started</th>
              <th class="number">Time</th>
            </tr>
          </thead>
          <tbody>
            {withoutRepeats(rows).map(({ row, builds }, i) => (
              <tr key={i}>
                <td title={row.test}>
                  <a href={testLink(row.build, row.key, row.run)}>{row.test}</a>
                </td>
                <td title={row.details ?? ""}>
                  <Badge>{row.status}</Badge>
                  {builds.size > 1 && <span class="muted"> in {builds.size} builds</span>}
                </td>
                {hasFailures && (
                  <td>
                    <Since row={row} />
                  </td>
                )}
                <td title={`${row.site} / ${row.name}`}>
                  <a href={link("build", { build: row.build, tab: "tests" })}>
                    {row.site} / {row.name}
                  </a>
                </td>
                {hasBranches && <td>{row.branch}</td>}
                <td>{when(row.start)}</td>
                <td class="number">{amount(row.seconds)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.hint && <NoRows hint={rows.hint}>{""}</NoRows>}
      {rows.length === shown && rows.hint && (
        <button onClick={() => adjust({ shown: shown * 2 })}>Show more</button>
      )}
    </>
  );
}

/** The day that `results` takes if it is given none. */
async function latestDay(params: Params): Promise<string> {
  if (params.build || params.commit) return "";
  const every = { start: null, days: null, status: null, match: null };
  const [row] = await view<Result>("results", { ...params, ...every, limit: 1 }).catch(() => []);
  return row?.start.slice(0, 10) ?? "";
}

function Controls({ jobs, day, query }: { jobs: Job[]; day: string; query: URLSearchParams }) {
  const select = (param: string, label: string, none: string, values: string[]) => {
    const value = query.get(param) ?? "";
    const options = optionsOf(none, [...new Set([...values, value])].filter(Boolean));
    return <Select {...{ param, label, value, options }} />;
  };
  const ofJobs = (get: (job: Job) => string | string[]) => jobs.flatMap(get).sort();
  return (
    <div class="tools">
      <input
        type="search"
        aria-label="Name contains"
        placeholder="Name contains"
        value={query.get("match") ?? ""}
        onChange={(event) => change({ match: event.currentTarget.value })}
      />
      {select("status", "Status", "All", ["failed", "notrun", "passed"])}
      {select(
        "project",
        "Project",
        "All",
        ofJobs((job) => job.project),
      )}
      {select(
        "site",
        "Site",
        "All",
        ofJobs((job) => job.site),
      )}
      {select(
        "branch",
        "Branch",
        "All",
        ofJobs((job) => job.branches),
      )}
      <DayInput label="Day (UTC)" value={query.get("start") ?? day} to={(start) => ({ start })} />
      {select("days", "Days", "1", ["2", "7", "30"])}
    </div>
  );
}

export function Tests({ query }: { query: URLSearchParams }) {
  const shown = Number(query.get("shown")) || PAGE;
  const params = Object.fromEntries(
    [...PARAMS, ...WITHOUT_CONTROL].map((name) => [name, query.get(name)]),
  );
  const [day, setDay] = useState("");
  useEffect(() => {
    let isCurrent = !isStatic;
    if (isCurrent) void latestDay(params).then((found) => isCurrent && setDay(found));
    return () => void (isCurrent = false);
  }, [JSON.stringify(params)]);
  return (
    <>
      <Heading title="Tests">
        {!isStatic && !params.start && !params.build && !params.commit && (
          <span>Up to the latest day that has any</span>
        )}
      </Heading>
      {isStatic ? (
        <Empty>Tests across builds need the server.</Empty>
      ) : (
        <>
          <Load id={[]} from={() => view<Job>("jobs")}>
            {(jobs) => <Controls jobs={jobs} day={day} query={query} />}
          </Load>
          <AppliedFilters label="Filters" filters={appliedParams(query, WITHOUT_CONTROL)} />
          <Card>
            <Load
              id={[params, shown]}
              from={() => view<Result>("results", { ...params, limit: shown })}
            >
              {(rows) => <Results rows={rows} shown={shown} />}
            </Load>
          </Card>
        </>
      )}
    </>
  );
}
