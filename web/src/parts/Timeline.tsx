/** What ran when. The URL says which stretch of time is in view. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Steps } from "../data";
import { change, link } from "../route";
import { amount, duration } from "../units";
import { Card } from "./basics";
import { layOut, type Span } from "./lanes";
import { useTheme } from "./theme";
import { AXIS, draw, legendOf } from "./timeline-drawing";

const LEAST_DRAG_PIXELS = 6;
const LEAST_SECONDS = 0.005;

/** Shows that stretch, moved to lie within the whole. */
function zoom(from: number, to: number, whole: number) {
  const length = Math.max(to - from, LEAST_SECONDS);
  const start = Math.max(Math.min(from, whole - length), 0);
  if (length >= whole - LEAST_SECONDS) change({ from: null, to: null });
  else change({ from: start.toFixed(3), to: (start + length).toFixed(3) });
}

function Tools({ from, to, whole }: { from: number; to: number; whole: number }) {
  const quarter = (to - from) / 4;
  const [atStart, atEnd] = [from <= 0, to >= whole - 0.001];
  const moves: [string, number, number, boolean][] = [
    ["Zoom in", quarter, -quarter, to - from < 2 * LEAST_SECONDS],
    ["Zoom out", -2 * quarter, 2 * quarter, atStart && atEnd],
    ["Earlier", -quarter, -quarter, atStart],
    ["Later", quarter, quarter, atEnd],
    ["Show all", -from, whole - to, atStart && atEnd],
  ];
  return (
    <>
      {moves.map(([title, left, right, disabled]) => (
        <button
          key={title}
          disabled={disabled}
          onClick={() => zoom(from + left, to + right, whole)}
        >
          {title}
        </button>
      ))}
    </>
  );
}

export function Timeline(props: {
  build: number;
  steps: Steps;
  chain: Set<string>;
  query: URLSearchParams;
}) {
  const layout = useMemo(() => layOut(props.steps), [props.steps]);
  const legend = useMemo(() => legendOf(layout, props.chain), [layout, props.chain]);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [width, setWidth] = useState(0);
  const [pointed, setPointed] = useState<Span>();
  const [drag, setDrag] = useState<[number, number]>();
  const theme = useTheme();
  const from = Number(props.query.get("from")) || 0;
  const to = Math.max(Number(props.query.get("to")) || layout.seconds, from + 0.001);
  const laneHeight = Math.max(Math.min(Math.floor(340 / layout.lanes.length), 24), 1);
  const timeAt = (x: number) => from + (x / width) * (to - from);
  const xOf = (event: PointerEvent) => Math.min(Math.max(event.offsetX, 0), width);
  const spanAt = ({ offsetX, offsetY }: PointerEvent) =>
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

  function press(event: PointerEvent) {
    if (event.button !== 0) return;
    canvas.current?.setPointerCapture(event.pointerId); // so that a drag may end past an edge
    setDrag([xOf(event), xOf(event)]);
  }

  function move(event: PointerEvent) {
    setPointed(spanAt(event));
    if (drag) setDrag([drag[0], xOf(event)]);
  }

  function release(event: PointerEvent) {
    if (!drag) return;
    const span = spanAt(event);
    const [left, right] = [drag[0], xOf(event)].sort((a, b) => a - b);
    setDrag(undefined);
    if (right - left > LEAST_DRAG_PIXELS) zoom(timeAt(left), timeAt(right), layout.seconds);
    else if (span)
      location.hash = link("step", {
        build: props.build,
        step: span.step,
        key: span.row.key,
        run: span.row.run,
      });
  }

  if (layout.lanes.length === 0) return null;
  return (
    <Card title="Timeline" tools={<Tools from={from} to={to} whole={layout.seconds} />}>
      <div class="timeline">
        <canvas
          ref={canvas}
          role="img"
          aria-label={`${duration(to - from)} of steps on ${layout.lanes.length} lanes; the tables list them`}
          onPointerDown={press}
          onPointerMove={move}
          onPointerUp={release}
          onPointerCancel={() => setDrag(undefined)}
          onPointerLeave={() => setPointed(undefined)}
        />
        {drag && (
          <i
            style={{ left: `${Math.min(...drag)}px`, width: `${Math.abs(drag[1] - drag[0])}px` }}
          />
        )}
      </div>
      <p class="pointed">
        {pointed
          ? `${pointed.row.key} · ${amount(pointed.row.seconds)}`
          : "Drag to zoom; click a step to open it."}
      </p>
      <p class="legend">
        {legend.map(([kind, colour]) => (
          <span key={kind}>
            <i style={{ background: colour }} /> {kind}
          </span>
        ))}
      </p>
    </Card>
  );
}
