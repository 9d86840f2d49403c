/** Answers views from the files that `buildtrend pages` wrote: see src/pages/app.c.
 * They are scripts, not JSON, so that the site also works from file://. */
import type { Params } from "./route";
import { byHeader } from "./parts/include-layers";
import type { Build, Change, Include, Job, Point, Rows, Sample, Step } from "./rows";
import { own } from "./units";

type Row = Record<string, unknown>;
type Views = Record<string, Row[] | undefined>;

declare global {
  interface Window {
    buildtrendSite?: { stores: number };
    buildtrendFile: (name: string, packed: string) => void;
  }
}

export const site = window.buildtrendSite;

/** Each store counts its ids from 1, so those of a later store are raised by this. */
const STORE_IDS = 1e9;
const BUILDS_OF_OTHER_JOBS = 4;
const ID_COLUMNS = ["id", "job", "build", "previous_build", "base"];
const arrived = new Map<string, string>();
const requested = new Map<string, Promise<Views>>();

window.buildtrendFile = (name, packed) => arrived.set(name, packed);

/** A file's views, from Base64 of zlib of JSON. */
function unpack(packed: string): Promise<Views> {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(json).json();
}

function raiseIds(views: Views, store: number): Views {
  for (const row of Object.values(views).flatMap((rows) => (store ? (rows ?? []) : [])))
    for (const column of ID_COLUMNS)
      if (typeof row[column] === "number") row[column] += store * STORE_IDS;
  return views;
}

function nameOf(kind: string, id: number): string {
  return `${Math.floor(id / STORE_IDS)}-${kind}-${id % STORE_IDS}`;
}

async function load(kind: string, id: number): Promise<Views> {
  const name = nameOf(kind, id);
  const packed = await new Promise<string | undefined>((resolve) => {
    const script = document.createElement("script");
    script.src = `data/${name}.js`;
    script.onload = script.onerror = () => {
      resolve(arrived.get(name));
      arrived.delete(name);
      script.remove();
    };
    document.head.append(script);
  });
  if (!packed) throw new Error(`the site lacks data/${name}.js`);
  return raiseIds(await unpack(packed), Math.floor(id / STORE_IDS));
}

function file(kind: string, id: number): Promise<Views> {
  const name = nameOf(kind, id);
  const views = requested.get(name) ?? load(kind, id);
  views.catch(() => requested.delete(name));
  requested.set(name, views);
  return views;
}

async function ofStores<T>(name: string, kind = "store"): Promise<T[]> {
  const stores = Array.from({ length: site?.stores ?? 0 }, (_, n) => file(kind, n * STORE_IDS));
  return (await Promise.all(stores)).flatMap((views) => (views[name] ?? []) as T[]);
}

function matching<T extends object>(rows: T[], params: Params): T[] {
  const names = ["project", "site", "name", "step", "key", "metric"].filter((name) => params[name]);
  return rows.filter((row) => names.every((name) => (row as Row)[name] === params[name]));
}

/** A job's builds of one group. `build` is the newest, and names the file. */
type Line = Job & { main: boolean };

async function lines(params: Params = {}): Promise<Line[]> {
  const jobs = new Map(matching(await ofStores<Job>("jobs"), params).map((job) => [job.job, job]));
  return (await ofStores<Line>("lines"))
    .filter((line) => jobs.has(line.job))
    .map((line) => ({ ...jobs.get(line.job), ...line }))
    .sort((a, b) => a.job - b.job);
}

async function viewsOfLine({ project, site, name, group }: Params): Promise<Views> {
  const all = await lines({ project, site, name });
  const line = all.find((line) => (group ? line.group === group : line.main));
  if (!line) throw new Error("this site has no such job");
  return file("line", line.build);
}

const pointsOf = async (line: Line) =>
  ((await file("line", line.build)).section ?? []) as unknown as Point[];

