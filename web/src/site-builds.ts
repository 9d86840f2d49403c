/** A static site's builds. Each is in its job's file, and recent ones have a file of their own. */
import type { Params } from "./params";
import type { Build, Job } from "./rows";
import { file, ofStores, type Row, STORE_IDS, type Views } from "./site-files";

type Section = [number, string, number, number | null, number | null, boolean];

export function matching<T extends object>(rows: T[], params: Params): T[] {
  const names = ["project", "site", "name", "step", "key", "metric"].filter((name) => params[name]);
  return rows.filter((row) => names.every((name) => (row as Row)[name] === params[name]));
}

export async function viewsOfBuild(id: number): Promise<Views> {
  if ((await ofStores<Build>("builds")).some((build) => build.id === id)) return file("build", id);
  const [store, own] = [id - (id % STORE_IDS), id % STORE_IDS];
  const jobs = await ofStores<{ job: number; builds: number[] }>("jobs", "jobs");
  const owner = jobs.find(
    ({ job, builds }) => job - (job % STORE_IDS) === store && builds.includes(own),
  );
  const views = owner && (await file("job", owner.job));
  const build = (views?.builds as unknown as Build[])?.find((build) => build.id === id);
  if (!build) return {};
  const sections = (views?.sections as unknown as Section[])
    .filter(([of]) => of === own)
    .map(([, key, depth, seconds, ms, incomplete]) => {
      const start = ms === null ? null : new Date(ms).toISOString();
      return { key, depth, seconds, start, incomplete };
    });
  const { targets, commands, tests, errors, warnings } = build;
  const hasMore = targets + commands + tests + errors + warnings > 0;
  return { builds: [{ ...build, left_out: hasMore }], sections };
}

/** Newest first. */
export async function buildsAt(commit: string, params: Params): Promise<Build[]> {
  const jobs = matching(await ofStores<Job>("jobs"), params);
  const files = await Promise.all(jobs.map(({ job }) => file("job", job)));
  return files
    .flatMap((views) => views.builds as unknown as Build[])
    .filter((build) => build.commit?.startsWith(commit.toLowerCase()))
    .sort((a, b) => Date.parse(b.start) - Date.parse(a.start));
}
