/** Reads views: from the server, or from the files of a static site. */
import { type Params, withParams } from "./route";
import type { Build, Step } from "./rows";
import { readStatic, site } from "./site";

export const isStatic = site !== undefined;

const FRESH_MS = 30_000;
const MOST_KEPT = 24;
const kept = new Map<string, { until: number; rows: Promise<unknown[]> }>();

async function ask<Answer>(path: string): Promise<Answer> {
  const response = await fetch(path);
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `the server answered with status ${response.status}`);
}

export function view<Row>(name: string, params: Params = {}): Promise<Row[]> {
  if (isStatic) return readStatic(name, params) as Promise<Row[]>;
  const path = `api/${name}?${withParams(params)}`;
  let entry = kept.get(path);
  if (!entry || entry.until < Date.now()) {
    entry = { until: Date.now() + FRESH_MS, rows: ask<unknown[]>(path) };
    entry.rows.catch(() => kept.delete(path));
    kept.delete(path);
    kept.set(path, entry);
    if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
  }
  return entry.rows as Promise<Row[]>;
}

export const loadSession = () => ask<{ signed_in: boolean }>("api/session");

export async function loadBuild(id: number): Promise<Build> {
  const [build] = await view<Build>("builds", { build: id });
  if (!build) throw new Error(`there is no build ${id}`);
  return build;
}

const COMMAND_COLUMNS =
  "key,kind,target,start,seconds,cpu_seconds,peak_rss,size,result,measurements";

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
    read("commands", { columns: COMMAND_COLUMNS }),
    read("tests"),
  ]);
  for (const step of [...targets, ...tests]) step.key = step.name ?? "";
  const byName = new Map(targets.map((target) => [target.key, target]));
  for (const target of targets) target.compile_seconds = null;
  for (const command of commands) {
    const target = byName.get(command.target ?? "");
    command.type = target?.type;
    command.labels = target?.labels;
    if (typeof command.result === "number") command.status = command.result ? "failed" : "passed";
    if (target && command.kind === "compile")
      target.compile_seconds = (target.compile_seconds ?? 0) + (command.seconds ?? 0);
  }
  return { sections, targets, commands, tests };
}
