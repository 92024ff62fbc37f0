// Lines, dots and bars. Each series differs by dash, symbol or hatching as well as by colour.
import * as Plot from "@observablehq/plot";
import type { Axis, Chart, Series } from "./document.ts";
import { formatNumber } from "./numbers.ts";
import { thin } from "./thin.ts";

type XyChart = Extract<Chart, { form: "xy" }>;
type Point = Series["points"][number];

export const CHARACTER_PX = 6.8;
const WIDTH_PX = 580;
const MAX_POINTS = 600;
const MAX_POINTS_WITH_SYMBOLS = 40;
const DASHES = ["", "7 3", "2 3", "9 3 2 3", "4 5"];
const SYMBOLS = [
  ["circle", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"],
  ["triangle", "M0-5L5 4H-5z"],
  ["square", "M-4-4h8v8h-8z"],
  ["diamond", "M0-6L4 0L0 6L-4 0z"],
  ["cross", "M-5-2h3v-3h4v3h3v4h-3v3h-4v-3h-3z"],
] as const;
const HATCHES = ["", "M-1 7L7-1", "M0 3h6", "M-1-1L7 7", "M3 0v6", "M0 3h6M3 0v6"];

function styleOf(index: number) {
  const [symbol, outline] = SYMBOLS[index % SYMBOLS.length];
  const hatch = index % HATCHES.length;
  return { colour: `var(--series-${hatch})`, dash: DASHES[index % DASHES.length], symbol, outline, hatch };
}

/** A legend's swatch also defines the hatching that the bars refer to. One series needs no legend. */
export function legendOf(series: Series[]): { swatch: string; name: string }[] {
  if (series.length < 2) return [];
  return series.map(({ name, mark }, index) => {
    const { colour, dash, outline, hatch } = styleOf(index);
    const tile = `<path d="M0 0h6v6H0z" fill="${colour}"/><path d="${HATCHES[hatch]}" stroke="var(--paper)"/>`;
    const dots = `<path d="${outline}" fill="${colour}"/>`;
    const drawing = {
      dots,
      line: `<path d="M-16 0h32" stroke="${colour}" stroke-width="2" stroke-dasharray="${dash}"/>`,
      bars: `<pattern id="hatch-${hatch}" width="6" height="6" patternUnits="userSpaceOnUse">${tile}</pattern>
        <path d="M-12-6h24v12h-24z" fill="url(#hatch-${hatch})"/>`,
    }[mark];
    const symbols = mark === "line" && series[index].points.length <= MAX_POINTS_WITH_SYMBOLS ? dots : "";
    return { name, swatch: `<svg width="32" height="14" viewBox="-16 -7 32 14">${drawing}${symbols}</svg>` };
  });
}

/** Drops the middle, since names that share a prefix differ at their ends. */
export function shortened(text: string, length: number): string {
  const head = Math.floor(length / 3);
  return text.length <= length ? text : `${text.slice(0, head)}…${text.slice(head + 1 - length)}`;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 5 });

function scaleOf({ label, scale, whole: wholeOnly }: Axis, values: (number | string)[]): Plot.ScaleOptions {
  const base = { label, labelArrow: "none" } as const;
  if (scale === "time") return { ...base, type: "utc", ticks: 6 };
  if (scale === "category" || values.some((value) => typeof value === "string")) {
    const domain = [...new Set(values)];
    const ticks = domain.filter((_, at) => at % Math.ceil(domain.length / 12) === 0);
    const room = Math.floor((WIDTH_PX - 80) / ticks.length / CHARACTER_PX);
    return { ...base, type: "band", domain, ticks, tickFormat: (value) => shortened(String(value), room) };
  }
  const whole = wholeOnly || values.every(Number.isInteger);
  const tickFormat = (value: number): string => (whole && !Number.isInteger(value) ? "" : compact.format(value));
  return { ...base, type: scale === "log" ? "log" : "linear", ticks: 6, tickFormat };
}

