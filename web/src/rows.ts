/** The rows of the views, as far as the pages use them. docs/views.md describes them. */

export type Maybe<T> = T | null;
export type Measurements = Record<string, number | string>;

export interface JobName {
  project: string;
  site: string;
  name: string;
}

export interface Metric {
  name: string;
  /** A measurement has none. */
  label: Maybe<string>;
  unit: string;
  sum: "none" | "sum" | "max";
  rise_is_bad: boolean;
  steps: string[];
}

export interface Job extends JobName {
  job: number;
  group: string;
  branch: Maybe<string>;
  build: number;
  status: string;
  seconds: Maybe<number>;
  start: string;
  commit: Maybe<string>;
  subject: Maybe<string>;
  recent: number[];
  tests_failed: number;
  groups: string[];
  branches: string[];
  state: "active" | "stopped" | "retired";
  too_little_history: boolean;
  targets: number;
}

export interface Build extends JobName {
  id: number;
  group: string;
  start: string;
  commit: Maybe<string>;
  branch: Maybe<string>;
  subject: Maybe<string>;
  status: string;
  seconds: Maybe<number>;
  url?: Maybe<string>;
  pruned?: boolean;
  /** A static site does not have its targets, commands and tests. */
  left_out?: boolean;
  cpu_model?: Maybe<string>;
  cores?: Maybe<number>;
  job_slots?: Maybe<number>;
  compiler?: Maybe<string>;
  cache_hit_rate?: Maybe<number>;
  errors: number;
  warnings: number;
  sections: number;
  targets: number;
  commands: number;
  tests: number;
  tests_failed: number;
}

/** A band's key, depth and seconds. */
export type Band = [string, number, number];

export interface Point {
  build: number;
  commit: Maybe<string>;
  subject: Maybe<string>;
  start: string;
  status: string;
  seconds: Maybe<number>;
  bands: Band[];
  tests_failed?: number;
  group: string;
  /** Null on the default branch, as in a Change and a Sample. */
  branch: Maybe<string>;
}

/** A section, target, command, test or header. It also has a column for each of its metrics. */
export interface Step {
  key: string;
  seconds: Maybe<number>;
  name?: string;
  step?: string;
  start?: Maybe<string>;
  depth?: number;
  subproject?: Maybe<string>;
  kind?: string;
  type?: string;
  status?: string;
  details?: Maybe<string>;
  /** Among a build's tests of one key, from 1. */
  run?: number;
  target?: Maybe<string>;
  labels?: string[];
  peak_rss?: Maybe<number>;
  cache?: Maybe<string>;
  compiler?: Maybe<string>;
  inputs?: Maybe<number>;
  input_bytes?: Maybe<number>;
  basis?: string;
  rebuild_seconds?: Maybe<number>;
  compile_seconds?: Maybe<number>;
  result?: Maybe<number>;
  source?: Maybe<string>;
  command?: Maybe<string>;
  output?: Maybe<string>;
  outputs?: { name: string; size: Maybe<number> }[];
  measurements?: Measurements;
}

/** A command has an exit code in place of a status. */
export const statusOf = ({ status, result }: Step) =>
  typeof result === "number" ? (result ? "failed" : "passed") : status;

const ENCLOSING = new Set(["cmake_build", "cmake_install", "ctest", "build"]);
/** Such a command's time is that of others, so it is never added to theirs. */
export const encloses = (row: Step) => ENCLOSING.has(row.kind ?? "");

export interface Change extends JobName {
  group: Maybe<string>;
  branch: Maybe<string>;
  log_url: Maybe<string>;
  step: string;
  key: string;
  metric: string;
  commit: Maybe<string>;
  subject: Maybe<string>;
  before: Maybe<number>;
  after: Maybe<number>;
  delta: number;
  summed: boolean;
  gradual: boolean;
  cause: string;
  basis: string;
  explanation: string;
  current: boolean;
  accepted: Maybe<string>;
  url: Maybe<string>;
  build: number;
  previous_build: number;
  parts: { step: string; key: Maybe<string>; delta: number; cause: string }[];
}

export interface Difference {
  step: string;
  key: string;
  before: Maybe<number>;
  after: Maybe<number>;
  delta: Maybe<number>;
  cause: Maybe<string>;
  basis: Maybe<string>;
  explanation: Maybe<string>;
  note: Maybe<string>;
  target: Maybe<string>;
  within: Maybe<string>;
  base: number;
}

/** What a view answers. */
export type Rows<Row> = Row[] & {
  /** Why there are none, or what they lack, if the view says. */
  hint?: string;
  /** The kinds of step of which a static site has only the first rows. */
  cut?: string[];
};

export interface Input {
  path: string;
  size: Maybe<number>;
  commands: number;
}

export interface Advice {
  kind: string;
  key: string;
  saves_cpu_seconds: Maybe<number>;
  saves_seconds: Maybe<number>;
  basis: string;
  explanation: string;
}

export interface Include {
  includer: string;
  line: number;
  header: string;
  commands: number;
  saves_cpu_seconds: Maybe<number>;
}

export interface Sample {
  build: number;
  commit: Maybe<string>;
  subject: Maybe<string>;
  start: string;
  /** Null where it failed or is absent. */
  value: Maybe<number>;
  failed: boolean;
  branch: Maybe<string>;
  basis?: Maybe<string>;
  site: string;
  name: string;
}

export interface Fact {
  topic: string;
  key: string;
  value: Maybe<number>;
  unit: string;
  note: Maybe<string>;
}

export interface Diagnostic {
  severity: string;
  part: string;
  output: Maybe<string>;
  subproject?: Maybe<string>;
  source: Maybe<string>;
  line: Maybe<number>;
  text: Maybe<string>;
  context: Maybe<string>;
  target: Maybe<string>;
  command: Maybe<string>;
}

export interface StoredFile {
  name: string;
  kind: string;
  size: number;
  url: string;
  test: Maybe<string>;
  run: Maybe<number>;
}
