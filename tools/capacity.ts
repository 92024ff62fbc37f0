#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join } from "node:path";
import { accepting } from "../engine/base/doubt.ts";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs, parsePercent, positive } from "../engine/base/quantity.ts";
import type { Bracket, Capacity } from "../engine/formats/capacity.ts";
import { emptyReport } from "../engine/harness/result/environment.ts";
import { scalingOf } from "../engine/load/search/sizing.ts";
import { targetName } from "../engine/targets/request.ts";
import { capacityDocument } from "../reports/documents/capacity_document.ts";
import { option, toggle } from "./cli/arguments.ts";
import { progress } from "./cli/progress.ts";
import { createRunFolder, endRun, keepJson, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool } from "./cli/tool.ts";
import { loadFlags, paramSetsOf, parseRate, requestOf } from "./flags/load_flags.ts";
import { checkExplainable, explainLimit } from "./load/explain_limit.ts";
import { findBracket } from "./load/find_bracket.ts";
import { findSize } from "./load/find_size.ts";

/** By default, a long trial lasts as long as this many short ones. */
const LONG_TRIAL = 5;

/** The one parameter that has several values, if they are counts. */
function countedParameter(lists: [string, string[]][]): string | undefined {
  const varied = lists.filter(([, values]) => new Set(values).size > 1);
  const counts = varied.length === 1 && varied[0][1].every((value) => /^[1-9]\d*$/.test(value));
  return counts ? varied[0][0] : undefined;
}

const isUnanswered = (one: Bracket): boolean =>
  one.failure !== null || (one.sustainable_rows_per_second === null && !one.driver_limited);

/** Exits with 1 when the target failed, sustained no rate, or meets the need with no value. */
export default defineTool(import.meta, {
  description: "Find the highest load that a pipeline sustains",
  examples: [
    "weir capacity pipeline.ts --from orders.csv --p99 50ms",
    "weir capacity http://127.0.0.1:8080/orders --from orders.csv",
    "weir capacity worker.ts -p workers=1,2,4,8 --need 3000",
  ],
  measures: true,
  args: {
    ...loadFlags,
    duration: option("The length of a trial", "TIME", positive(parseDurationMs), "2s"),
    warmup: option("Load that each trial offers first and leaves out", "TIME", parseDurationMs, "500ms"),
    precision: option("The bracket's width, in percent", "PERCENT", positive(parsePercent), "5"),
    maxRate: option("Never offer more, to protect a shared system", "N", parseRate),
    confirm: option(
      "Hold the answer this long in a last trial, or 0 for none (default 5 × --duration)",
      "TIME",
      parseDurationMs,
    ),
    rates: option("Try just these rates", "A,B,C", (list, label) =>
      list.split(",").map((rate) => parseRate(rate, label)),
    ),
    need: option("Find the least value of the -p parameter that sustains this rate", "N", parseRate),
    explain: toggle("End with a diagnosis of a module or a job file, at the lowest rate that failed"),
  },
  async run(args, signal) {
    const request = requestOf(args, args.warmup, args.duration);
    const { maxRate = Number.POSITIVE_INFINITY, confirm = LONG_TRIAL * args.duration, rates, need } = args;
    const parameter = countedParameter(args.p);
    if (rates?.some((rate) => rate > maxRate))
      throw new InputError("--rates goes above --max-rate. Lower the one or raise the other.");
    if (need !== undefined && need > maxRate)
      throw new InputError("--need is above --max-rate. Lower the one or raise the other.");
    if (need !== undefined && parameter === undefined)
      throw new InputError(
        "--need sizes one parameter. Give exactly one -p several whole numbers, such as -p workers=1,2,4.",
      );
    if (args.explain) checkExplainable(request);

    const folder = await createRunFolder("capacity", args.output);
    const { commit, environment } = await emptyReport(".", [], signal);
    const target = targetName(request);
    const brackets: Bracket[] = [];
    function capacityOf(): Capacity {
      const { params, failure, ...first } = brackets[0];
      const scaling = parameter === undefined || rates ? {} : { scaling: scalingOf(brackets, parameter) };
      return {
        kind: "capacity",
        version: 1,
        target,
        commit,
        environment,
        p99_limit_ms: args.p99,
        ...first,
        brackets,
        ...scaling,
      };
    }

    const paramSets = paramSetsOf(args.p);
    const runs = paramSets.map((params) => ({
      request: { ...request, params },
      confirmMs: confirm || args.duration,
      folder,
      signal,
    }));
    for (const run of runs) {
      if (signal.aborted && brackets.length > 0) break;
      const settings = Object.entries(run.request.params).map((entry) => entry.join("="));
      progress(`Searching ${[target, ...settings].join(" ")}`);
      const search = { rates, maxRate, precisionPercent: args.precision, confirm: confirm > 0 };
      const bracket = await findBracket(run, search, `${brackets.length + 1}-`);
      bracket.warnings &&= accepting(bracket.warnings, args.accept);
      brackets.push(bracket);
      await keepJson(join(folder, "capacity.json"), capacityOf());
      if (!args.explain || signal.aborted) continue;
      const failedRate = bracket.unsustainable_rows_per_second;
      if (failedRate === null) progress("No rate failed, so there is nothing to explain.");
      else bracket.diagnosis = await explainLimit(run, failedRate, `explain-${brackets.length}`);
      await keepJson(join(folder, "capacity.json"), capacityOf());
    }
    const capacity = capacityOf();
    if (need !== undefined && parameter !== undefined) {
      capacity.sizing = await findSize(runs[0], parameter, need, brackets);
      await keepJson(join(folder, "capacity.json"), capacity);
    }
    await endRun({ folder, kept: SUMMARIES, document: capacityDocument(capacity), data: capacity }, args);
    const failed = brackets.some(isUnanswered) || capacity.sizing?.value === null;
    return { failed, doubts: brackets.flatMap(({ warnings = [] }) => warnings) };
  },
});
