/** CDash's index.php and queryTests.php. Their rows are those of its API for the same query. */
import type { ComponentChildren } from "preact";
import { askJson, Unseen } from "../data";
import { withParams } from "../params";
import { AppliedFilters, appliedParams, DayInput } from "../parts/Applied";
import { Badge, Card, Heading, Load } from "../parts/basics";
import { Table } from "../parts/Table";
import type { Cell, Column } from "../parts/table-model";
import { adjust, link, linkHere } from "../route";
import type { Maybe } from "../rows";
import { when } from "../units";
import { lastOf, readFilters } from "./cdash-filters";

const TESTS_SHOWN = 5000;
const DAYS = ["date", "begin", "end"];
/** The parameters of the page's own controls, which the API is not sent. */
const OWN = /^(q|sort|show|shown|ignored|(is|not|min|max)\..*)$/;

interface Answer {
  error?: string;
  begin: string;
  end: string;
  daysfrom: "query" | "latest" | "filters";
}

function forApi(query: URLSearchParams): URLSearchParams {
  const pairs = [...query].filter(([name]) => !OWN.test(name));
  return new URLSearchParams([...pairs, ["keeptext", "1"]]);
}

async function askList<T extends Answer>(page: string, query: URLSearchParams): Promise<T> {
  const answer = await askJson<Maybe<T>>(`v1/${page}.php?${query}`);
  if (!answer) throw new Unseen(`there is no project '${lastOf(query, "project")}'`);
  if (answer.error && !answer.begin) throw new Error(answer.error);
  return answer;
}

function Days({ answer, query }: { answer: Answer; query: URLSearchParams }) {
  const { begin, end, daysfrom } = answer;
  const to = (name: string) => (day: string) => ({ date: null, begin, end, [name]: day });
  const isOverruled = (query.has("begin") || query.has("end")) && lastOf(query, "date") !== end;
  const idle = daysfrom !== "query" ? DAYS : isOverruled ? ["date"] : [];
  return (
    <>
      {daysfrom !== "filters" && (
        <div class="tools">
          <DayInput label="Testing days from" value={begin} to={to("begin")} />
          <DayInput label="to" value={end} to={to("end")} />
        </div>
      )}
      <AppliedFilters label="Has no effect" filters={appliedParams(query, idle)} />
    </>
  );
}

/** The filters stay in view if the server refuses one, so that it can be removed. */
function List<T extends Answer>(props: {
  title: string;
  page: string;
  params: string[];
  query: URLSearchParams;
  asked: URLSearchParams;
  children: (answer: T) => ComponentChildren;
}) {
  const { page, params, query, asked } = props;
  const { isAny, joined, apart, used } = readFilters(query);
  const project = lastOf(query, "project");
  const known = ["project", ...DAYS, ...params, ...used];
  const others = [...new Set(query.keys())].filter((it) => !OWN.test(it) && !known.includes(it));
  return (
    <>
      <Heading title={props.title}>
        <a href={link("", { project })}>{project}</a>
        <a href={link("tests", { project, status: "failed" })}>Since when tests fail</a>
      </Heading>
      <AppliedFilters
        label="Filters"
        filters={[
          ...appliedParams(query, [...DAYS, ...params]),
          ...(isAny ? [] : joined),
          ...apart,
        ]}
      />
      <AppliedFilters label="Any of" filters={isAny ? joined : []} />
      <AppliedFilters label="Not applied" filters={appliedParams(query, others)} />
      <Load id={[page, String(asked)]} from={() => askList<T>(page, asked)}>
        {(answer) => (
          <>
            <Days answer={answer} query={query} />
            <Card>{props.children(answer)}</Card>
          </>
        )}
      </Load>
    </>
  );
}

type Stage = Record<string, Maybe<number>>;

interface Build {
  id: number;
  group: string;
  site: string;
  buildname: string;
  label: string;
  numchildren: number;
  builddate: string;
  timefull: Maybe<number>;
  update?: { files: string | number };
  configure?: Stage;
  compilation?: Stage;
  test?: Stage;
}

interface Builds extends Answer {
  site?: string;
  buildname?: string;
  buildgroups?: { name: string; builds: Build[] }[];
}

const open = (cdash: string, params = {}) => link("open", { cdash, ...params });

function count(
  title: string,
  get: (row: Build) => Cell,
  to: (id: number) => string,
): Column<Build> {
  const render = (row: Build) =>
    get(row) ? <a href={to(row.id)}>{get(row)}</a> : (get(row) ?? "–");
  return { id: title.toLowerCase().replace(" ", "_"), title, get, render, metric: "count" };
}

const errors = (type: number) => (buildid: number) => open("viewBuildError.php", { buildid, type });
const tests = (only: string) => (buildid: number) => open("viewTest.php", { buildid, [only]: 1 });
const log = (id: number) => open(`builds/${id}/configure`);

const FIRST_CHILD_ID = 2 ** 32;
const nameOf = (row: Build) =>
  row.id < FIRST_CHILD_ID ? row.buildname : `${row.buildname} / ${row.label}`;

