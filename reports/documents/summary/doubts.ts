// Reasons to doubt a run's rows. Each kind is said once, and marks the rows that it covers.
import { groupBy } from "../../../engine/base/group_by.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND } from "../../../engine/formats/pipeline_sample.ts";
import { labelOf, quotedSelectorOf, type Result, UNSETTLED } from "../../../engine/formats/report.ts";
import type { Block } from "../../render/document.ts";
import { formatCount, formatNumber } from "../../render/numbers.ts";
import { type Doubt, instabilityOf } from "./instability.ts";

const MOST_NAMES = 4;

/** What a kind of stored warning says of several rows. One row keeps its own message, which has its figures. */
const OF_SEVERAL: Record<string, string> = {
  empty_body:
    "no slower than an empty body, so V8 may have dropped the work. Return the result, take the input from setup, or do more in each call.",
  warming_up: "still warming up: later iterations are faster than earlier ones. Warm up longer, with -wi 10.",
  two_groups: "forks fall into two groups. Run more forks with -f 10.",
  busy_host: "the host was busy with other work. Stop it, or judge changes with weir compare.",
  too_many_threads: "more threads than cores, so the scheduler is measured too. Lower the parallelism.",
  too_few_samples: "too few samples to be evidence: a verdict needs 3 forks. Run them with -f 3.",
  input_changed:
    "run changes what setup gave it, and with it the cost of a call. Give each call its own copy with beforeEach.",
  [UNSETTLED]: "the code did not settle, so it has no interval. Run each alone to see why, and what to change.",
};

/** Each of these accounts for an unsteady score. A row gets only the first that it has, and so one remedy. */
const CAUSES_OF_SPREAD = [UNSETTLED, "warming_up", "two_groups"];

function paceDoubts({ pipeline }: Result): Doubt[] {
  if (!pipeline) return [];
  const { samples, complete_samples, keeps_up_samples, backlog_growth_ms_per_second: growth } = pipeline;
  if (complete_samples < samples) {
    const message = `${samples - complete_samples} of ${samples} samples lost rows. Trust none of its figures.`;
    return [{ code: "lost_rows", message, ofSeveral: "samples lost rows. Trust none of their figures." }];
  }
  if (pipeline.offered_rate_rows_per_second === 0 || keeps_up_samples === samples) return [];
  const rate = `${formatNumber(pipeline.offered_rate_rows_per_second)} rows/s`;
  if ((growth ?? 0) >= BACKLOG_LIMIT_MS_PER_SECOND) {
    const message = `backlog growing at ${rate}, by ${formatNumber(growth, 3)} ms a second. Lower the rate.`;
    return [{ code: "backlog", message, ofSeveral: "backlog growing at the offered rate. Lower the rate." }];
  }
  const remedy = "It is near its limit or the host is busy: lower the rate, or run it again.";
  const message = `kept up with ${rate} in ${keeps_up_samples} of ${samples} samples. ${remedy}`;
  return [{ code: "near_limit", message, ofSeveral: `only some samples kept up with the offered rate. ${remedy}` }];
}

function doubtsOf(result: Result): Doubt[] {
  const codes = result.warnings.map(({ code }) => code);
  const cause = CAUSES_OF_SPREAD.find((code) => codes.includes(code));
  const stored = result.warnings
    .filter(({ code }) => code === cause || !CAUSES_OF_SPREAD.includes(code))
    .map(({ code, message }) => ({ code, message, ofSeveral: OF_SEVERAL[code] }));
  const isExplained = cause !== undefined || codes.includes("busy_host");
  const unstable = result.score === null || isExplained ? [] : instabilityOf(result);
  return [...stored, ...paceDoubts(result), ...unstable];
}

function coveredText(results: Result[], all: number): string {
  if (results.length === all) return `This covers all ${formatCount(all, "row")}.`;
  const names = [...new Set(results.map(({ benchmark }) => benchmark))];
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return `This covers ${formatCount(results.length, "row")}, of ${names.slice(0, MOST_NAMES).join(", ")}${more}.`;
}

export function doubtsIn(results: Result[]): { marks: Map<Result, number[]>; notes: Block[] } {
  const found = results.flatMap((result) => doubtsOf(result).map((doubt) => ({ result, ...doubt })));
  const kinds = [...groupBy(found, ({ code, message, ofSeveral }) => (ofSeveral ? code : message)).values()];
  const marks = new Map<Result, number[]>();
  const notes = kinds.map((kind, at): Block => {
    const covered = kind.map(({ result }) => result);
    for (const result of covered) marks.set(result, [...(marks.get(result) ?? []), at + 1]);
    const [{ result, message, ofSeveral = message, next }] = kind;
    const said =
      kind.length === 1 ? `${labelOf(result)}: ${message}` : `${ofSeveral} ${coveredText(covered, results.length)}`;
    const lead = kind.length === 1 ? " Next:" : " Next, for the first:";
    return {
      type: "note",
      level: "warning",
      text: `[${at + 1}] ${said}${next ? lead : ""}`,
      command: next?.(quotedSelectorOf(result.benchmark)),
    };
  });
  return { marks, notes };
}