/** Only a job's recent builds have a file. Of the others, the chart's point is all there is. */
async function viewsOfBuild(id: number): Promise<Views> {
  if ((await ofStores<Build>("builds")).some((build) => build.id === id)) return file("build", id);
  for (const job of await lines()) {
    const point = (await pointsOf(job)).find((point) => point.build === id);
    if (!point) continue;
    const sections = point.bands.map(([key, depth, seconds]) => ({ key, depth, seconds }));
    const counts = { sections: sections.length, targets: 0, commands: 0, tests: 0 };
    return { builds: [{ ...job, ...point, ...counts, id, pruned: job.targets > 0 }], sections };
  }
  return {};
}

async function stepOf(id: number, step: string, key: unknown): Promise<Step | undefined> {
  const rows = (await viewsOfBuild(id))[step === "template" ? "headers" : `${step}s`] ?? [];
  return (rows as unknown as Step[]).find((row) => (row.key ?? row.name) === key);
}

async function trend(params: Params): Promise<Sample[]> {
  const { project, step, key, metric } = params;
  if (step === "build")
    return ((await viewsOfLine(params))[`trend_${metric}`] ?? []) as unknown as Sample[];
  const [build] = (await viewsOfBuild(Number(params.build))).builds ?? [];
  const all = await lines({ project });
  // Each job's line in the build's group, or else its main one.
  const inGroup = all.filter((line) => line.group === build?.group);
  const others = all.filter((line) => line.main && !inGroup.some(({ job }) => job === line.job));
  const samples: Sample[] = [];
  const detailed = new Set((await ofStores<Build>("builds")).map((build) => build.id));
  for (const job of [...inGroup, ...others]) {
    const points = await pointsOf(job);
    // Each build is a file to load, so other jobs show only their newest.
    const isWhole = step === "section" || points.some((point) => point.build === build?.id);
    for (const point of isWhole ? points : points.slice(-BUILDS_OF_OTHER_JOBS)) {
      let value: unknown = step === "section" && point.bands.find((band) => band[0] === key)?.[2];
      let basis;
      let failed = step === "section" && typeof value === "number" && point.status === "failed";
      if (step !== "section" && detailed.has(point.build)) {
        const row = await stepOf(point.build, String(step), key);
        value = own<unknown>({ ...row }, String(metric)) ?? own(row?.measurements, String(metric));
        basis = row?.basis;
        failed = row?.status === "failed" || Boolean(row?.result);
        if (row?.status === "notrun") continue;
      }
      if (failed) samples.push({ ...job, ...point, value: null });
      else if (typeof value === "number" && point.status !== "failed")
        samples.push({ ...job, ...point, value, basis });
    }
  }
  return samples;
}

let comparisons: { base: number; build: number; adjacent: boolean }[] = [];

export async function loadComparisons(): Promise<void> {
  comparisons = await ofStores("comparisons");
}

const comparisonOf = (build: number, base?: number) =>
  comparisons.find((pair) => pair.build === build && (base ? pair.base === base : pair.adjacent));

export const hasComparison = (build: number, base?: number) => Boolean(comparisonOf(build, base));

async function compare(build: number, base: number): Promise<Rows<Row>> {
  const pair = comparisonOf(build, base);
  if (!pair) throw new Error("this site has no comparison of these builds; a server has them all");
  const views = await file(`compare-${pair.base % STORE_IDS}`, build);
  return Object.assign(views.compare ?? [], { cut: views.cut?.map((row) => String(row.step)) });
}

async function changes(params: Params): Promise<Rows<Change>> {
  const all = await ofStores<Change>("changes", params.step || params.key ? "steps" : "store");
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
  if (name === "jobs" && params.group)
    return (await lines(params)).filter((line) => line.group === params.group);
  if (name === "jobs") return matching(await ofStores<Job>(name), params);
  if (name === "trend") return trend(params);
  if (name === "compare") return compare(id, Number(params.base));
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
