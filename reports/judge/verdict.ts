// From a measured change to one word, and what would settle it when there is none.
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import type { Warning } from "../../engine/formats/report.ts";
import { MIN_PAIRS } from "../../engine/stats/sequential.ts";
import { formatCount } from "../render/numbers.ts";
import { type Change, MIN_FORKS } from "./change.ts";

/** Without forks to show the spread between processes, a smaller change could be one process's luck. */
const WEAK_THRESHOLD_PERCENT = 10;
const MAX_ADVISED_FORKS = 50;
const ROUNDING = 1e-9;
const NOTHING = "nothing is ruled out";

type Size = Pick<ComparisonRow, "ratio" | "change_percent" | "interval_percent">;
type Judgement = Pick<ComparisonRow, "verdict" | "weak" | "reason">;

export function sizeOf({ ratio, interval }: Pick<Change, "ratio" | "interval">, direction: "higher" | "lower"): Size {
  const percent = (value: number): number => (direction === "higher" ? value - 1 : 1 - value) * 100;
  const ends = interval?.map(percent);
  return {
    ratio,
    change_percent: ratio === null ? null : percent(ratio),
    interval_percent: ends ? [Math.min(...ends), Math.max(...ends)] : null,
  };
}

function ruledOut({ interval_percent, metric }: ComparisonRow): string {
  if (interval_percent === null) return NOTHING;
  const [low] = interval_percent;
  const worse = metric === "score" ? "slower" : "worse";
  return low >= 0 ? `not ${worse}` : `not ${worse} by more than ${Math.ceil(-low * 10) / 10}%`;
}

function whatWouldSettle({ basis, count }: Change, row: ComparisonRow): string {
  if (basis === "none") return `too few samples (${count} on a side): run ${MIN_FORKS} forks or more`;
  if (basis === "samples") return `fewer than ${MIN_FORKS} forks on a side: run ${MIN_FORKS} or more`;
  if (basis === "pairs") {
    const state = count < MIN_PAIRS ? `only ${formatCount(count, "pair")}` : `not settled by ${count} pairs`;
    return `${state}: raise --budget${count < MIN_PAIRS ? "" : " or --threshold"}`;
  }
  const [low, high] = row.interval_percent ?? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  if (low > 0 || high < 0) {
    const small = Math.abs(row.change_percent ?? 0) < row.threshold_percent;
    return `${small ? "a change, but near the threshold" : "could be chance among this many rows"}: run more forks`;
  }
  const size = Math.abs(row.change_percent ?? 0);
  const room = size >= row.threshold_percent ? size : row.threshold_percent - size;
  const needed = Math.max(count + 2, Math.ceil(count * ((high - low) / 2 / room) ** 2));
  const remedy = needed <= MAX_ADVISED_FORKS ? `run about ${needed} forks` : "measure live with weir compare";
  return `the forks differ too much: ${remedy}`;
}

/** `significant` says whether the change stood after allowing for the number of rows judged. */
export function verdictOf(change: Change, row: ComparisonRow, significant: boolean, unsettled?: Warning): Judgement {
  const weak = change.basis === "samples" || unsettled !== undefined;
  const threshold = Math.max(row.threshold_percent, weak ? WEAK_THRESHOLD_PERCENT : 0);
  // From zero, any clear change is large.
  const size = Math.abs(row.change_percent ?? Number.POSITIVE_INFINITY);
  if (significant && size >= threshold - ROUNDING) {
    const verdict = change.sign > 0 === (row.direction === "higher") ? "better" : "worse";
    const doubt = unsettled?.message ?? `fewer than ${MIN_FORKS} forks on a side: run more to confirm it`;
    return { verdict, weak, reason: weak ? doubt : null };
  }
  if (!weak && row.interval_percent?.every((end) => Math.abs(end) <= threshold)) {
    return { verdict: "equivalent", weak: false, reason: null };
  }
  const reason = unsettled?.message ?? `${weak ? NOTHING : ruledOut(row)}; ${whatWouldSettle(change, row)}`;
  return { verdict: "inconclusive", weak: false, reason };
}
