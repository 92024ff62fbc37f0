// Measures sides one after another. The run folder is brought up to date after each, so that a crash loses little.

import { join } from "node:path";
import type { RunCaller } from "../../engine/base/caller.ts";
import { formatCount } from "../../engine/base/count.ts";
import { accepting, doubt, isVoiding } from "../../engine/base/doubt.ts";
import { failureText, labelOf, type Report, type Result } from "../../engine/formats/report.ts";
import { identityOf, plannedMs, type Side } from "../../engine/harness/define/side.ts";
import { measure } from "../../engine/harness/measure/measure.ts";
import { plannedSchedule } from "../../engine/harness/measure/planned_schedule.ts";
import type { Run } from "../../engine/harness/measure/run.ts";
import { resultOf } from "../../engine/harness/result/result.ts";
import { warningsOf } from "../../engine/harness/result/warnings.ts";
import { mean } from "../../engine/stats/estimate.ts";
import { toJmh } from "../../reports/documents/exports/to_jmh.ts";
import { formatQuantity } from "../../reports/render/numbers.ts";
import { saveProbeFiles } from "./run_files.ts";

const PRINTED_LINES = 5;
/** V8 prints part of its trace of deoptimisations to stdout, wherever it is told to put it. */
const V8_TRACE = /for deoptimization, reason|^\[marking dependent|^0x[0-9a-f]+ <|<SharedFunctionInfo/;

export async function saveReport(folder: string, report: Report, { keepJson }: RunCaller): Promise<void> {
  await keepJson(join(folder, "bench.report.json"), report);
  await keepJson(join(folder, "bench.jmh.json"), toJmh(report));
}

function outcomeOf({ failure, score, unit, warnings }: Result): string {
  if (warnings.some(isVoiding)) return "withheld";
  return failure === null ? formatQuantity(score, unit) : failureText(failure);
}

interface BenchOptions {
  folder: string;
  stopOnFailure: boolean;
  accept: string[];
  readResults(run: Run): Result[] | undefined;
}

/** Adds each side's results to the report. */
export async function benchSides(
  sides: Side[],
  report: Report,
  { folder, stopOnFailure, accept, readResults }: BenchOptions,
  caller: RunCaller,
): Promise<void> {
  const { signal, progress, startBar, endStep } = caller;
  startBar(sides.length, mean(sides.map(plannedMs)));
  for (const [at, side] of sides.entries()) {
    if (stopOnFailure && report.results.some(({ failure }) => failure !== null)) return;
    progress(`[${at + 1}/${sides.length}] ${labelOf(identityOf(side))}`);
    const [run] = await measure([side], plannedSchedule, signal);
    if (run.forks.length > 0 || run.failure !== null) {
      const results = readResults(run) ?? [resultOf(run)];
      for (const result of results) result.warnings = accepting(await warningsOf(run, result, signal), accept);
      report.results.push(...results);
      const printed = run.forks[0]?.output.split("\n").filter((line) => line !== "" && !V8_TRACE.test(line)) ?? [];
      for (const line of printed.slice(-PRINTED_LINES)) progress(`    | ${line.slice(0, 200)}`);
      progress(`    ${results.length > 1 ? formatCount(results.length, "result") : outcomeOf(results[0])}`);
      await saveReport(folder, report, caller);
      await saveProbeFiles(folder, String(at + 1).padStart(2, "0"), run, caller);
    }
    endStep();
    if (signal.aborted) {
      report.warnings.push(doubt("interrupted", `at benchmark ${at + 1} of ${sides.length}`));
      return;
    }
  }
}
