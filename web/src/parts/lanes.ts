/** Lays a build's steps out on parallel lanes. Times are seconds from the first step's start. */
import type { Steps } from "../data";
import { encloses, type Step } from "../rows";

export interface Span {
  step: string;
  row: Step;
  from: number;
  to: number;
}

export interface Layout {
  lanes: Span[][];
  seconds: number;
  /** Time and value, in order of time. */
  memory: [number, number][];
  load: [number, number][];
}

function spansOf(step: string, rows: Step[]): Span[] {
  return rows
    .filter((row) => row.start && row.seconds !== null && !encloses(row))
    .map((row) => {
      const from = Date.parse(row.start ?? "") / 1000;
      return { step, row, from, to: from + (row.seconds ?? 0) };
    })
    .sort((a, b) => a.from - b.from);
}

function firstFree(spans: Span[]): Span[][] {
  const lanes: Span[][] = [];
  const ends: number[] = [];
  for (const span of spans) {
    let lane = 0;
    while (lane < ends.length && ends[lane] > span.from + 0.002) lane++;
    (lanes[lane] ??= []).push(span);
    ends[lane] = span.to;
  }
  return lanes;
}

function hostSeries(spans: Span[], name: string): [number, number][] {
  const series: [number, number][] = [];
  const measurement = `Before${name}`;
  for (const { row, from } of spans) {
    const value = row.measurements?.[measurement];
    if (typeof value === "number") series.push([from, value]);
  }
  return series.sort((a, b) => a[0] - b[0]);
}

export function layOut(steps: Steps): Layout {
  const sections = spansOf("section", steps.sections);
  const [commands, tests] = [spansOf("command", steps.commands), spansOf("test", steps.tests)];
  const all = [...sections, ...commands, ...tests];
  const origin = all.reduce((least, span) => Math.min(least, span.from), Infinity);
  const depths = [...new Set(sections.map((span) => span.row.depth))].sort((a = 0, b = 0) => a - b);

  for (const span of all) {
    span.from -= origin;
    span.to -= origin;
  }
  return {
    lanes: [
      ...depths.map((depth) => sections.filter((span) => span.row.depth === depth)),
      ...firstFree([...commands, ...tests].sort((a, b) => a.from - b.from)),
    ],
    seconds: all.reduce((most, span) => Math.max(most, span.to), 0),
    memory: hostSeries(all, "HostMemoryUsed"),
    load: hostSeries(all, "CPULoadAverage"),
  };
}
