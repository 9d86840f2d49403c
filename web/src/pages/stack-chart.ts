/** A job's stacked chart. It has bars, since a line would slope to 0 where a value is absent. */
import { axes, crosses, mark, markLines, tooltip } from "../parts/Chart";
import type { Theme } from "../parts/theme";
import type { Change } from "../rows";
import { amount, buildLabel, signed, when } from "../units";
import { buildOf, type Commit, hasFailed, isInside, type Layer, sum } from "./stack";

const LABEL_PIXELS = 150;
const PAGE_PIXELS = 1280;
const MOST_BARS_APART = 100;

export interface Stack {
  commits: Commit[];
  layers: Layer[];
  hidden: string[];
  bySection: boolean;
  /** The section whose children the layers are, or "". */
  open: string;
}

const placeOf = ({ commits }: Stack, build: number) =>
  commits.findIndex((commit) => buildOf(commit).build === build);

const isWithin = (key: string, outer: string) => key === outer || isInside(key, outer);

/** The band that shows a change: that of its section, or else the one that moved most with it. */
function layerOf(stack: Stack, change: Change): Layer | undefined {
  const { layers, open, bySection } = stack;
  const direction = Math.sign(change.delta);
  const [section] = [change, ...change.parts]
    .filter(({ step, key }) => bySection && step === "section" && key)
    .sort((a, b) => direction * (b.delta - a.delta))
    .map(({ key }) => key ?? "");
  if (open && !(section && (isWithin(section, open) || isWithin(open, section)))) return undefined;
  const [before, after] = [change.previous_build, change.build].map((id) => placeOf(stack, id));
  const moved = ({ values }: Layer) => direction * ((values[after] ?? 0) - (values[before] ?? 0));
  return (
    layers.find(({ key }) => section && isWithin(section, key)) ??
    layers.toSorted((a, b) => moved(b) - moved(a))[0]
  );
}

/** The commits at which a band that is shown changed, largest change first. A figure is given only
 * where it is in the chart's own terms: wall time, on a chart of whole builds. */
export function marksOf(stack: Stack, changes: Change[]) {
  const isHidden = ({ key }: Layer) => stack.hidden.includes(key);
  const isWallTime = stack.bySection && !stack.open && !stack.layers.some(isHidden);
  const shown = changes.filter((change) => {
    const layer = layerOf(stack, change);
    return layer && !isHidden(layer) && placeOf(stack, change.build) >= 0;
  });
  return [...new Set(shown.map((change) => change.build))].map((build) => {
    const own = shown.filter((change) => change.build === build);
    const labels = own.map(({ step, delta, summed, gradual, cause, accepted }) => {
      const figure = isWallTime && step === "build" && !summed ? `${signed(delta)} ` : "";
      return `${figure}${cause}${gradual ? ", gradually" : ""}${accepted ? ", accepted" : ""}`;
    });
    return { place: placeOf(stack, build), labels, changes: own };
  });
}

export type Marks = ReturnType<typeof marksOf>;

/** Of marks less than `room` commits apart only the first has a label, or they would overlap. */
function linesOf(theme: Theme, marks: Marks, room: number) {
  const labelled: number[] = [];
  return marks.map(({ place, labels, changes: [{ delta, accepted }] }) => {
    const isFree = labelled.every((other) => Math.abs(other - place) >= room * labels.length);
    if (isFree) labelled.push(place);
    const colour = delta > 0 && !accepted ? theme.worse : theme.muted;
    const line = mark(place, isFree ? labels.join("; ") : "", colour);
    return accepted ? { ...line, lineStyle: { ...line.lineStyle, type: "dotted" } } : line;
  });
}

function describe(commit: Commit, marks: Marks, bands: string[]): string {
  const { build, commit: sha, subject, start, seconds } = buildOf(commit);
  const total = seconds === null ? "no total time" : `${amount(seconds)} wall time`;
  const notes = marks.flatMap(({ changes }) => changes.flatMap(({ accepted }) => accepted ?? []));
  return [
    `${buildLabel(sha, build)}  ${subject?.slice(0, 60) ?? ""}`,
    `${when(start)} · ${commit.drawn ? total : "failed"}`,
    ...(commit.drawn && hasFailed(commit) ? ["A later run failed"] : []),
    ...new Set(notes.map((note) => `Accepted: ${note.slice(0, 80)}`)),
    ...(commit.drawn ? bands : []),
  ].join("\n");
}

export function stackOption(
  theme: Theme,
  stack: Stack,
  marks: Marks,
  zoom: (number | undefined)[],
  picked: number,
) {
  const { commits } = stack;
  const layers = stack.layers.filter((layer) => !stack.hidden.includes(layer.key));
  const heights = commits
    .map((_, i) => sum(layers.map((layer) => layer.values[i])))
    .slice(zoom[0], (zoom[1] ?? commits.length) + 1);
  const room = (heights.length * LABEL_PIXELS) / Math.min(innerWidth, PAGE_PIXELS);
  const lines = linesOf(theme, marks, room);
  if (placeOf(stack, picked) >= 0) lines.push(mark(placeOf(stack, picked), "base", theme.accent));
  const tell = ([{ dataIndex: i }]: { dataIndex: number }[]) =>
    describe(
      commits[i],
      marks.filter(({ place }) => place === i),
      layers.toReversed().map(({ values, title }) => `${amount(values[i])}  ${title.slice(0, 50)}`),
    );
  const labels = commits.map(buildOf).map(({ commit, build }) => buildLabel(commit, build));
  const isDense = heights.length > MOST_BARS_APART;

  return {
    ...axes(theme, labels, "seconds", heights, { bottom: 48, bars: true }),
    tooltip: tooltip(theme, tell, "axis"),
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
    series: [
      ...layers.map(({ colour, values }) => ({
        type: "bar",
        stack: "all",
        color: colour,
        data: values.map((value) => value || null),
        // Thin bars overlap by about a pixel, or the background would show between them.
        barWidth: isDense ? `${100 + heights.length / 12}%` : "90%",
        barMaxWidth: 120,
        large: true,
        progressive: 0,
        silent: true,
        emphasis: { disabled: true },
      })),
      { ...crosses(theme.worse, commits.map(hasFailed)), markLine: markLines(lines) },
    ],
  };
}
