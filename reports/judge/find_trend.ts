import { median } from "simple-statistics";
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { labelOf } from "../../engine/formats/report.ts";
import type { Shift, Trend, TrendSeries } from "../../engine/formats/trend.ts";
import { changePoints } from "../../engine/stats/change_points.ts";
import { MIN_LEVEL_POINTS } from "../../engine/stats/thresholds.ts";
import { verdictOn } from "../../engine/stats/verdict.ts";
import { isHostsShift } from "./host_noise.ts";
import { floorOf, isTimed } from "./units.ts";

type Points = TrendSeries["points"];

export function seriesLabel(series: Pick<TrendSeries, "benchmark" | "params" | "metric">): string {
  return labelOf(series) + (series.metric === "score" ? "" : `: ${series.metric}`);
}

function shiftsIn(
  series: TrendSeries,
  points: Points,
  thresholdPercent: number,
  warn: (warning: Doubt) => void,
): Shift[] {
  const { benchmark, params, metric, direction, unit } = series;
  const values = points.map(({ value }) => Math.max(value, floorOf(unit ?? "")));
  const logarithmic = values.every((value) => value > 0);
  const leastStep = logarithmic
    ? Math.log1p(thresholdPercent / 100)
    : (Math.abs(median(values)) * thresholdPercent) / 100;
  const cuts = changePoints(logarithmic ? values.map(Math.log) : values, leastStep);
  return cuts.flatMap((cut, at) => {
    const levels = [points.slice(cuts[at - 1] ?? 0, cut), points.slice(cut, cuts[at + 1])];
    const [before, after] = levels.map((level) => median(level.map(({ value }) => value)));
    const { index, commit } = points[cut];
    // The step has already met the threshold, so only its direction is left to judge.
    const size = direction === "higher" ? after - before : before - after;
    const verdict = direction && (verdictOn({ size, interval: null, clear: true }, 0) as Shift["verdict"]);
    const ratio = before === 0 ? null : after / before;
    const shift: Shift = {
      benchmark,
      params,
      metric,
      index,
      commit,
      previous_commit: points[cut - 1].commit,
      before,
      after,
      ratio,
      verdict,
    };
    const loopsNs = levels.map((level) => level.flatMap((point) => point.reference_loop_ns ?? []));
    if (!isTimed(unit ?? "") || !isHostsShift({ ratio, direction }, loopsNs)) return [shift];
    warn(
      doubt(
        "host_shift",
        `At point ${index} the reference loop moved as far as the scores: the host shifted, not the code.`,
      ),
    );
    return [];
  });
}

/** Each machine and runtime is a segment of its own, also where a history alternates between them. */
export function findTrend(all: TrendSeries[], thresholdPercent: number): Trend {
  const warnings = new Map<string, Doubt>();
  const warn = (warning: Doubt): void => void warnings.set(warning.message, warning);
  const shifts = all.flatMap((series) =>
    [...groupBy(series.points, ({ setting }) => setting)].flatMap(([setting, points], at) => {
      if (at > 0) warn(doubt("new_segment", `${points[0].index} (${setting})`));
      if (points.length < 2 * MIN_LEVEL_POINTS) warn(doubt("too_few_points", String(2 * MIN_LEVEL_POINTS)));
      return shiftsIn(series, points, thresholdPercent, warn);
    }),
  );
  return {
    kind: "trend",
    version: 1,
    threshold_percent: thresholdPercent,
    shifts,
    warnings: [...warnings.values()],
    series: all,
  };
}
