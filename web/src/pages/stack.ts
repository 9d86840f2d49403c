/** The bands of a job's stacked chart, and the chart. */
import { axes, mark, markLines, timeTick, tooltip } from "../parts/Chart";
import { colourAt, MOST_BANDS, NEUTRAL, type Theme } from "../parts/theme";
import type { Change, Point } from "../rows";
import { amount, buildLabel, signed, when } from "../units";

const LABEL_PIXELS = 150;
const PAGE_PIXELS = 1280;

export interface Layer {
  key: string;
  title: string;
  colour: string;
  opens: boolean;
  values: (number | null)[];
}

const sum = (values: (number | null)[]) =>
  values.reduce((total: number, value) => total + (value ?? 0), 0);

/** The top-level bands, or those inside the section `open`, and what they leave over. */
export function layersOf(points: Point[], open: string, addsUp: boolean): Layer[] {
  const all = points.flatMap((point) => point.bands);
  const depth = open ? (all.find(([key]) => key === open)?.[1] ?? 0) + 1 : 0;
  const inside = (key: string, outer: string) => !outer || key.startsWith(`${outer}/`);
  const keys = [
    ...new Set(all.filter(([key, own]) => own === depth && inside(key, open)).map(([key]) => key)),
  ];
  const deeper = [...new Set(all.filter((band) => band[1] > depth).map(([key]) => key))];
  const maps = points.map(
    (point) => new Map(point.bands.map(([key, , seconds]) => [key, seconds])),
  );
  const layers = keys.map((key) => ({
    key,
    title: open ? key.slice(open.length + 1) : key,
    opens: deeper.some((other) => inside(other, key)),
    values: maps.map((map) => map.get(key) ?? null),
  }));
  const largest = layers.toSorted((a, b) => sum(b.values) - sum(a.values)).slice(0, MOST_BANDS);
  const shown = layers
    .filter((layer) => largest.includes(layer))
    .map((layer, i) => ({ ...layer, colour: colourAt(i) }));
  const rest = points.map((point, i) => {
    const whole = !addsUp
      ? sum(layers.map((layer) => layer.values[i]))
      : open
        ? maps[i].get(open)
        : point.seconds;
    return Math.max((whole ?? 0) - sum(shown.map((layer) => layer.values[i])), 0);
  });
  const title = layers.length > shown.length ? "All else" : "Outside any section";
  return sum(rest) > 1e-3
    ? [...shown, { key: "(rest)", title, colour: NEUTRAL, opens: false, values: rest }]
    : shown;
}

/** A line for each commit that has changes. Of those less than `room` points apart, only the first,
 * which is the largest, has a label, or they would overlap. A figure is given only where it is in
 * the chart's own terms: wall time, on a chart of whole builds. */
function marksOf(
  theme: Theme,
  changes: Change[],
  at: (build: number) => number,
  room: number,
  isWallTime: boolean,
) {
  const labelled: number[] = [];
  const builds = [...new Set(changes.map((change) => change.build))].filter((id) => at(id) >= 0);
  return builds.map((build) => {
    const own = changes.filter((change) => change.build === build);
    const isFree = labelled.every((index) => Math.abs(index - at(build)) >= room * own.length);
    const label = own
      .map(({ step, delta, summed, gradual, cause, accepted }) => {
        const figure = isWallTime && step === "build" && !summed ? `${signed(delta)} ` : "";
        return `${figure}${cause}${gradual ? ", gradually" : ""}${accepted ? ", accepted" : ""}`;
      })
      .join("; ");
    if (isFree) labelled.push(at(build));
    const isWorse = own[0].delta > 0 && !own[0].accepted;
    const line = mark(at(build), isFree ? label : "", isWorse ? theme.worse : theme.muted);
    return own[0].accepted ? { ...line, lineStyle: { ...line.lineStyle, type: "dotted" } } : line;
  });
}

export function stackOption(
  theme: Theme,
  points: Point[],
  layers: Layer[],
  changes: Change[],
  zoom: (number | undefined)[],
  picked: number,
  isWallTime: boolean,
) {
  const at = (build: number) => points.findIndex((point) => point.build === build);
  const inView = (zoom[1] ?? points.length) - (zoom[0] ?? 0);
  const marks = marksOf(
    theme,
    changes,
    at,
    (inView * LABEL_PIXELS) / Math.min(innerWidth, PAGE_PIXELS),
    isWallTime,
  );
  if (at(picked) >= 0) marks.push(mark(at(picked), "base", theme.accent));
  const describe = ([{ dataIndex: i }]: { dataIndex: number }[]) =>
    [
      `${buildLabel(points[i].commit, points[i].build)}  ${points[i].subject?.slice(0, 60) ?? ""}`,
      `${when(points[i].start)} · ${amount(points[i].seconds)} wall time`,
      ...new Set(
        changes
          .filter(({ build, accepted }) => accepted && build === points[i].build)
          .map(({ accepted }) => `Accepted: ${accepted?.slice(0, 80)}`),
      ),
      ...layers
        .toReversed()
        .map((layer) => `${amount(layer.values[i])}  ${layer.title.slice(0, 50)}`),
    ].join("\n");

  return {
    ...axes(
      theme,
      points.map((point) => buildLabel(point.commit, point.build)),
      "seconds",
      48,
      timeTick(Math.max(...points.map((_, i) => sum(layers.map((layer) => layer.values[i]))))),
    ),
    tooltip: tooltip(theme, describe, "axis"),
    dataZoom: [
      {
        type: "slider",
        startValue: zoom[0],
        endValue: zoom[1],
        realtime: false,
        height: 22,
        bottom: 12,
        showDetail: false,
        showDataShadow: false,
        brushSelect: false,
        borderColor: theme.line,
      },
    ],
    series: layers.map((layer, i) => ({
      type: "line",
      stack: "all",
      color: layer.colour,
      // A band closes beside its last value. Further off, a height of 0 would leave slivers of it.
      data: layer.values.map(
        (value, at, all) => value ?? ((all[at - 1] ?? all[at + 1] ?? null) === null ? null : 0),
      ),
      showSymbol: points.length === 1,
      symbol: "circle",
      lineStyle: { width: 0 },
      areaStyle: { opacity: 1 },
      emphasis: { disabled: true },
      markLine: markLines(i === 0 ? marks : []),
    })),
  };
}
