/** The one home of ECharts. */
import { BarChart, LineChart, TreemapChart } from "echarts/charts";
import {
  DataZoomSliderComponent,
  GridComponent,
  MarkLineComponent,
  TooltipComponent,
} from "echarts/components";
import { type EChartsCoreOption, type EChartsType, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useRef } from "preact/hooks";
import type { Maybe } from "../rows";
import type { Theme } from "./theme";
import { tickFor, tickLabel } from "./ticks";

use([
  BarChart,
  LineChart,
  TreemapChart,
  DataZoomSliderComponent,
  GridComponent,
  MarkLineComponent,
  TooltipComponent,
  CanvasRenderer,
]);

/** Drawn on the canvas, since a tooltip of HTML would need inline styles, and could be injected. */
export const tooltip = (theme: Theme, formatter: (item: never) => string, trigger = "item") => ({
  trigger,
  formatter,
  renderMode: "richText",
  confine: true,
  backgroundColor: theme.card,
  borderColor: theme.line,
  textStyle: { color: theme.text, fontSize: 12, lineHeight: 18 },
});

/** A labelled line across the chart at an index of the X axis. */
export const mark = (index: number, text: string, color: string) => ({
  xAxis: index,
  lineStyle: { color },
  label: { color, formatter: text, show: text !== "", distance: 12 },
});
export const markLines = (data: object[]) => ({ symbol: "none", silent: true, z: 9, data });

const CROSS_HEIGHT = 0.97;

/** A series with a cross at each failure. They are at the top, where none is read as a time of 0. */
export const crosses = (color: string, failed: boolean[]) => ({
  type: "line",
  yAxisIndex: 1,
  data: failed.map((it) => (it ? CROSS_HEIGHT : null)),
  color,
  z: 8,
  symbol: "path://M1 0L4 3L7 0L8 1L5 4L8 7L7 8L4 5L1 8L0 7L3 4L0 1Z",
  symbolSize: 11,
  showAllSymbol: true,
  lineStyle: { width: 0 },
});

/** `values` are those in view. The second Y axis is for `crosses`. */
export function axes(
  theme: Theme,
  labels: string[],
  metric: string,
  values: Maybe<number>[],
  { bottom = 8, bars = false } = {},
) {
  // With room for the crosses.
  const most = 1.07 * values.reduce((most: number, value) => Math.max(most, value ?? 0), 0);
  const tick = values.some((value) => (value ?? 0) < 0) ? undefined : tickFor(most, metric);
  return {
    grid: { left: 8, right: 32, top: 28, bottom, containLabel: true },
    xAxis: {
      type: "category",
      data: labels,
      boundaryGap: bars || labels.length < 2,
      axisLabel: { color: theme.muted, fontFamily: "monospace", hideOverlap: true },
      axisLine: { lineStyle: { color: theme.line } },
      axisTick: { alignWithLabel: true },
    },
    yAxis: [
      {
        type: "value",
        interval: tick,
        max: tick && Math.ceil(most / tick) * tick,
        axisLabel: { color: theme.muted, formatter: (value: number) => tickLabel(value, metric) },
        splitLine: { lineStyle: { color: theme.line } },
      },
      { type: "value", show: false, axisLabel: { show: false }, min: 0, max: 1 },
    ],
  };
}

interface Props {
  label: string;
  option: EChartsCoreOption;
  /** Gets the index on the X axis, and the pixels from the click to a value, or for null to a cross. */
  onPoint?: (index: number, distance: (value: Maybe<number>) => number) => void;
  onZoom?: (first: number, last: number) => void;
  onItem?: (data: unknown) => void;
}

export function Chart(props: Props) {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(undefined);
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const made = (chart.current = init(element.current));
    const sizer = new ResizeObserver(() => made.resize());
    made.on("click", (event) => latest.current.onItem?.(event.data));
    made.on("datazoom", () => {
      const [zoom] = made.getOption().dataZoom as { startValue: number; endValue: number }[];
      latest.current.onZoom?.(zoom.startValue, zoom.endValue);
    });
    made.getZr().on("click", ({ offsetX, offsetY }) => {
      const distance = (value: Maybe<number>) =>
        Math.abs(
          offsetY -
            made.convertToPixel({ yAxisIndex: value === null ? 1 : 0 }, value ?? CROSS_HEIGHT),
        );
      if (latest.current.onPoint && made.containPixel("grid", [offsetX, offsetY]))
        latest.current.onPoint(made.convertFromPixel({ xAxisIndex: 0 }, offsetX), distance);
    });
    sizer.observe(made.getDom());
    return () => {
      sizer.disconnect();
      made.dispose();
    };
  }, []);
  useEffect(
    () => chart.current?.setOption({ animation: false, ...props.option }, true),
    [props.option],
  );
  return <div class="chart" role="img" aria-label={props.label} ref={element} />;
}
