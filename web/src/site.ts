/** Answers views from the files that `buildtrend pages` wrote: see src/pages/app.c.
 * They are scripts, not JSON, so that the site also works from file://. */
import type { Params } from "./route";
import { encloses } from "./rows";
import type { Build, Change, Difference, Job, Point, Sample, Step } from "./rows";
import { own } from "./units";

type Row = Record<string, unknown>;
type Views = Record<string, Row[] | undefined>;

declare global {
  interface Window {
    buildtrendSite?: { stores: number };
    buildtrendFile: (name: string, views: Views) => void;
  }
}

export const site = window.buildtrendSite;

/** Each store counts its ids from 1, so those of a later store are raised by this. */
const STORE_IDS = 1e9;
const ID_COLUMNS = ["id", "job", "build", "previous_build", "base"];
const arrived = new Map<string, Views>();
const requested = new Map<string, Promise<Views>>();

window.buildtrendFile = (name, views) => arrived.set(name, views);

function raiseIds(views: Views, store: number): Views {
  for (const row of Object.values(views).flatMap((rows) => (store ? (rows ?? []) : [])))
    for (const column of ID_COLUMNS)
      if (typeof row[column] === "number") row[column] += store * STORE_IDS;
  return views;
}

function file(kind: string, id: number): Promise<Views> {
  const store = Math.floor(id / STORE_IDS);
  const name = `${store}-${kind}-${id % STORE_IDS}`;
  const views =
    requested.get(name) ??
    new Promise<Views>((resolve, reject) => {
      const script = document.createElement("script");
      script.src = `data/${name}.js`;
      script.onload = () => resolve(raiseIds(arrived.get(name) ?? {}, store));
      script.onerror = () => {
        requested.delete(name);
        reject(new Error(`the site lacks data/${name}.js`));
      };
      document.head.append(script);
    });
  requested.set(name, views);
  return views;
}

async function ofStores<T>(name: string): Promise<T[]> {
  const stores = Array.from({ length: site?.stores ?? 0 }, (_, n) => file("store", n * STORE_IDS));
  return (await Promise.all(stores)).flatMap((views) => (views[name] ?? []) as T[]);
}

function matching<T extends object>(rows: T[], params: Params): T[] {
  const names = ["project", "site", "name", "step", "key", "metric"].filter((name) => params[name]);
  return rows.filter((row) => names.every((name) => (row as Row)[name] === params[name]));
}

const pointsOf = async (job: Job, by = "section") =>
  ((await file("job", job.job))[by] ?? []) as unknown as Point[];

/** Only a job's last few builds have a file. Of the others, the chart's point is all there is. */
async function viewsOfBuild(id: number): Promise<Views> {
  if ((await ofStores<Build>("builds")).some((build) => build.id === id)) return file("build", id);
  for (const job of await ofStores<Job>("jobs")) {
    const point = (await pointsOf(job)).find((point) => point.build === id);
    if (!point) continue;
    const sections = point.bands.map(([key, depth, seconds]) => ({ key, depth, seconds }));
    const counts = { sections: sections.length, targets: 0, commands: 0, tests: 0 };
    return { builds: [{ ...job, ...point, ...counts, id, pruned: job.targets > 0 }], sections };
  }
  return {};
}

async function stepsOf(id: number, step: string): Promise<Step[]> {
  const rows = (await viewsOfBuild(id))[step === "template" ? "headers" : `${step}s`] ?? [];
  return (rows as unknown as Step[]).map((row) => ({ ...row, key: row.key ?? row.name }));
}

async function trend({ project, step, key, metric }: Params): Promise<Sample[]> {
  const samples: Sample[] = [];
  const detailed = new Set((await ofStores<Build>("builds")).map((build) => build.id));
  for (const job of matching(await ofStores<Job>("jobs"), { project })) {
    for (const point of await pointsOf(job)) {
      let value: unknown = step === "section" && point.bands.find((band) => band[0] === key)?.[2];
      if (step !== "section" && detailed.has(point.build)) {
        const row = (await stepsOf(point.build, String(step))).find((row) => row.key === key);
        value = own<unknown>({ ...row }, String(metric)) ?? own(row?.measurements, String(metric));
      }
      if (typeof value === "number" && point.status !== "failed")
        samples.push({ ...job, ...point, value });
    }
  }
  return samples;
}

/** A pair that was not compared in advance gets the differences, but no cause that takes history. */
async function compare(build: number, base: number): Promise<Difference[]> {
  const written = ((await viewsOfBuild(build)).compare ?? []) as unknown as Difference[];
  if (!base || written[0]?.base === base) return written;
  const rows: Difference[] = [];
  for (const step of ["build", "section", "target", "command", "test"]) {
    const sides = await Promise.all([base, build].map((id) => stepsOf(id, step)));
    if (sides.some((side) => side.length === 0)) continue;
    const [old, now] = sides.map(
      (side) =>
        new Map(
          side
            .filter((row) => !row.depth && !encloses(row))
            .map((row) => [step === "build" ? "" : row.key, row.seconds]),
        ),
    );
    for (const key of new Set([...old.keys(), ...now.keys()])) {
      const [before, after] = [old.get(key) ?? null, now.get(key) ?? null];
      const cause = before === null ? "added" : after === null ? "removed" : "";
      rows.push({
        step,
        key,
        before,
        after,
        delta: (after ?? 0) - (before ?? 0),
        cause,
        note: null,
        base,
      });
    }
  }
  return rows;
}

export async function readStatic(name: string, params: Params): Promise<unknown[]> {
  const id = Number(params.build);
  if (name === "jobs") return matching(await ofStores<Job>(name), params);
  if (name === "trend") return trend(params);
  if (name === "compare") return compare(id, Number(params.base));
  if (name === "changes") {
    const rows = matching(await ofStores<Change>(name), params);
    return rows.filter((row) => !params.regressions || (row.current && row.delta > 0));
  }
  if (name !== "stack") return (await viewsOfBuild(id))[name] ?? [];
  const [job] = matching(await ofStores<Job>("jobs"), params);
  if (!job) throw new Error("this site has no such job");
  return pointsOf(job, String(params.by));
}
