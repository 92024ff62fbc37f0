// What lies behind a score, as charts. Each function gives no block where there is nothing to draw.
import { groupBy } from "../../../engine/base/group_by.ts";
import type { Result } from "../../../engine/formats/report.ts";
import { percentiles } from "../../../engine/stats/histogram.ts";
import { judgedMetrics } from "../../judge/metrics.ts";
import { conversionFactor, inUnit } from "../../judge/units.ts";
import type { Block, Series } from "../../render/document.ts";

/** More would make a page that no one reads and that is slow to open. */
const MAX_CHARTS = 150;
const MAX_SWEEP_LINES = 6;
const PERCENTS = [50, 75, 90, 95, 99, 99.9, 99.99, 100];

export function firstCharts<Item>(items: Item[], draw: (item: Item) => Block[]): Block[] {
  const charts: Block[] = [];
  for (const item of items) {
    if (charts.length >= MAX_CHARTS) {
      const text = `The first ${charts.length} charts are drawn. The JSON holds every sample.`;
      return [...charts, { type: "caption", text }];
    }
    charts.push(...draw(item));
  }
  return charts;
}

/** Each fork's iterations run from left to right, around the fork's number. A row links to it by its title. */
export function forksChart(title: string, unit: string, sides: { name: string; forks: number[][] }[]): Block[] {
  const series = sides.map(({ name, forks }): Series => {
    const points = forks.flatMap((fork, index) => [
      ...fork.map((y, at) => ({
        x: index + 1 + 0.7 * ((at + 0.5) / fork.length - 0.5),
        y,
        place: `fork ${index + 1}, iteration ${at + 1}`,
      })),
      { x: index + 1.4, y: null },
    ]);
    return { name, mark: "line", points };
  });
  if (sides.every(({ forks }) => forks.flat().length === 0)) return [];
  const x = { label: "fork, with its iterations in order", whole: true };
  return [{ type: "chart", title, anchor: title, chart: { form: "xy", x, y: { unit, zoom: true }, series } }];
}

function latencyPoints({ histograms, pipeline, unit }: Result, chartUnit: string): Series["points"] {
  const samples = histograms?.flat(2) ?? [];
  if (samples.length > 0) {
    const factor = conversionFactor(unit, chartUnit) ?? 1;
    const name = (percent: number): string => (percent === 100 ? "max" : `p${percent}`);
    return percentiles(samples, PERCENTS).map((value, at) => ({ x: name(PERCENTS[at]), y: value * factor }));
  }
  if (!pipeline || pipeline.event_time_latency_p50_ms === null) return [];
  return (["p50", "p95", "p99", "max"] as const).map((x) => ({ x, y: pipeline[`event_time_latency_${x}_ms`] }));
}

export function latencyChart(title: string, sides: Record<string, Result>): Block[] {
  const [first] = Object.values(sides);
  const unit = first.histograms?.length ? first.unit : "ms";
  const series = Object.entries(sides).map(
    ([name, result]): Series => ({ name, mark: "line", points: latencyPoints(result, unit) }),
  );
  if (series.every(({ points }) => points.length === 0)) return [];
  const axes = { x: { scale: "category" }, y: { unit, scale: "log" } } as const;
  return [{ type: "chart", title: `${title}: latency by percentile`, chart: { form: "xy", ...axes, series } }];
}

/** One benchmark over the parameter with the most values, with a line for each setting of the others. */
function sweepOf(results: Result[]): Block[] {
  const [{ benchmark, params }] = results;
  const valuesOf = (name: string): string[] => [...new Set(results.map((result) => result.params[name] ?? ""))];
  const [swept, ...others] = Object.keys(params)
    .filter((name) => valuesOf(name).length > 1)
    .sort((a, b) => valuesOf(b).length - valuesOf(a).length);
  if (swept === undefined) return [];
  const numbers = valuesOf(swept).map((value) => (value === "" ? Number.NaN : Number(value)));
  const numeric = numbers.every(Number.isFinite);
  const wide = numeric && Math.min(...numbers) > 0 && Math.max(...numbers) / Math.min(...numbers) > 50;
  const [[metricName, { unit }]] = judgedMetrics(results[0]);
  const lines = groupBy(results, (result) => others.map((name) => `${name}=${result.params[name]}`).join(", "));
  const series = [...lines].map(([name, line]): Series => {
    const points = line.map((result) => {
      const own = judgedMetrics(result).get(metricName);
      const { score = null, interval } = (own && inUnit(own, unit)) ?? {};
      const x = numeric ? Number(result.params[swept]) : (result.params[swept] ?? "");
      return { x, y: score, low: interval?.[0], high: interval?.[1] };
    });
    if (numeric) points.sort((a, b) => Number(a.x) - Number(b.x));
    return { name: name || benchmark, mark: numeric ? "line" : "dots", points };
  });
  const ticks = numeric ? numbers.toSorted((a, b) => a - b).map((at) => ({ at, text: String(at) })) : undefined;
  const x = { label: swept, ticks, scale: wide ? "log" : numeric ? "linear" : "category" } as const;
  const scores = series.flatMap(({ points }) => points.flatMap(({ y }) => y ?? []));
  const steep = scores.every((y) => y > 0) && scores.some((y) => y > 100 * scores[0] || y < scores[0] / 100);
  const y = { unit, scale: steep ? "log" : "linear" } as const;
  const title = `${benchmark}${metricName === "score" ? "" : `: ${metricName}`} by ${swept}`;
  return Array.from({ length: Math.ceil(series.length / MAX_SWEEP_LINES) }, (_, at) => {
    const some = series.slice(at * MAX_SWEEP_LINES, (at + 1) * MAX_SWEEP_LINES);
    return { type: "chart", title, chart: { form: "xy", x, y, series: some } };
  });
}

export function sweepCharts(results: Result[]): Block[] {
  const benchmarks = groupBy(results, ({ benchmark, mode }) => `${mode} ${benchmark}`);
  return firstCharts([...benchmarks.values()], sweepOf);
}
