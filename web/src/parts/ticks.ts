/** Ticks that are round in the unit shown. ECharts would make them round in seconds or bytes. */
import { unitOf } from "../metrics";
import { amount, scaleOf } from "../units";

const MOST_TICKS = 6;
const MINUTES = [0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3000];

/** The distance between ticks up to `most`; undefined where powers of ten are round already. */
export function tickFor(most: number, metric: string): number | undefined {
  const least = most / MOST_TICKS;
  if (["bytes", "kibibytes"].includes(unitOf(metric)) && most > 0)
    return 2 ** Math.max(Math.ceil(Math.log2(least * scaleOf(metric))), 0) / scaleOf(metric);
  if (unitOf(metric) !== "seconds" || !(most > 50)) return undefined;
  return 60 * (MINUTES.find((size) => size * 60 >= least) ?? Math.ceil(least / 360_000) * 6000);
}

export const tickLabel = (value: number, metric: string) =>
  amount(value, metric).replace(/ 00 (s|min)$/, "");
