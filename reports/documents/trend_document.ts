import { formatCount } from "../../engine/base/count.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Shift, Trend, TrendSeries } from "../../engine/formats/trend.ts";
import { seriesLabel } from "../judge/find_trend.ts";
import { type Block, type Document, type Series, section, table } from "../render/document.ts";
import { formatChange, formatNumber, UNKNOWN } from "../render/numbers.ts";
import { shortCommit } from "./summary/environment.ts";
import { firstCharts } from "./summary/result_charts.ts";

function changeText({ ratio }: Shift): string {
  return formatChange(ratio === null ? null : (ratio - 1) * 100);
}

function chartOf(history: TrendSeries, shifts: Shift[]): Block {
  const series = [...groupBy(history.points, ({ setting }) => setting)].map(
    ([name, points]): Series => ({
      name,
      mark: "line",
      points: points.map(({ index, value, commit }) => ({
        x: index,
        y: value,
        place: commit === null ? `point ${index}` : `commit ${shortCommit(commit)}`,
      })),
    }),
  );
  const rules = shifts.map((shift) => ({
    axis: "x" as const,
    at: shift.index,
    label: `${shortCommit(shift.commit ?? "")} ${changeText(shift)}`,
  }));
  const axes = { x: { label: "point, oldest first", whole: true }, y: { unit: history.unit ?? "", zoom: true } };
  const title = seriesLabel(history);
  return { type: "chart", title, anchor: title, chart: { form: "xy", ...axes, series, rules } };
}

export function trendDocument({ shifts, series, warnings, threshold_percent }: Trend): Document {
  const rows = shifts.map((shift) => [
    seriesLabel(shift),
    String(shift.index),
    shift.commit === null ? UNKNOWN : shortCommit(shift.commit),
    formatNumber(shift.before),
    formatNumber(shift.after),
    changeText(shift),
    shift.verdict ?? (shift.after > shift.before ? "up" : "down"),
  ]);
  const details = shifts.map((shift) => ({ verdict: shift.verdict, anchor: seriesLabel(shift) }));
  const byLabel = groupBy(shifts, seriesLabel);
  const shiftsOf = (one: TrendSeries): Shift[] => byLabel.get(seriesLabel(one)) ?? [];
  const shiftedFirst = series.toSorted((a, b) => shiftsOf(b).length - shiftsOf(a).length);
  return {
    title: "Shifts in the history",
    blocks: [
      {
        type: "text",
        text: `${formatCount(shifts.length, "shift")} of ${threshold_percent}% or more in ${formatCount(series.length, "series", "series")}.`,
      },
      ...(rows.length > 0
        ? [table(["Benchmark", ">Point", "Commit", ">Before", ">After", ">Size", "Verdict"], rows, details)]
        : []),
      ...warnings.map(({ message }): Block => ({ type: "note", level: "info", text: message })),
      ...section(
        "History",
        firstCharts(shiftedFirst, (one) => [chartOf(one, shiftsOf(one))]),
      ),
    ],
  };
}
