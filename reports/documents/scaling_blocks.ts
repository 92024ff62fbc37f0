// Capacity against a parameter, and the value of it that a need calls for.
import type { Scaling, Sizing } from "../../engine/formats/capacity.ts";
import { type Curve, peakRate, rateAt } from "../../engine/stats/contention.ts";
import { type Block, type Series, table } from "../render/document.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";

const CURVE_POINTS = 60;
/** A peak that is further than this above the best rate measured is mostly the fit's noise. */
const NEAR_PEAK = 2;

export function sizingAnswer({ parameter, value, need_rows_per_second: need, reason, trials }: Sizing): Block {
  const rate = `${formatNumber(need)} rows/s`;
  if (value === null)
    return { type: "note", level: "alarm", text: `No value of ${parameter} was found to sustain ${rate}: ${reason}.` };
  const heldMs = trials.find((trial) => trial.value === value)?.duration_ms;
  const fewer = value > 1 ? `, and ${formatNumber(value - 1)} is too few` : "";
  return {
    type: "text",
    text: `${rate} needs ${parameter}=${value}. That held it for ${formatDurationMs(heldMs)}${fewer}. It has no headroom added.`,
  };
}

function curveText(curve: Curve, bestRate: number): Block {
  const peak = peakRate(curve);
  const levels =
    peak < NEAR_PEAK * bestRate
      ? ` It goes no higher than about ${formatNumber(Number(peak.toPrecision(2)))} rows/s.`
      : "";
  return {
    type: "text",
    text: `The fitted curve has ${formatNumber(curve.single)} rows/s for one, contention of ${formatShare(curve.contention)} and crosstalk of ${formatShare(curve.crosstalk)}.${levels}`,
  };
}

function chartOf({ parameter, points }: Scaling, curve: Curve | undefined, sizing: Sizing | undefined): Block {
  const most = Math.max(...points.map(({ value }) => value), sizing?.value ?? 0);
  const along = Array.from({ length: CURVE_POINTS + 1 }, (_, at) => 1 + ((most - 1) * at) / CURVE_POINTS);
  const series: Series[] = [
    {
      name: "sustained",
      mark: "dots",
      points: points.map((one) => ({ x: one.value, y: one.sustainable_rows_per_second })),
    },
  ];
  if (curve) series.push({ name: "fitted", mark: "guide", points: along.map((x) => ({ x, y: rateAt(curve, x) })) });
  const need = sizing?.need_rows_per_second;
  const rules = need ? [{ axis: "y" as const, at: need, label: `need: ${formatNumber(need)} rows/s` }] : [];
  return {
    type: "chart",
    title: `Capacity against ${parameter}`,
    chart: { form: "xy", x: { label: parameter, whole: true }, y: { unit: "rows/s" }, series, rules },
  };
}

export function scalingBlocks(scaling: Scaling, sizing: Sizing | undefined): Block[] {
  const { parameter, points } = scaling;
  const curve = scaling.curve ? { ...scaling.curve, single: scaling.curve.single_rows_per_second } : undefined;
  const rows = points.map(({ value, sustainable_rows_per_second: rate, efficiency }) => [
    formatNumber(value),
    formatNumber(rate),
    formatShare(efficiency),
  ]);
  const bestRate = Math.max(...points.map((point) => point.sustainable_rows_per_second ?? 0));
  return [
    table([`>${parameter}`, ">Sustains, rows/s", ">Efficiency"], rows),
    ...(curve ? [curveText(curve, bestRate)] : []),
    chartOf(scaling, curve, sizing),
  ];
}
