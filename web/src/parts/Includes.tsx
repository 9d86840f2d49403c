/** The `includes` view of one header: a picture of who includes it, and the table of all lines. */
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { link, stepLink } from "../route";
import type { Include, Rows } from "../rows";
import { amount, counted } from "../units";
import { NoRows } from "./basics";
import { layersOf } from "./include-layers";
import { Table } from "./Table";
import type { Column } from "./table-model";

/** In pixels. */
const [NARROWEST, WIDEST, GAP, NODE_HEIGHT, LAYER_HEIGHT, LETTER] = [110, 220, 8, 28, 92, 6.7];
const MOST_IN_LAYER = 6;

interface Props {
  build: number;
  header: string;
  rows: Rows<Include>;
}

const lastName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** The path if it fits, else its last name, without the middle if need be. */
function shortened(path: string, width: number): string {
  const room = Math.floor((width - GAP) / LETTER);
  const name = path.length > room ? lastName(path) : path;
  const half = Math.floor((room - 1) / 2);
  return name.length > room ? `${name.slice(0, half)}…${name.slice(-half)}` : name;
}

/** A source has no page, so its link looks for the compiles whose outputs have its stem. */
function linksOf({ build, header, rows }: Props) {
  const headers = new Set([header, ...rows.map((row) => row.header)]);
  const linkTo = (file: string) =>
    headers.has(file)
      ? stepLink(build, "header", file)
      : link("build", { build, tab: "commands", q: lastName(file).replace(/\.\w+$/, ".") });
  return { headers, linkTo };
}

function Graph(props: Props & { width: number }) {
  const { header, rows, width } = props;
  const { headers, linkTo } = linksOf(props);
  const room = Math.min(Math.max(Math.floor(width / NARROWEST), 2), MOST_IN_LAYER);
  const layers = layersOf(header, rows, room).toReversed();
  const boxes = layers.flatMap(({ files, others }, level) => {
    const count = files.length + Number(others > 0);
    const step = Math.min(width / count, WIDEST);
    return Array.from({ length: count }, (_, i) => ({
      includer: files.at(i),
      others,
      x: width / 2 + (i - (count - 1) / 2) * step,
      y: level * LAYER_HEIGHT + 1,
      size: step - GAP,
    }));
  });
  const edges = boxes.flatMap(({ includer, x, y, size }) =>
    (includer?.lines ?? []).map((row, i, all) => ({
      row,
      alone: all.length === 1,
      x: x + ((i + 0.5) / all.length - 0.5) * size,
      y: y + NODE_HEIGHT,
      to: boxes.find((box) => box.includer?.file === row.header) ?? { x, y },
    })),
  );
  const most = Math.max(...edges.map(({ row }) => row.saves_cpu_seconds ?? 0)) || 1;
  return (
    <>
      <svg
        width={width}
        height={(layers.length - 1) * LAYER_HEIGHT + NODE_HEIGHT + 2}
        role="group"
        aria-label={`Who includes ${header}; the table below has every line`}
      >
        {edges.map(({ row, x, y, to }) => (
          <path
            key={`${row.includer}:${row.line}:${row.header}`}
            class={row.saves_cpu_seconds ? "saves" : ""}
            d={`M${x},${y + 18} C${x},${to.y - 16} ${to.x},${y + 34} ${to.x},${to.y}`}
            stroke-width={1.25 + (6 * (row.saves_cpu_seconds ?? 0)) / most}
          >
            <title>
              {`${row.includer}:${row.line} includes ${row.header} in ` +
                `${counted(row.commands, "compile")}; removing it saves ${amount(row.saves_cpu_seconds)}`}
            </title>
          </path>
        ))}
        {edges.map(({ row, alone, x, y }) => (
          <text key={`${row.includer}:${row.line}:${row.header}`} class="line" x={x} y={y + 13}>
            :{row.line}
            {alone && row.saves_cpu_seconds ? ` · ${amount(row.saves_cpu_seconds)}` : ""}
          </text>
        ))}
        {boxes.map(({ includer, others, x, y, size }) =>
          includer ? (
            <a
              key={includer.file}
              href={linkTo(includer.file)}
              class={
                includer.file === header ? "chosen" : headers.has(includer.file) ? "header" : ""
              }
            >
              <title>{includer.file}</title>
              <rect x={x - size / 2} y={y} width={size} height={NODE_HEIGHT} rx={6} />
              <text x={x} y={y + 18}>
                {shortened(includer.file, size)}
              </text>
            </a>
          ) : (
            <text key={y} class="line" x={x} y={y + 18}>
              and {others.toLocaleString("en")} more
            </text>
          ),
        )}
      </svg>
      <small>
        Each file includes those below it, at the line given. Headers are shaded. The thicker an
        edge, the more CPU time removing that line saves; a dashed one saves nothing. Savings are
        estimated. Drawn are {edges.length} of {counted(rows.length, "line")}, the nearest and most
        used.
      </small>
    </>
  );
}

function Picture(props: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setWidth(contentRect.width));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div class="includers" ref={frame}>
      {width > 0 && <Graph {...props} width={width} />}
    </div>
  );
}

function columnsOf(props: Props): Column<Include>[] {
  const { linkTo } = linksOf(props);
  const place = (row: Include) => `${row.includer}:${row.line}`;
  return [
    {
      id: "includer",
      title: "Line",
      get: place,
      render: (row) => <a href={linkTo(row.includer)}>{place(row)}</a>,
    },
    // No total: savings overlap.
    {
      id: "saves_cpu_seconds",
      title: "Saves CPU",
      get: (row) => row.saves_cpu_seconds,
      metric: "seconds",
    },
    {
      id: "header",
      title: "Includes",
      get: (row) => row.header,
      render: (row) => <a href={linkTo(row.header)}>{shortened(row.header, WIDEST - GAP)}</a>,
    },
    { id: "commands", title: "Compiles", get: (row) => row.commands, metric: "count" },
  ];
}

export function Includes(props: Props & { query: URLSearchParams }) {
  const { rows, query } = props;
  const columns = useMemo(() => columnsOf(props), [rows]);
  if (rows.length === 0) return <NoRows hint={rows.hint}>No line is known to include it.</NoRows>;
  return (
    <>
      <Picture {...props} />
      <Table noun="line" sort="-saves_cpu_seconds" {...{ rows, columns, query }} />
    </>
  );
}
