/** Reads views: from the server, or from the files of a static site. */
import { metricsOf, setMetrics } from "./metrics";
import { type Params, withParams } from "./params";
import { type Build, type Metric, type Rows, statusOf, type Step } from "./rows";
import { loadSession, session } from "./session";
import { hasComparison, loadContents, readStatic, site } from "./site";

export const isStatic = site !== undefined;

const FRESH_MS = 30_000;
const MOST_KEPT = 24;
const kept = new Map<string, { until: number; rows: Promise<unknown[]> }>();

/** What does not exist and what is private get the same answer. */
export class Unseen extends Error {}

async function ask(path: string, request?: RequestInit): Promise<Response> {
  const response = await fetch(path, request);
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new ([401, 404].includes(response.status) ? Unseen : Error)(
    refusal.error ?? `the server answered with status ${response.status}`,
  );
}

/** What the server has under api/ besides views; null if the answer is empty. */
export const askJson = async <T>(path: string): Promise<T> =>
  JSON.parse((await (await ask(`api/${path}`)).text()) || "null");

async function askRows(path: string): Promise<Rows<unknown>> {
  const response = await ask(path);
  const hint = decodeURIComponent(response.headers.get("buildtrend-hint") ?? "");
  return Object.assign(await response.json(), { hint });
}

export function view<Row>(name: string, params: Params = {}): Promise<Rows<Row>> {
  if (isStatic) return readStatic(name, params) as Promise<Rows<Row>>;
  const path = `api/${name}?${withParams(params)}`;
  let entry = kept.get(path);
  if (!entry || entry.until < Date.now()) {
    entry = { until: Date.now() + FRESH_MS, rows: askRows(path) };
    // No rows is what a user waits to see change.
    const forget = () => kept.delete(path);
    entry.rows.then((rows) => rows.length || forget(), forget);
    kept.delete(path);
    kept.set(path, entry);
    if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
  }
  return entry.rows as Promise<Rows<Row>>;
}

/** What every page takes for granted. */
export async function prepare(): Promise<void> {
  const [metrics] = await Promise.all([
    view<Metric>("metrics", { measurements: 1 }),
    isStatic ? loadContents() : loadSession(),
  ]);
  setMetrics(metrics);
}

/** With no `base`, it is the build before. */
export const canCompare = (build: number, base?: number) => !isStatic || hasComparison(build, base);

/** A session only reads, so writing takes the token itself. It is kept until the page is left. */
let token = "";

export const mayWrite = (project: string) =>
  !!session?.may_write && (session.project ?? project) === project;
export const needsToken = () => !!session?.signed_in && !token;

/** Stores a decision, and then tells `writes` that what was loaded is out of date. */
export const writes = new EventTarget();
export async function decide(project: string, decision: object, pasted: unknown): Promise<void> {
  const secret = typeof pasted === "string" ? pasted.trim() : token;
  await ask(`api/decisions?${withParams({ project })}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(secret && { Authorization: `Bearer ${secret}` }),
    },
    body: JSON.stringify(decision),
  });
  token = secret;
  kept.clear();
  writes.dispatchEvent(new Event("write"));
}

export async function loadBuild(id: number): Promise<Build> {
  const [build] = await view<Build>("builds", { build: id });
  if (!build) throw new Unseen(`there is no build ${id}`);
  return build;
}

const COMMAND_COLUMNS = "key,kind,target,start,result,cache,compiler,subproject,measurements";

export interface Steps {
  sections: Step[];
  targets: Step[];
  commands: Step[];
  tests: Step[];
}

/** Every step has a key here; a command has its target's type and labels. */
export async function loadSteps(build: Build): Promise<Steps> {
  const read = (name: keyof Steps, params: Params = {}) =>
    build[name] ? view<Step>(name, { build: build.id, ...params }) : [];
  const [sections, targets, commands, tests] = await Promise.all([
    read("sections"),
    read("targets"),
    read("commands", {
      columns: [COMMAND_COLUMNS, ...metricsOf("command").map(({ name }) => name)].join(),
    }),
    read("tests"),
  ]);
  const runs = new Map<string, number>();
  for (const test of tests) runs.set(test.key, (test.run = (runs.get(test.key) ?? 0) + 1));
  for (const step of targets) step.key = step.name ?? "";
  const byName = new Map(targets.map((target) => [target.key, target]));
  for (const target of targets) target.compile_seconds = null;
  for (const command of commands) {
    const target = byName.get(command.target ?? "");
    command.type = target?.type;
    command.labels = target?.labels;
    command.status = statusOf(command);
    if (target && command.kind === "compile")
      target.compile_seconds = (target.compile_seconds ?? 0) + (command.seconds ?? 0);
  }
  return { sections, targets, commands, tests };
}
