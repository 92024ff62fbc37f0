// Reasons to doubt a run's rows. Each kind is said once, and marks the rows that it covers.

import { formatCount } from "../../../engine/base/count.ts";
import { type Doubt, doubt, generalWordsOf } from "../../../engine/base/doubt.ts";
import { groupBy } from "../../../engine/base/group_by.ts";
import { labelOf, quotedSelectorOf, type Result } from "../../../engine/formats/report.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../../engine/stats/thresholds.ts";
import type { Block } from "../../render/document.ts";
import { formatNames, formatNumber } from "../../render/numbers.ts";
import { doubtNote } from "../doubt_notes.ts";
import { instabilityOf, type RowDoubt } from "./instability.ts";

/** Each of these accounts for an unsteady score. A row gets only the first that it has, and so one remedy. */
const CAUSES_OF_SPREAD = ["unsettled", "warming_up", "two_groups"];

function paceDoubts({ pipeline }: Result): Doubt[] {
  if (!pipeline) return [];
  const { samples, keeps_up_samples, backlog_growth_ms_per_second: growth } = pipeline;
  if (pipeline.offered_rate_rows_per_second === 0 || keeps_up_samples === samples) return [];
  const rate = `${formatNumber(pipeline.offered_rate_rows_per_second)} rows/s`;
  if ((growth ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND)
    return [doubt("backlog", `by ${formatNumber(growth, 3)} ms a second at ${rate}`)];
  return [doubt("near_limit", `${keeps_up_samples} of ${samples} at ${rate}`)];
}

/** One row keeps its own message, which has its figures. Several get the words without them. */
function forRows(one: Doubt): RowDoubt {
  const { code, message } = one;
  return { ...one, ofSeveral: generalWordsOf(code) ?? message };
}

function doubtsOf(result: Result): RowDoubt[] {
  const codes = result.warnings.map(({ code }) => code);
  const cause = CAUSES_OF_SPREAD.find((code) => codes.includes(code));
  const stored = result.warnings.filter(({ code }) => code === cause || !CAUSES_OF_SPREAD.includes(code));
  const isExplained = cause !== undefined || codes.includes("busy_host");
  const unstable = result.score === null || isExplained ? [] : instabilityOf(result);
  return [...[...stored, ...paceDoubts(result)].map(forRows), ...unstable];
}

function coveredText(results: Result[], all: number): string {
  if (results.length === all) return `This covers all ${formatCount(all, "row")}.`;
  const names = [...new Set(results.map(({ benchmark }) => benchmark))];
  return `This covers ${formatCount(results.length, "row")}, of ${formatNames(names)}.`;
}

export function doubtsIn(results: Result[]): { marks: Map<Result, number[]>; notes: Block[] } {
  const found = results.flatMap((result) => doubtsOf(result).map((one) => ({ result, ...one })));
  const kinds = [...groupBy(found, ({ ofSeveral }) => ofSeveral).values()];
  const marks = new Map<Result, number[]>();
  const notes = kinds.map((kind, at): Block => {
    const covered = kind.map(({ result }) => result);
    for (const result of covered) marks.set(result, [...(marks.get(result) ?? []), at + 1]);
    const [{ result, message, ofSeveral, next }] = kind;
    const said =
      kind.length === 1 ? `${labelOf(result)}: ${message}` : `${ofSeveral} ${coveredText(covered, results.length)}`;
    const lead = kind.length === 1 ? " Next:" : " Next, for the first:";
    return {
      ...doubtNote({ ...kind[0], message: `[${at + 1}] ${said}${next ? lead : ""}` }),
      command: next?.(quotedSelectorOf(result.benchmark)),
    };
  });
  return { marks, notes };
}
