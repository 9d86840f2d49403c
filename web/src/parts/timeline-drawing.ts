/** Draws the timeline on a canvas, so that 300,000 commands are no trouble. */
import { amount, duration } from "../units";
import type { Layout, Span } from "./lanes";
import { colourAt, NEUTRAL, type Theme } from "./theme";

export const AXIS = 22;
const GRAPH = 56;
const CHAIN = "#e0a030";
const KINDS: Record<string, string> = {
  section: "#b9c4f0",
  compile: colourAt(1),
  link: colourAt(3),
  test: colourAt(5),
  other: NEUTRAL,
};

interface Frame {
  layout: Layout;
  chain: Set<string>;
  theme: Theme;
  from: number;
  to: number;
  width: number;
  laneHeight: number;
}

const kindOf = (span: Span) =>
  (span.row.kind ?? span.step) in KINDS ? (span.row.kind ?? span.step) : "other";
const xOf = (frame: Frame, time: number) =>
  ((time - frame.from) / (frame.to - frame.from)) * frame.width;

/** Far into a build, `duration` would round ticks that are close together to the same text. */
const tickLabel = (time: number, tick: number) =>
  time > 1 && tick < (time < 3600 ? 1 : 60) ? `${Number(time.toFixed(3))} s` : duration(time);

/** The colours that the layout uses, each with its meaning. */
export function legendOf(layout: Layout, chain: Set<string>): [string, string][] {
  const used = new Set(layout.lanes.flatMap((lane) => lane.map(kindOf)));
  const legend = Object.entries(KINDS).filter(([kind]) => used.has(kind));
  return chain.size ? [...legend, ["critical path", CHAIN]] : legend;
}

function drawAxis(pen: CanvasRenderingContext2D, frame: Frame, height: number) {
  const rough = ((frame.to - frame.from) * 110) / frame.width;
  const steps = [0.001, 0.01, 0.1, 1, 60, 3600].flatMap((unit) =>
    (unit < 1 ? [1, 2, 5] : [1, 2, 5, 10, 30]).map((n) => n * unit),
  );
  const tick = steps.find((step) => step >= rough) ?? rough;
  for (let n = Math.ceil(frame.from / tick); n * tick < frame.to; n++) {
    pen.fillStyle = frame.theme.line;
    pen.fillRect(Math.round(xOf(frame, n * tick)), 4, 1, height);
    pen.fillStyle = frame.theme.muted;
    if (frame.to - n * tick > tick / 2)
      pen.fillText(tickLabel(n * tick, tick), xOf(frame, n * tick) + 4, 10);
  }
}

function drawLane(pen: CanvasRenderingContext2D, frame: Frame, lane: Span[], y: number) {
  const height = frame.laneHeight - (frame.laneHeight > 3 ? 1 : 0);
  let drawnTo = -1;
  for (const span of lane) {
    const left = Math.max(xOf(frame, span.from), 0),
      right = Math.min(xOf(frame, span.to), frame.width);
    const picked = span.step === "command" && frame.chain.has(span.row.key);
    if (right < left || (right < drawnTo + 1 && !picked)) continue;
    drawnTo = right;
    pen.fillStyle = picked ? CHAIN : KINDS[kindOf(span)];
    pen.fillRect(left, y, Math.max(right - left - (right - left > 3 ? 1 : 0), 1), height);
    if (height < 14 || right - left < 36) continue;
    pen.fillStyle = "#14171c";
    pen.fillText(
      span.row.key.replace(/.*\//, "").slice(0, (right - left - 8) / 6.6),
      left + 4,
      y + height / 2,
    );
  }
}

function drawGraph(
  pen: CanvasRenderingContext2D,
  frame: Frame,
  series: [number, number][],
  title: string,
  metric: string,
  y: number,
) {
  const most = series.reduce((high, [, value]) => Math.max(high, value), 0);
  const tops = new Map<number, number>();
  for (const [time, value] of series) {
    const x = Math.round(xOf(frame, time));
    tops.set(x, Math.max(tops.get(x) ?? 0, value));
  }
  pen.strokeStyle = frame.theme.accent;
  pen.beginPath();
  for (const [x, value] of tops)
    pen.lineTo(x, y + GRAPH - 2 - (value / (most || 1)) * (GRAPH - 24));
  pen.stroke();
  pen.fillStyle = frame.theme.muted;
  pen.fillText(`${title}, at most ${amount(most, metric)}`, 4, y + 12);
}

export function draw(canvas: HTMLCanvasElement, frame: Frame) {
  const { lanes, memory, load } = frame.layout;
  const graphs = (
    [
      [memory, "Host memory", "AfterHostMemoryUsed"],
      [load, "Host load", "count"],
    ] as const
  ).filter(([series]) => series.length);
  const bottom = AXIS + lanes.length * frame.laneHeight,
    height = bottom + graphs.length * GRAPH;
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;

  canvas.width = frame.width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.height = `${height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  drawAxis(pen, frame, height);
  lanes.forEach((lane, i) => drawLane(pen, frame, lane, AXIS + i * frame.laneHeight));
  graphs.forEach(([series, title, metric], i) =>
    drawGraph(pen, frame, series, title, metric, bottom + i * GRAPH),
  );
}
