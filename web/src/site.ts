/** Answers views from the files of a static site. */
import type { Params } from "./params";
import { byHeader } from "./parts/include-layers";
import type { Build, Change, Include, Job, Point, Rows, Sample, Step } from "./rows";
import { buildsAt, matching, viewsOfBuild } from "./site-builds";
import { file, ofStores, type Row, site, STORE_IDS, type Views } from "./site-files";
import { own } from "./units";

export { site };

const BUILDS_OF_OTHER_JOBS = 4;
const NO_BRANCH = "this site lacks that branch; a server has them all";
const ONLY_TIME = "this site has that only for time; a server has it for every metric";

/** A job's builds of one group, on the one branch that the site has of it. `build` is the newest,
 * and names the file. */
type Line = Job & { main: boolean; other_branch: boolean };

let lines: Line[] = [];
let comparisons: { base: number; build: number; adjacent: boolean }[] = [];

/** What decides which links there are. */
export async function loadContents(): Promise<void> {
  const jobs = new Map((await ofStores<Job>("jobs")).map((job) => [job.job, job]));
  lines = (await ofStores<Line>("lines"))
    .map((line) => ({ ...jobs.get(line.job), ...line }))
    .sort((a, b) => a.job - b.job);
  comparisons = await ofStores("comparisons");
}

const findLine = ({ project, site, name, group, branch }: Params) =>
  matching(lines, { project, site, name }).find(
    (line) => (group ? line.group === group : line.main) && (!branch || line.branch === branch),
  );

export const hasLine = (params: Params) => Boolean(findLine(params));

async function viewsOfLine(params: Params): Promise<Views> {
  const line = findLine(params);
  if (!line)
    throw new Error(
      params.branch && !findLine({ ...params, group: null })
        ? NO_BRANCH
        : "this site has no such job",
    );
  return file("line", line.build);
}

async function jobs(params: Params): Promise<Job[]> {
  const { group, branch } = params;
  const all = matching(await ofStores<Job>("jobs"), params);
  if (!group && !branch) return all;
  const rows = all.map(async (job) => {
    const line = findLine({ ...params, project: job.project, site: job.site, name: job.name });
    if (!line) return [];
    const isOwn = !line.main || (line.other_branch && branch);
    return isOwn ? ((await file("line", line.build)).jobs as unknown as Job[]) : [job];
  });
  return (await Promise.all(rows)).flat();
}

async function stepOf(id: number, step: string, key: unknown): Promise<Step | undefined> {
  const rows = (await viewsOfBuild(id))[step === "template" ? "headers" : `${step}s`] ?? [];
  return (rows as unknown as Step[]).find((row) => (row.key ?? row.name) === key);
}

type Value = Pick<Sample, "basis"> & { value: unknown; failed?: boolean };

function sectionValue(views: Views, point: Point, key: unknown): Value {
  const band = point.bands.find((band) => band[0] === key);
  const elapsed = views.elapsed?.find((row) => row.build === point.build && row.key === key);
  const failed = band && (point.status === "failed" || elapsed?.seconds === null);
  return { value: elapsed ? elapsed.seconds : band?.[2], failed };
}

async function stepValue(id: number, { step, key, metric }: Params): Promise<Value> {
  const row = await stepOf(id, String(step), key);
  return {
    value:
      row?.status === "notrun"
        ? null
        : (own<unknown>({ ...row }, String(metric)) ?? own(row?.measurements, String(metric))),
    basis: row?.basis,
    failed: row?.status === "failed" || Boolean(row?.result),
  };
}

/** The one that has the build among its points. */
async function lineWith(build: Build): Promise<Line | undefined> {
  const { project, site, name, group, commit } = build;
  for (const line of matching(lines, { project, site, name })) {
    const points = line.group === group ? (await file("line", line.build)).section : [];
    const isOnBranch = (build.branch ?? line.branch) === line.branch;
    if (points?.some((it) => it.build === build.id || (isOnBranch && it.commit === commit)))
      return line;
  }
}

async function trend(params: Params): Promise<Rows<Sample>> {
  const { project, step, key, metric } = params;
  if (step === "build")
    return ((await viewsOfLine(params))[`trend_${metric}`] ?? []) as unknown as Sample[];
  const [build] = ((await viewsOfBuild(Number(params.build))).builds ?? []) as unknown as Build[];
  const home = build && (await lineWith(build));
  if (!home) return Object.assign([], { hint: NO_BRANCH });
  const onBranch = matching(lines, { project }).filter((line) => line.branch === home.branch);
  // Each job's line in the build's group, or else its main one.
  const inGroup = onBranch.filter((line) => line.group === build.group);
  const others = onBranch.filter(
    (line) => line.main && !inGroup.some(({ job }) => job === line.job),
  );
  const samples: Sample[] = [];
  const detailed = new Set((await ofStores<Build>("builds")).map((build) => build.id));
  for (const job of [...inGroup, ...others]) {
    const views = await file("line", job.build);
    const points = views.section as unknown as Point[];
    // Each build is a file to load, so other jobs show only their newest.
    const isWhole = step === "section" || job === home;
    const first = samples.length;
    for (const point of isWhole ? points : points.slice(-BUILDS_OF_OTHER_JOBS)) {
      if (step !== "section" && !detailed.has(point.build)) continue;
      const { value, basis, failed } =
        step === "section" ? sectionValue(views, point, key) : await stepValue(point.build, params);
      // What passed in a failed build still counts, unless it may have been cut short.
      const counts =
        point.status !== "failed" || !["section", "header", "template"].includes(String(step));
      const sample = { ...job, ...point, basis, failed: Boolean(failed) };
      if (!failed && typeof value === "number" && counts) samples.push({ ...sample, value });
      else if (failed || samples.length > first) samples.push({ ...sample, value: null });
    }
  }
  return samples;
}

