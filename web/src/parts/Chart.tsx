/** The one home of ECharts. */
import { LineChart, TreemapChart } from "echarts/charts";
import {
  DataZoomSliderComponent,
  GridComponent,
  MarkLineComponent,
  TooltipComponent,
} from "echarts/components";
import { type EChartsCoreOption, type EChartsType, init, use } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useRef } from "preact/hooks";
import { amount } from "../units";
import type { Theme } from "./theme";

use([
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

/** Ticks at round minutes and hours, where ECharts would choose round seconds. */
export function timeTick(most: number): number | undefined {
  const minutes = [0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200];
  const tick = minutes.find((size) => size * 60 >= most / 6);
  return most > 90 && tick ? tick * 60 : undefined;
}

export const axes = (
  theme: Theme,
  labels: string[],
  metric: string,
  bottom = 28,
  tick?: number,
) => ({
  grid: { left: 8, right: 32, top: 28, bottom, containLabel: true },
  xAxis: {
    type: "category",
    data: labels,
    boundaryGap: labels.length < 2,
    axisLabel: { color: theme.muted, fontFamily: "monospace", hideOverlap: true },
    axisLine: { lineStyle: { color: theme.line } },
  },
  yAxis: {
    type: "value",
    interval: tick,
    max: tick && (({ max }: { max: number }) => Math.ceil(max / tick) * tick),
    axisLabel: { color: theme.muted, formatter: (value: number) => amount(value, metric) },
    splitLine: { lineStyle: { color: theme.line } },
  },
});

interface Props {
  label: string;
  option: EChartsCoreOption;
  /** Gets the index on the X axis. */
  onPoint?: (index: number) => void;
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
      if (latest.current.onPoint && made.containPixel("grid", [offsetX, offsetY]))
        latest.current.onPoint(made.convertFromPixel({ xAxisIndex: 0 }, offsetX));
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
