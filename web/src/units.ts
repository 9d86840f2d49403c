/** Figures for people. */
import { unitOf } from "./metrics";
import type { Maybe } from "./rows";

const digits = (value: number, count = 3) => String(Number(value.toPrecision(count)));
const padded = (value: number) => String(value).padStart(2, "0");

export function duration(seconds: number): string {
  const [whole, minutes] = [Math.round(seconds), Math.round(seconds / 60)];
  if (seconds === 0) return "0 s";
  if (seconds < 0.9995e-6) return `${digits(seconds * 1e9)} ns`;
  if (seconds < 0.9995e-3) return `${digits(seconds * 1e6)} µs`;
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

/** Like every size, one that is given in KiB is shown and typed in bytes. */
export const scaleOf = (metric = "") => (unitOf(metric) === "kibibytes" ? 1024 : 1);

export const amount = (value: Maybe<number> | undefined, metric = "seconds") =>
  inUnit(value, unitOf(metric));

/** A sum whose terms cancel is 0, not the rounding error of the largest. */
export const cancelled = (sum: number, largest: number) =>
  Math.abs(sum) < largest * 1e-12 ? 0 : sum;

/** As bt_without_noise in src/base/number.h: 0.1 + 0.2 gives 0.3. */
export function withoutNoise(value: number): number {
  const nearest = Number(value.toPrecision(10));
  return Math.abs(value) < 1e12 && Math.abs(nearest - value) < 1e-13 * Math.abs(value)
    ? nearest
    : value;
}

const SYMBOLS: Record<string, string> = { seconds: " s", bytes: " B", kibibytes: " KiB" };

/** With every digit, in the unit that it is stored in. */
export const exact = (value: number, metric = "seconds") =>
  inUnit(value, "number") + (SYMBOLS[unitOf(metric)] ?? "");

/** "4 min 10 s (250.123 s)", or only the first if that says it all. */
export function amountAndExact(value: Maybe<number> | undefined, metric = "seconds"): string {
  const text = amount(value, metric);
  const isWhole = !value || withoutNoise(parseAmount(text)) === value * scaleOf(metric);
  return isWhole || unitOf(metric) === "number" ? text : `${text} (${exact(value, metric)})`;
}

export function inUnit(value: Maybe<number> | undefined, unit: string): string {
  if (value === null || value === undefined) return "–";
  if (value < 0) return `−${inUnit(-value, unit)}`;
  if (unit === "seconds") return duration(value);
  if (unit === "bytes") return bytes(value);
  if (unit === "kibibytes") return bytes(value * 1024);
  if (unit === "number")
    return String(withoutNoise(value)).replace(/^\d+/, (whole) =>
      BigInt(whole).toLocaleString("en"),
    );
  if (unit === "ratio") return `${digits(value * 100)}%`;
  return value.toLocaleString(
    "en",
    value < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 },
  );
}

const UNITS: Record<string, number> = { "": 1, ms: 1e-3, s: 1, min: 60, h: 3600, b: 1 };
Object.assign(UNITS, { ns: 1e-9, us: 1e-6, µs: 1e-6 });
[..."kmgt"].forEach((prefix, i) => (UNITS[`${prefix}b`] = UNITS[`${prefix}ib`] = 1024 ** (i + 1)));

/** What `amount` writes, such as "1,500", "2 min 30 s" or "−100 MiB"; NaN for anything else. */
export function parseAmount(text: string): number {
  const [, sign, rest] = /^\s*([-−+]?)(.*)$/s.exec(text.toLowerCase()) ?? [];
  const terms = [...rest.matchAll(/(\d{1,3}(?:,\d{3})+|[\d.]+)\s*([a-zµ]*)\s*/gy)];
  const isWhole = rest !== "" && terms.map(([term]) => term).join("") === rest;
  if (!isWhole || terms.slice(0, -1).some(([, , unit]) => !unit)) return NaN;
  const sum = terms.reduce(
    (total, [, number, unit]) => total + Number(number.replaceAll(",", "")) * UNITS[unit],
    0,
  );
  return sign === "" || sign === "+" ? sum : -sum;
}

export const signed = (value: Maybe<number> | undefined, metric?: string) =>
  ((value ?? 0) > 0 ? "+" : "") + amount(value, metric);
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const when = (time: string) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;
export const buildLabel = (commit: Maybe<string>, id: number) =>
  commit?.slice(0, 7) ?? `#${id % 1e9}`;

/** A measurement may be called `constructor` or `__proto__`, which every object inherits. */
export const own = <T>(record: Record<string, T> | undefined, name: string): T | undefined =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;
