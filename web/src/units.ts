/** Figures for people. */
import type { Maybe } from "./rows";

const digits = (value: number, count = 3) => String(Number(value.toPrecision(count)));
const padded = (value: number) => String(value).padStart(2, "0");

export function duration(seconds: number): string {
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  if (seconds === 0) return "0 s";
  if (seconds < 0.9995) return `${digits(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${digits(seconds)} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${padded(whole % 60)} s`;
  return `${Math.floor(minutes / 60)} h ${padded(minutes % 60)} min`;
}

function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 4);
  const scaled = count / 1024 ** power;
  return `${digits(scaled, scaled < 1000 ? 3 : 4)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** `metric` is a column's name, or a unit. */
export function amount(value: Maybe<number> | undefined, metric = "seconds"): string {
  if (value === null || value === undefined) return "–";
  if (value < 0) return `−${amount(-value, metric)}`;
  if (metric.endsWith("seconds")) return duration(value);
  if (["size", "peak_rss", "bytes"].includes(metric)) return bytes(value);
  if (metric.endsWith("HostMemoryUsed")) return bytes(value * 1024);
  return value.toLocaleString(
    "en",
    value < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 },
  );
}

export const signed = (value: number, metric?: string) =>
  (value > 0 ? "+" : "") + amount(value, metric);
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const when = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
export const buildLabel = (commit: Maybe<string>, id: number) =>
  commit?.slice(0, 7) ?? `#${id % 1e9}`;

export const METRIC_TITLES: Record<string, string> = {
  seconds: "Time",
  compile_seconds: "Compile time",
  self_seconds: "Own time",
  cpu_seconds: "CPU time",
  peak_rss: "Peak memory",
  size: "Size",
};
