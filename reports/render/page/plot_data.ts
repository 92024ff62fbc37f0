// A chart as the page's script takes it: numbers only, in columns, with times in milliseconds and sizes in bytes.
import { kindOf } from "../../judge/units.ts";
import type { PlotAxis, PlotData, PlotSeries } from "../browser/axis.ts";
import type { Axis, Series, XyChart } from "../document.ts";
import { thin } from "./thin.ts";

/** Of a series over time. A history keeps each of its commits. */
const MAX_POINTS_OVER_TIME = 1500;

function plotAxis({ label = "", unit = "", scale, zoom, whole, shared, ticks }: Axis): {
  axis: PlotAxis;
  factor: number;
} {
  const common = { label, log: scale === "log", zoom, whole, shared, ticks };
  if (scale === "time") return { axis: { ...common, kind: "moment", unit: "" }, factor: 1 };
  const [measure, ...per] = unit.split("/");
  const { kind, size } = kindOf(measure);
  const rest = per.map((word) => `/${word}`).join("");
  if (kind === "time") return { axis: { ...common, kind: "duration", unit: rest }, factor: size / 1e6 };
  // "MB/s" stays as the table beside the chart has it.
  if (measure === "B") return { axis: { ...common, kind: "bytes", unit: rest }, factor: 1 };
  return { axis: { ...common, kind: "number", unit }, factor: 1 };
}

function categoriesOf({ series }: XyChart): string[] {
  return [...new Set(series.flatMap(({ points }) => points.map(({ x }) => String(x))))];
}

export function plotData(chart: XyChart): PlotData {
  const [x, y] = [chart.x, chart.y].map(plotAxis);
  const names = chart.x.scale === "category" ? categoriesOf(chart) : undefined;
  const toX = (value: number | string): number => names?.indexOf(String(value)) ?? Number(value) * x.factor;
  // A logarithmic axis has no place for zero.
  const toY = (value: number | null | undefined): number | null =>
    typeof value !== "number" || (y.axis.log && value <= 0) ? null : Number((value * y.factor).toPrecision(7));

  function plotSeries({ name, mark, points: all }: Series): PlotSeries {
    const kept = chart.x.shared ? thin(all, MAX_POINTS_OVER_TIME) : all;
    const points = kept.filter((point) => !x.axis.log || toX(point.x) > 0).sort((a, b) => toX(a.x) - toX(b.x));
    const hasIntervals = points.some(({ low }) => low !== undefined);
    return {
      name,
      mark,
      xs: points.map((point) => toX(point.x)),
      ys: points.map((point) => toY(point.y)),
      intervals: hasIntervals ? points.map(({ low, high }) => [toY(low), toY(high)]) : undefined,
      places: points.some(({ place }) => place) ? points.map(({ place = "" }) => place) : undefined,
    };
  }

  return {
    x: { ...x.axis, names },
    y: y.axis,
    series: chart.series.map(plotSeries),
    rules: (chart.rules ?? []).map((rule) => ({ ...rule, at: rule.at * (rule.axis === "x" ? x : y).factor })),
  };
}
