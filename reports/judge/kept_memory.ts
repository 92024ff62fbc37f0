// The row for the bytes that stay alive for each call. It rests on one fork of each side, since memory has no luck.
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import type { KeptMemory } from "../../engine/formats/report.ts";
import { KEPT_MEMORY_FACTOR } from "../../engine/stats/thresholds.ts";
import { keepsMore } from "../../engine/stats/verdict.ts";

export const KEPT_MEMORY = "kept_memory";

/** None where the candidate keeps nothing. `blank` names the benchmark. */
export function keptMemoryRows(blank: ComparisonRow, before?: KeptMemory, after?: KeptMemory): ComparisonRow[] {
  if (!after?.bytes_per_op) return [];
  const row: ComparisonRow = {
    ...blank,
    metric: KEPT_MEMORY,
    unit: "B/op",
    direction: "lower",
    candidate_score: after.bytes_per_op,
  };
  if (before === undefined)
    return [{ ...row, reason: "the baseline could not be called often enough to weigh its memory" }];
  const ratio = before.bytes_per_op > 0 ? after.bytes_per_op / before.bytes_per_op : null;
  const withoutLoss = keepsMore(before, after) ? "better" : "equivalent";
  return [
    {
      ...row,
      baseline_score: before.bytes_per_op,
      ratio,
      change_percent: ratio === null ? null : 100 * (1 - ratio),
      threshold_percent: 100 * (KEPT_MEMORY_FACTOR - 1),
      verdict: keepsMore(after, before) ? "worse" : withoutLoss,
    },
  ];
}
