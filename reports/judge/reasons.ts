// What an inconclusive row did rule out, and what would settle it.

import { formatCount } from "../../engine/base/count.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import type { Change } from "../../engine/stats/evidence.ts";
import { MIN_FORKS, MIN_PAIRS, MIN_SAMPLES } from "../../engine/stats/thresholds.ts";

const MAX_ADVISED_FORKS = 50;
const NOTHING = "nothing is ruled out";

export const UNCONFIRMED = `fewer than ${MIN_FORKS} forks on a side: run more to confirm it`;
export const NO_METRIC = "the candidate's results lack it: run both with the same flags";
export const NO_WORK =
  "the candidate reads next to nothing, so it did no work: check that it ran, and that its result is used";
export const NO_DIRECTION =
  'the unit does not say which way is better: add a line such as "Unit hits better=higher" to Go\'s output, or give --better for custom JSON';

function ruledOut({ interval_percent, metric }: ComparisonRow): string {
  if (interval_percent === null) return NOTHING;
  const [low] = interval_percent;
  const worse = metric === "score" ? "slower" : "worse";
  return low >= 0 ? `not ${worse}` : `not ${worse} by more than ${Math.ceil(-low * 10) / 10}%`;
}

function forksNeeded(count: number, row: ComparisonRow): string {
  const [low, high] = row.interval_percent ?? [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const size = Math.abs(row.change_percent ?? 0);
  const small = size < row.threshold_percent;
  if (low > 0 || high < 0) {
    return `${small ? "a change, but near the threshold" : "could be chance among this many rows"}: run more forks`;
  }
  const room = small ? row.threshold_percent - size : size;
  const needed = Math.max(count + 2, Math.ceil(count * ((high - low) / 2 / room) ** 2));
  const remedy = needed <= MAX_ADVISED_FORKS ? `run about ${needed} forks` : "measure live with weir compare";
  return `the forks differ too much: ${remedy}`;
}

export function whyInconclusive(support: Change["support"], row: ComparisonRow): string {
  switch (support.kind) {
    case "brackets":
      if (row.interval_percent === null) return "a bracket has no upper end: the driver or --max-rate was the limit";
      return `${ruledOut(row)}; the brackets are too wide to tell: search with a smaller --precision`;
    case "counts":
      return NOTHING;
    case "summaries":
      if (support.count >= MIN_SAMPLES)
        return `${NOTHING}; fewer than ${MIN_FORKS} forks on a side: run ${MIN_FORKS} or more`;
      return `${NOTHING}; too few samples (${support.count} on a side): run ${MIN_FORKS} forks or more`;
    case "pairs":
      if (support.count < MIN_PAIRS) return `${NOTHING}; only ${formatCount(support.count, "pair")}: raise --budget`;
      return `${ruledOut(row)}; not settled by ${support.count} pairs: raise --budget or --threshold`;
    case "forks":
      return `${ruledOut(row)}; ${forksNeeded(support.count, row)}`;
  }
}
