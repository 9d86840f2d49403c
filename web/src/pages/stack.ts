/** The commits and bands of a job's stacked chart. */
import { colourAt, MOST_BANDS, NEUTRAL } from "../parts/theme";
import type { Maybe, Point } from "../rows";

/** One position of the chart. */
export interface Commit {
  /** The build that is drawn; none if all failed. */
  drawn?: Point;
  /** Its last run, which may have failed after one that is drawn. */
  newest: Point;
}

export function commitsOf(points: Point[]): Commit[] {
  const commits: Commit[] = [];
  for (const point of points) {
    if (!point.commit || commits.at(-1)?.newest.commit !== point.commit)
      commits.push({ newest: point });
    const commit = commits[commits.length - 1];
    commit.newest = point;
    if (point.status !== "failed") commit.drawn = point;
  }
  return commits;
}

export const hasFailed = (commit: Commit) => commit.newest.status === "failed";
export const buildOf = (commit: Commit) => commit.drawn ?? commit.newest;

export interface Layer {
  key: string;
  title: string;
  colour: string;
  opens: boolean;
  values: Maybe<number>[];
}

export const REST = "(rest)";

export const sum = (values: Maybe<number>[]) =>
  values.reduce((total: number, value) => total + (value ?? 0), 0);

export const isInside = (key: string, outer: string) => !outer || key.startsWith(`${outer}/`);

/** The top-level bands, or those inside the section `open`, and what they leave over. */
export function layersOf(commits: Commit[], open: string, addsUp: boolean): Layer[] {
  const bands = commits.map(({ drawn }) => drawn?.bands ?? []);
  const all = bands.flat();
  const depth = open ? (all.find(([key]) => key === open)?.[1] ?? 0) + 1 : 0;
  const keys = [
    ...new Set(
      all.filter(([key, own]) => own === depth && isInside(key, open)).map(([key]) => key),
    ),
  ];
  const deeper = [...new Set(all.filter((band) => band[1] > depth).map(([key]) => key))];
  const maps = bands.map((own) => new Map(own.map(([key, , seconds]) => [key, seconds])));
  const layers = keys.map((key) => ({
    key,
    title: open ? key.slice(open.length + 1) : key,
    opens: deeper.some((other) => isInside(other, key)),
    values: maps.map((map) => map.get(key) ?? null),
  }));
  const largest = layers.toSorted((a, b) => sum(b.values) - sum(a.values)).slice(0, MOST_BANDS);
  const shown = layers
    .filter((layer) => largest.includes(layer))
    .map((layer, i) => ({ ...layer, colour: colourAt(i) }));
  const rest = commits.map(({ drawn }, i) => {
    const others = layers.filter((layer) => !largest.includes(layer) && layer.values[i] !== null);
    const whole = !addsUp ? null : open ? maps[i].get(open) : drawn?.seconds;
    if (typeof whole === "number")
      return Math.max(whole - sum(shown.map((layer) => layer.values[i])), 0);
    return others.length > 0 ? sum(others.map((layer) => layer.values[i])) : null;
  });
  const title = layers.length > shown.length ? "All else" : "Outside any section";
  return sum(rest) > 1e-3
    ? [...shown, { key: REST, title, colour: NEUTRAL, opens: false, values: rest }]
    : shown;
}
