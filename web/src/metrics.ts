/** The registry of metrics, from the `metrics` view. The app loads it before it shows a page. */
import type { Metric } from "./rows";

const registry = new Map<string, Metric>();

export function setMetrics(rows: Metric[]): void {
  for (const row of rows) registry.set(row.name, row);
}

/** Undefined for a measurement. */
export const metricNamed = (name: string) =>
  registry.get(name)?.label ? registry.get(name) : undefined;

/** Also of the measurements that buildtrend knows. Any other is a plain number. */
export const unitOf = (name: string) => registry.get(name)?.unit ?? "number";

/** The metric whose unit `name` has in such a step: a test's own "size" is not in bytes. */
export const metricIn = (step: string, name: string) =>
  !["command", "test"].includes(step) || registry.get(name)?.steps.includes(step) ? name : "number";

/** Those that steps of this kind have; all of them for no kind. */
export const metricsOf = (step?: string | null) =>
  [...registry.values()].filter(({ label, steps }) => label && (!step || steps.includes(step)));

export function titleOf(name: string): string {
  const label = registry.get(name)?.label;
  return label ? label[0].toUpperCase() + label.slice(1) : name;
}

export const metricOptions = (metrics: Metric[]) =>
  metrics.map(({ name }): [string, string] => [name, titleOf(name)]);

/** How a table adds up a column of this metric, if at all. */
export function totalKind(name: string): "sum" | "max" | undefined {
  const sum = registry.get(name)?.sum;
  return sum === "none" ? undefined : sum;
}

/** The metric's value in a row that has a column for it. */
export function valueOf(row: object, name: string): number | null {
  const value = (row as Record<string, unknown>)[name];
  return typeof value === "number" ? value : null;
}
