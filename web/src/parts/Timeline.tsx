/** What ran when, on a canvas, so that 300,000 commands are no trouble. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Steps } from "../data";
import { change, stepLink } from "../route";
import { amount, duration } from "../units";
import { Card } from "./basics";
import { type Layout, layOut, type Span } from "./lanes";
import { colourAt, NEUTRAL, type Theme, useTheme } from "./theme";

const AXIS = 22;
const GRAPH = 56;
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
  [span.row.kind ?? span.step].find((kind) => kind in KINDS) ?? "other";
const xOf = (frame: Frame, time: number) =>
  ((time - frame.from) / (frame.to - frame.from)) * frame.width;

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
      pen.fillText(duration(n * tick), xOf(frame, n * tick) + 4, 10);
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
    pen.fillStyle = picked ? "#e8707f" : KINDS[kindOf(span)];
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

function draw(canvas: HTMLCanvasElement, frame: Frame) {
  const { lanes, memory, load } = frame.layout;
  const graphs = (
    [
      [memory, "Host memory", "HostMemoryUsed"],
      [load, "Host load", "load"],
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

export function Timeline(props: {
  build: number;
  steps: Steps;
  chain: Set<string>;
  query: URLSearchParams;
}) {
  const layout = useMemo(() => layOut(props.steps), [props.steps]);
  const canvas = useRef<HTMLCanvasElement>(null);
  const pressedAt = useRef(0);
  const [width, setWidth] = useState(0);
  const [pointed, setPointed] = useState<Span>();
  const theme = useTheme();
  const from = Number(props.query.get("from")) || 0;
  const to = Math.max(Number(props.query.get("to")) || layout.seconds, from + 0.001);
  const laneHeight = Math.max(Math.min(Math.floor(340 / layout.lanes.length), 24), 1);
  const timeAt = (x: number) => from + (x / width) * (to - from);
  const zoom = (first: number, last: number) =>
    change({ from: Math.max(first, 0).toFixed(3), to: Math.min(last, layout.seconds).toFixed(3) });
  const spanAt = ({ offsetX, offsetY }: MouseEvent) =>
    layout.lanes[Math.floor((offsetY - AXIS) / laneHeight)]?.find(
      (span) => span.from <= timeAt(offsetX + 1) && span.to >= timeAt(offsetX - 1),
    );

  useEffect(() => {
    const sizer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    if (canvas.current) sizer.observe(canvas.current);
    return () => sizer.disconnect();
  }, []);
  useEffect(() => {
    if (canvas.current && width)
      draw(canvas.current, { layout, chain: props.chain, theme, from, to, width, laneHeight });
  }, [layout, props.chain, theme, from, to, width]);

  function release(event: MouseEvent) {
    const span = spanAt(event);
    const ends = [pressedAt.current, event.offsetX].sort((a, b) => a - b);
    if (ends[1] - ends[0] > 6) zoom(timeAt(ends[0]), timeAt(ends[1]));
    else if (span) location.hash = stepLink(props.build, span.step, span.row.key);
  }

  if (layout.lanes.length === 0) return null;
  const quarter = (to - from) / 4;
  const tools = (
    <>
      <button onClick={() => zoom(from + quarter, to - quarter)}>Zoom in</button>
      <button
        disabled={from === 0}
        onClick={() => zoom(from - quarter, to - Math.min(quarter, from))}
      >
        Earlier
      </button>
      <button
        disabled={!props.query.has("to")}
        onClick={() => zoom(from + Math.min(quarter, layout.seconds - to), to + quarter)}
      >
        Later
      </button>
      <button disabled={!props.query.has("to")} onClick={() => change({ from: null, to: null })}>
        Show all
      </button>
    </>
  );
  const kinds = Object.entries({
    ...KINDS,
    ...(props.chain.size ? { "ended the build": "#e8707f" } : {}),
  });
  return (
    <Card title="Timeline" tools={tools}>
      <canvas
        class="timeline"
        ref={canvas}
        role="img"
        aria-label={`${duration(layout.seconds)} of steps on ${layout.lanes.length} lanes; the tables list them`}
        onMouseMove={(event) => setPointed(spanAt(event))}
        onMouseDown={(event) => (pressedAt.current = event.offsetX)}
        onMouseUp={release}
      />
      <p class="pointed">
        {pointed
          ? `${pointed.row.key} · ${amount(pointed.row.seconds)}`
          : "Drag to zoom; click a step to open it."}
      </p>
      <p class="legend">
        {kinds.map(([kind, colour]) => (
          <span key={kind}>
            <i style={{ background: colour }} /> {kind}
          </span>
        ))}
      </p>
    </Card>
  );
}
