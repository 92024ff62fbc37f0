// The shifts and drifts of a history, and the commits that may have caused them.

import { median } from "simple-statistics";
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { labelOf } from "../../engine/formats/report.ts";
import type { Shift, Trend, TrendSeries } from "../../engine/formats/trend.ts";
import { movesIn } from "../../engine/stats/change_points.ts";
import { MIN_LEVEL_POINTS } from "../../engine/stats/thresholds.ts";
import { verdictOn } from "../../engine/stats/verdict.ts";
import { isHostsShift } from "./host_noise.ts";
import { floorOf, isTimed } from "./units.ts";

type Points = TrendSeries["points"];
type Warn = (warning: Doubt) => void;

interface Found {
  kind: "shift" | "drift";
  shift: Required<Shift>;
}

export function seriesLabel(series: Pick<TrendSeries, "benchmark" | "params" | "metric">): string {
  return labelOf(series) + (series.metric === "score" ? "" : `: ${series.metric}`);
}

export function segmentsOf({ points }: TrendSeries): Points[] {
  return [...groupBy(points, ({ setting }) => setting).values()];
}

export function isTooShort(segment: Points): boolean {
  return segment.length < 2 * MIN_LEVEL_POINTS;
}

function foundIn(series: TrendSeries, points: Points, thresholdPercent: number, warn: Warn): Found[] {
  const { benchmark, params, metric, direction, unit } = series;
  const values = points.map(({ value }) => Math.max(value, floorOf(unit ?? "")));
  const logarithmic = values.every((value) => value > 0);
  const leastStep = logarithmic
    ? Math.log1p(thresholdPercent / 100)
    : (Math.abs(median(values)) * thresholdPercent) / 100;
  return movesIn(logarithmic ? values.map(Math.log) : values, leastStep).flatMap(({ kind, from, cut, to, ends }) => {
    const levels = [points.slice(from, cut), points.slice(cut, to)];
    const [before, after] =
      ends?.map((end) => (logarithmic ? Math.exp(end) : end)) ??
      levels.map((level) => median(level.map(({ value }) => value)));
    const [previous, { index, commit, setting }] =
      kind === "shift" ? [points[cut - 1], points[cut]] : [points[from], points[to - 1]];
    // It has already met the threshold, so only its direction is left to judge.
    const size = direction === "higher" ? after - before : before - after;
    const verdict = direction && (verdictOn({ size, interval: null, clear: true }, 0) as Shift["verdict"]);
    const ratio = before === 0 ? null : after / before;
    const place = { index, commit, previous_index: previous.index, previous_commit: previous.commit };
    const shift = { benchmark, params, metric, ...place, settings: [setting], before, after, ratio, verdict };
    const [firstNs, laterNs] = levels.map((level) => level.flatMap((point) => point.reference_loop_ns ?? []));
    // A steady drift's halves lie half as far apart as its ends.
    const ofLevels = kind === "drift" && ratio ? Math.sqrt(ratio) : ratio;
    if (!isTimed(unit ?? "") || !isHostsShift({ ratio: ofLevels, direction }, [firstNs, laterNs]))
      return [{ kind, shift }];
    const words = `At point ${index} the reference loop moved as far as the scores: the host shifted, not the code.`;
    warn(doubt("host_shift", words));
    return [];
  });
}

/** Machines that take turns each see a shift at their own next point. Its commit lies where their ranges overlap. */
function withOneCauseJoined(shifts: Required<Shift>[]): Shift[] {
  const joined: Required<Shift>[] = [];
  const rises = ({ before, after }: Shift): boolean => after > before;
  for (const shift of shifts.toSorted((a, b) => a.index - b.index)) {
    const first = joined.findLast((one) => shift.previous_index < one.index && rises(one) === rises(shift));
    if (first === undefined) {
      joined.push(shift);
      continue;
    }
    first.settings.push(...shift.settings);
    const { previous_index, previous_commit } = shift;
    if (previous_index > first.previous_index) Object.assign(first, { previous_index, previous_commit });
  }
  return joined;
}

/** Each machine and runtime is a segment of its own, also where a history alternates between them. */
export function findTrend(all: TrendSeries[], thresholdPercent: number): Trend {
  const warnings = new Map<string, Doubt>();
  const warn: Warn = (warning) => void warnings.set(warning.message, warning);
  const bySeries = all.map((series) =>
    segmentsOf(series).flatMap((points, at) => {
      if (at > 0) warn(doubt("new_segment", `${points[0].index} (${points[0].setting})`));
      if (isTooShort(points)) warn(doubt("too_few_points", String(2 * MIN_LEVEL_POINTS)));
      return foundIn(series, points, thresholdPercent, warn);
    }),
  );
  const only = (wanted: Found["kind"], found: Found[]): Required<Shift>[] =>
    found.flatMap(({ kind, shift }) => (kind === wanted ? [shift] : []));
  return {
    kind: "trend",
    version: 1,
    threshold_percent: thresholdPercent,
    shifts: bySeries.flatMap((found) => withOneCauseJoined(only("shift", found))),
    drifts: only("drift", bySeries.flat()),
    warnings: [...warnings.values()],
    series: all,
  };
}