const BUILD_COLUMNS: Column<Build>[] = [
  {
    id: "name",
    title: "Build",
    get: nameOf,
    render: (row) => <a href={open(`builds/${row.id}`)}>{nameOf(row)}</a>,
  },
  { id: "site", title: "Site", get: (row) => row.site, facet: true },
  { id: "group", title: "Group", get: (row) => row.group, facet: true },
  { id: "start", title: "Started", get: (row) => when(row.builddate) },
  count("Configure errors", (row) => row.configure?.error, log),
  count("Errors", (row) => row.compilation?.error, errors(0)),
  count("Warnings", (row) => row.compilation?.warning, errors(1)),
  count("Failed", (row) => row.test?.fail, tests("onlyfailed")),
  count("Not run", (row) => row.test?.notrun, tests("onlynotrun")),
  count("Passed", (row) => row.test?.pass, tests("onlypassed")),
  { id: "seconds", title: "Time", get: (row) => row.timefull, metric: "seconds" },
  {
    id: "label",
    title: "Label",
    get: (row) => (row.label === "(none)" ? null : row.label),
    optional: true,
  },
  {
    ...count(
      "Subprojects",
      (row) => row.numchildren,
      (parentid) => linkHere({ parentid }),
    ),
    optional: true,
  },
  { ...count("Configure warnings", (row) => row.configure?.warning, log), optional: true },
  {
    id: "revision",
    title: "Revision",
    get: ({ update }) => (typeof update?.files === "string" ? update.files : null),
    optional: true,
  },
];

/** Children have the site and the name of the answer. */
const buildsOf = ({ site, buildname, buildgroups = [] }: Builds) =>
  buildgroups.flatMap(({ name, builds }) =>
    builds.map((build) => ({ ...{ site, buildname }, ...build, group: name })),
  );

export const CdashBuilds = ({ query }: { query: URLSearchParams }) => (
  <List<Builds>
    title="Builds"
    page="index"
    params={["parentid", "subproject", "buildgroup", "limit"]}
    query={query}
    asked={forApi(query)}
  >
    {(answer) => (
      <Table noun="build" sort="" rows={buildsOf(answer)} columns={BUILD_COLUMNS} query={query} />
    )}
  </List>
);

interface Test {
  testname: string;
  site: string;
  buildName: string;
  buildstarttime: string;
  status: string;
  details: string;
  time: Maybe<number>;
  labels: Maybe<string>;
  matchingoutput?: string;
  buildSummaryLink: string;
  testDetailsLink: string;
}

const statusOf = (row: Test) => row.status.toLowerCase().replace(" ", "");

const TEST_COLUMNS: Column<Test>[] = [
  {
    id: "test",
    title: "Test",
    get: (row) => row.testname,
    render: (row) => <a href={open(row.testDetailsLink)}>{row.testname}</a>,
  },
  {
    id: "status",
    title: "Status",
    get: statusOf,
    facet: true,
    render: (row) => <Badge>{statusOf(row)}</Badge>,
  },
  { id: "site", title: "Site", get: (row) => row.site, facet: true },
  {
    id: "name",
    title: "Build",
    get: (row) => row.buildName,
    render: (row) => <a href={open(row.buildSummaryLink)}>{row.buildName}</a>,
  },
  { id: "start", title: "Started", get: (row) => when(row.buildstarttime) },
  { id: "seconds", title: "Time", get: (row) => row.time, metric: "seconds" },
  { id: "details", title: "Details", get: (row) => row.details.trim() },
  { id: "labels", title: "Labels", get: (row) => row.labels, optional: true },
];
const WITH_OUTPUT: Column<Test>[] = [
  ...TEST_COLUMNS,
  { id: "output", title: "Matching output", get: (row) => row.matchingoutput },
];

export function CdashTests({ query }: { query: URLSearchParams }) {
  const shown = Number(query.get("shown")) || TESTS_SHOWN;
  const hasLimit = !["", "0"].includes(lastOf(query, "limit") ?? "");
  return (
    <List<Answer & { builds: Test[] }>
      title="Tests"
      page="queryTests"
      params={["parentid", "limit"]}
      query={query}
      asked={withParams(hasLimit ? {} : { limit: shown + 1 }, forApi(query))}
    >
      {({ builds: rows }) => {
        const isCut = !hasLimit && rows.length > shown;
        return (
          <>
            {isCut && (
              <p class="state">
                More tests match than these first {shown.toLocaleString("en")}.{" "}
                <button onClick={() => adjust({ shown: shown * 4 })}>Show more</button>
              </p>
            )}
            <Table
              noun="test"
              sort=""
              rows={isCut ? rows.slice(0, shown) : rows}
              columns={rows[0]?.matchingoutput === undefined ? TEST_COLUMNS : WITH_OUTPUT}
              query={query}
            />
          </>
        );
      }}
    </List>
  );
}