function seriesMarks({ name, mark, points }: Series, index: number, banded: boolean): Plot.Markish[] {
  const { colour, dash, symbol } = styleOf(index);
  const xy = { x: "x", y: "y" };
  const few = points.length <= MAX_POINTS_WITH_SYMBOLS;
  const title = few ? ({ x, y }: Point): string => `${name}: ${formatNumber(y)} at ${x}` : undefined;
  // A point between two gaps has no line to show it.
  const alone = (_: Point, at: number): boolean => (points[at - 1]?.y ?? points[at + 1]?.y ?? null) === null;
  const dotted = mark === "dots" || (mark === "line" && few) ? points : mark === "line" ? points.filter(alone) : [];
  const ranged = points.filter(({ low, high }) => low !== undefined && high !== undefined);
  return [
    Plot.ruleX(ranged, { x: "x", y1: "low", y2: "high", stroke: mark === "bars" && banded ? "currentColor" : colour }),
    mark === "line" ? Plot.line(points, { ...xy, stroke: colour, strokeWidth: 1.8, strokeDasharray: dash }) : null,
    mark === "bars" && !banded ? Plot.ruleX(points, { ...xy, stroke: colour, strokeWidth: 3 }) : null,
    Plot.dot(dotted, { ...xy, fill: colour, symbol, r: few ? 3.5 : 2.2, title }),
  ];
}

function ruleMarks(rules: NonNullable<XyChart["rules"]>): Plot.Markish[] {
  const line = { stroke: "var(--faint)", strokeDasharray: "4 3" };
  const words = { text: "label", fill: "currentColor", stroke: "var(--paper)", fontSize: 11 };
  const upright = rules.filter(({ axis }) => axis === "x");
  const level = rules.filter(({ axis }) => axis === "y");
  return [
    Plot.ruleX(upright, { ...line, x: "at" }),
    Plot.text(upright, { ...words, x: "at", frameAnchor: "top", rotate: -90, textAnchor: "end", dx: -14 }),
    Plot.ruleY(level, { ...line, y: "at" }),
    Plot.text(level, { ...words, y: "at", frameAnchor: "right", dy: -8 }),
  ];
}

export function xyPlot(chart: XyChart): Plot.PlotOptions {
  // A logarithmic axis has no place for zero.
  const drawable = ({ scale }: Axis, value: unknown): boolean => scale !== "log" || Number(value) > 0;
  const series = chart.series.map((one) => {
    const points = thin(one.points, MAX_POINTS).filter(({ x }) => drawable(chart.x, x));
    return { ...one, points: points.map((point) => (drawable(chart.y, point.y) ? point : { ...point, y: null })) };
  });
  const points = series.flatMap((one) => one.points);
  const x = scaleOf(
    chart.x,
    points.map((point) => point.x),
  );
  const y = { ...scaleOf(chart.y, [0.5]), grid: true, nice: true, zero: chart.y.scale !== "log" && !chart.y.zoom };
  const banded = x.type === "band";
  const bars = series.flatMap(({ mark, points }, index) => {
    const fill = series.length > 1 ? `url(#hatch-${styleOf(index).hatch})` : styleOf(0).colour;
    return mark === "bars" && banded ? points.map((point) => ({ ...point, fill })) : [];
  });
  const frame = { width: WIDTH_PX, marginTop: 28, marginBottom: 42, color: { type: "identity" } } as const;
  // Bars lie on their side where they can, which leaves room for their names.
  if (bars.length === points.length && bars.length > 0 && !chart.rules?.length && !bars.some(({ low }) => low)) {
    const names = [...new Set(bars.map((bar) => String(bar.x)))];
    return {
      ...frame,
      height: 60 + names.length * 26,
      marginTop: 8,
      marginLeft: 16 + CHARACTER_PX * Math.min(32, Math.max(...names.map(({ length }) => length))),
      x: y,
      y: { domain: names, label: null, tickSize: 0, tickFormat: (name: string) => shortened(name, 32) },
      marks: [Plot.barX(bars, { x: "y", y: (bar) => String(bar.x), fill: "fill" })],
    };
  }
  return {
    ...frame,
    height: 260,
    marginLeft: 62,
    x: banded ? x : { ...x, inset: 8 },
    y,
    marks: [
      bars.length > 0 ? Plot.barY(bars, { x: "x", y: "y", fill: "fill" }) : null,
      ...series.flatMap((one, index) => seriesMarks(one, index, banded)),
      ...ruleMarks(chart.rules ?? []),
    ],
  };
}
