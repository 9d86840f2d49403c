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
  children?: Tile[];
}

const pathOf = (row: Step) => [
  row.labels?.join(", ") || "(no label)",
  row.target ?? "(no target)",
  row.key,
];

/** Two levels below `open`, with the small ones of each gathered into one tile. */
function tilesOf(rows: Step[], metric: string, open: string[], level = 0): Tile[] {
  const isMax = totalKind(metric) === "max";
  const groups = new Map<string, { value: number; rows: Step[] }>();
  for (const row of rows) {
    const name = pathOf(row)[open.length],
      value = valueOf(row, metric) ?? 0;
    const group = groups.get(name) ?? { value: 0, rows: [] };
    group.value = isMax ? Math.max(group.value, value) : group.value + value;
    group.rows.push(row);
    groups.set(name, group);
  }
  const sorted = [...groups]
    .filter(([, group]) => group.value > 0)
    .sort((a, b) => b[1].value - a[1].value);
  const rest = sorted.slice(MOST_TILES[level]).map(([, group]) => group.value);
  const tiles: Tile[] = sorted.slice(0, MOST_TILES[level]).map(([name, group]) => ({
    name: open.length === 2 ? name.replace(/.*\//, "") : name,
    value: group.value,
    path: [...open, name],
    children:
      level === 0 && open.length < 2 ? tilesOf(group.rows, metric, [...open, name], 1) : undefined,
  }));
  if (rest.length && !isMax)
    tiles.push({ name: `${rest.length} more`, value: rest.reduce((a, b) => a + b), path: open });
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
  const option = useMemo(() => {
    const rows = commands.filter(
      (row) => !encloses(row) && open.every((name, i) => pathOf(row)[i] === name),
    );
    const tiles = tilesOf(rows, metric, open);
    const least = NAMED_SHARE * tiles.reduce((total, tile) => total + tile.value, 0);
    const data = tiles.map((tile, i) => {
      const color = tile.path === open ? NEUTRAL : colourAt(i);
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
  }, [commands, metric, String(open), theme]);

  function enter(data: unknown) {
    const path = (data as Tile | undefined)?.path;
    if (path?.length === 3) location.hash = stepLink(build, "command", path[2]);
    else if (path) change({ in: path });
  }

  if (!metric) return null;
  const options = metricOptions(metrics);
  return (
    <Card
      title="By label, target and file"
      tools={<Tabs label="Treemap of" param="map" value={metric} options={options} />}
    >
      {open.length > soleLabel.length && (
        <p class="links">
          {["All", ...open].map((name, i) => (
            <a key={i} href={linkHere({ in: open.slice(0, i) })}>
              {name}
            </a>
          ))}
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
