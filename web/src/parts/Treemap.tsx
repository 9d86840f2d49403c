/** One metric of a build's commands, by label, target and file. The URL says which part is open. */
import { useMemo } from "preact/hooks";
import { metricOptions, metricsOf, titleOf, totalKind, valueOf } from "../metrics";
import { change, linkHere, stepLink } from "../route";
import { encloses, type Step } from "../rows";
import { amount } from "../units";
import { Card, Tabs } from "./basics";
import { Chart, tooltip } from "./Chart";
import { colourAt, inkOn, NEUTRAL, useTheme } from "./theme";

const MOST_TILES = [60, 40];
/** Smaller tiles have no room for their name, which the tooltip gives. */
const NAMED_SHARE = 0.01;

interface Tile {
  name: string;
  value: number;
  path: string[];
  /** Of a tile that gathers the small ones: how many larger ones come before them. */
  skip?: number;
  children?: Tile[];
}

const pathOf = (row: Step) => [
  row.labels?.toSorted().join(", ") || "(no label)",
  row.target ?? "(no target)",
  row.key,
];

/** Two levels below `open`, less the `skip` largest, with the small ones gathered into one tile. */
function tilesOf(rows: Step[], metric: string, open: string[], skip: number, level = 0): Tile[] {
  const add = (a: number, b: number) => (totalKind(metric) === "max" ? Math.max(a, b) : a + b);
  const groups = new Map<string, { value: number; rows: Step[] }>();
  for (const row of rows) {
    const name = pathOf(row)[open.length],
      value = valueOf(row, metric) ?? 0;
    const group = groups.get(name) ?? { value: 0, rows: [] };
    group.value = add(group.value, value);
    group.rows.push(row);
    groups.set(name, group);
  }
  const sorted = [...groups]
    .filter(([, group]) => group.value > 0)
    .sort((a, b) => b[1].value - a[1].value);
  const end = skip + MOST_TILES[level];
  const rest = sorted.slice(end).map(([, group]) => group.value);
  const tiles: Tile[] = sorted.slice(skip, end).map(([name, group]) => ({
    name: open.length === 2 ? name.replace(/.*\//, "") : name,
    value: group.value,
    path: [...open, name],
    children:
      level === 0 && open.length < 2
        ? tilesOf(group.rows, metric, [...open, name], 0, 1)
        : undefined,
  }));
  if (rest.length)
    tiles.push({ name: `${rest.length} more`, value: rest.reduce(add), path: open, skip: end });
  return tiles;
}

export function Treemap({
  build,
  commands,
  query,
}: {
  build: number;
  commands: Step[];
  query: URLSearchParams;
}) {
  const theme = useTheme();
  const metrics = useMemo(
    () => metricsOf("command").filter(({ name }) => commands.some((row) => valueOf(row, name))),
    [commands],
  );
  const metric = (metrics.find(({ name }) => name === query.get("map")) ?? metrics[0])?.name;
  // Most projects have no labels, and one tile that holds everything shows nothing.
  const soleLabel = useMemo(() => {
    const labels = new Set(commands.map((row) => pathOf(row)[0]));
    return labels.size === 1 ? [...labels] : [];
  }, [commands]);
  const open = query.has("in") ? query.getAll("in").slice(0, 2) : soleLabel;
  const skip = Math.max(Number(query.get("skip")) || 0, 0);
  const option = useMemo(() => {
    const rows = commands.filter(
      (row) => !encloses(row) && open.every((name, i) => pathOf(row)[i] === name),
    );
    const tiles = tilesOf(rows, metric, open, skip);
    const least = NAMED_SHARE * tiles.reduce((total, tile) => total + tile.value, 0);
    const data = tiles.map((tile, i) => {
      const color = tile.skip ? NEUTRAL : colourAt(i);
      const named = (one: Tile) => ({
        ...one,
        label: { show: one.value > least, color: inkOn(color) },
      });
      return {
        ...named(tile),
        children: tile.children?.map(named),
        itemStyle: { color },
        upperLabel: { show: Boolean(tile.children), color: theme.text },
      };
    });
    return {
      tooltip: tooltip(theme, ({ name, value }: Tile) => `${name}\n${amount(value, metric)}`),
      series: {
        type: "treemap",
        data,
        left: 0,
        right: 0,
        top: 0,
        bottom: 0,
        animationDurationUpdate: 0,
        roam: false,
        nodeClick: false,
        breadcrumb: { show: false },
        label: {
          lineHeight: 16,
          ellipsis: "…",
          formatter: ({ name, value }: Tile) => `${name}\n${amount(value, metric)}`,
        },
        itemStyle: { borderColor: theme.card, gapWidth: 1 },
        levels: [
          { itemStyle: { gapWidth: 4 } },
          {
            upperLabel: {
              height: 20,
              color: theme.text,
              formatter: "{b}",
            },
          },
        ],
      },
    };
  }, [commands, metric, String(open), skip, theme]);

  function enter(data: unknown) {
    const { path, skip } = (data ?? {}) as Partial<Tile>;
    if (path?.length === 3) location.hash = stepLink(build, "command", path[2]);
    else if (path) change({ in: path, skip });
  }

  if (!metric) return null;
  const options = metricOptions(metrics);
  return (
    <Card
      title="By label, target and file"
      tools={
        <Tabs
          label="Treemap of"
          param="map"
          value={metric}
          options={options}
          to={(map) => linkHere({ map, skip: null })}
        />
      }
    >
      {(open.length > soleLabel.length || skip > 0) && (
        <p class="links">
          {["All", ...open].map((name, i) => (
            <a key={i} href={linkHere({ in: open.slice(0, i), skip: null })}>
              {name}
            </a>
          ))}
          {skip > 0 && <span>without the {skip} largest</span>}
        </p>
      )}
      <Chart
        label={`A treemap of ${titleOf(metric)}; the tables have the same figures`}
        option={option}
        onItem={enter}
      />
    </Card>
  );
}
