// A steady load can meet an outage too. This finds the last one, where rows met the objective again after it.
import type { PipelineSample } from "../../formats/pipeline_sample.ts";

type Interval = NonNullable<PipelineSample["timeline"]>[number];

const CALM_MS = 1000;
/** Among fewer rows, an interval without a result is chance. */
const FEWEST_ROWS_PER_SECOND = 8;

export function recoveryIn(
  timeline: Interval[],
  p99LimitMs: number,
): Pick<PipelineSample, "recovery_ms" | "recovered_at_ms"> {
  const missesObjective = (one: Interval): boolean =>
    (one.p99_ms ?? 0) > p99LimitMs ||
    (one.failed_rows_per_second ?? 0) > one.sent_rows_per_second / 100 ||
    (one.sent_rows_per_second >= FEWEST_ROWS_PER_SECOND &&
      one.processed_rows_per_second < one.sent_rows_per_second / 4);
  const last = timeline.findLastIndex(missesObjective);
  const offerEndMs = timeline.findLast((one) => one.sent_rows_per_second > 0)?.end_ms ?? 0;
  if (last < 0 || offerEndMs - timeline[last].end_ms < CALM_MS) return {};
  const fromMs = timeline.slice(0, last).findLast((one) => !missesObjective(one))?.end_ms ?? 0;
  return { recovered_at_ms: timeline[last].end_ms, recovery_ms: timeline[last].end_ms - fromMs };
}