const comparisonOf = (build: number, base?: number) =>
  comparisons.find((pair) => pair.build === build && (base ? pair.base === base : pair.adjacent));

export const hasComparison = (build: number, base?: number) => Boolean(comparisonOf(build, base));

/** `base` is an id, or else a commit of the build's job. */
async function comparisonWith(build: number, base: string) {
  const byId = /^\d*$/.test(base) && comparisonOf(build, Number(base));
  if (byId || base.length < (/^\d*$/.test(base) ? 7 : 4)) return byId;
  const [{ project, site, name }] = (await viewsOfBuild(build)).builds as unknown as Build[];
  const [found] = await buildsAt(base, { project, site, name });
  return found && comparisonOf(build, found.id);
}

async function compare(build: number, params: Params): Promise<Rows<Row>> {
  if (params.metric !== "seconds") throw new Error(ONLY_TIME);
  const pair = await comparisonWith(build, String(params.base ?? ""));
  if (!pair) throw new Error("this site has no comparison of these builds; a server has them all");
  const views = await file(`compare-${pair.base % STORE_IDS}`, build);
  if (!views.compare?.length) throw new Error("these builds have nothing to compare");
  return Object.assign(views.compare, { cut: views.cut?.map((row) => String(row.step)) });
}

async function changes(params: Params): Promise<Rows<Change>> {
  // A step's page has room for no changes, but a list of none must not pass for "no change".
  if (!params.key && (params.metric ?? "seconds") !== "seconds") throw new Error(ONLY_TIME);
  const ofSteps = params.step || params.key;
  const ofBranch = matching(lines, {
    project: params.project,
    site: params.site,
    name: params.name,
  }).filter((line) => line.branch === params.branch);
  if (params.branch && ofBranch.length === 0 && !params.key) throw new Error(NO_BRANCH);
  const others = ofBranch
    .filter((line) => line.other_branch)
    .map((line) => file("line", line.build));
  const all = [
    ...(params.branch && ofBranch.length === others.length
      ? []
      : await ofStores<Change>("changes", ofSteps ? "steps" : "store")),
    ...(await Promise.all(others)).flatMap(
      (views) => views[ofSteps ? "step_changes" : "changes"] as unknown as Change[],
    ),
  ];
  const hints = await ofStores<{ text: string }>("changes_hint");
  const rows = matching(all, params).filter(
    (row) =>
      (!params.group || row.group === params.group) &&
      (!params.regressions || (row.current && row.delta > 0 && !row.accepted)),
  );
  // One store's want of history says nothing of another's.
  return Object.assign(rows, { hint: hints.length === site?.stores ? hints[0]?.text : undefined });
}

/** With the texts that the build's own file leaves out. */
async function wholeCommands(id: number, key: unknown): Promise<Row[]> {
  const isWanted = (row: Row) => row.key === key;
  const row = (await viewsOfBuild(id)).commands?.findLast(isWanted);
  return row ? [{ ...row, ...(await file("texts", id)).commands?.findLast(isWanted) }] : [];
}

const rowsOf = (views: Views, name: string): Rows<Row> =>
  Object.assign(views[name] ?? [], { hint: views[`${name}_hint`]?.[0].text as string });

/** A view that only each job's latest build has, in a file of that name. */
async function ofLatest(name: string, id: number): Promise<Rows<Row>> {
  if ((await ofStores<Build>("advised")).some((build) => build.id === id))
    return rowsOf(await file(name, id), name);
  return Object.assign([], {
    hint: "this site has that only for each job's latest build; a server has it for all",
  });
}

/** The site has the lines of the project's files, of which these lead to the header. */
async function includes(id: number, header: string): Promise<Rows<Include>> {
  const all = (await ofLatest("includes", id)) as unknown as Rows<Include>;
  const linesTo = byHeader(all);
  const files = new Set([header]);
  for (const file of files) for (const row of linesTo.get(file) ?? []) files.add(row.includer);
  return Object.assign(
    all.filter((row) => files.has(row.header)),
    { hint: all.hint ?? "no file of the project includes it; a server has other files' lines too" },
  );
}

export async function readStatic(name: string, params: Params): Promise<unknown[]> {
  const id = Number(params.build);
  if (name === "jobs") return jobs(params);
  if (name === "builds" && params.commit) return buildsAt(String(params.commit), params);
  if (name === "trend") return trend(params);
  if (name === "compare") return compare(id, params);
  if (name === "changes") return changes(params);
  if (name === "pipelines" || name === "minutes") {
    const [hint] = await ofStores<{ text: string }>(`${name}_hint`, "pipelines");
    const rows = matching(await ofStores<Row>(name, "pipelines"), params);
    return Object.assign(rows, { hint: hint?.text });
  }
  if (name === "metrics") return ofStores(name);
  if (name === "stack") return (await viewsOfLine(params))[String(params.by)] ?? [];
  if (name === "commands" && params.match) return wholeCommands(id, params.match);
  if (name === "advise") return ofLatest(name, id);
  if (name === "includes") return includes(id, String(params.key));
  return rowsOf(await viewsOfBuild(id), name);
}
