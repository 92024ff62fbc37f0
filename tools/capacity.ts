#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join } from "node:path";
import { InputError } from "../engine/base/errors.ts";
import { parseDurationMs, parsePercent } from "../engine/base/quantity.ts";
import type { Capacity } from "../engine/formats/capacity.ts";
import { emptyReport } from "../engine/harness/result/environment.ts";
import { targetName } from "../engine/targets/request.ts";
import { capacityDocument } from "../reports/documents/capacity_document.ts";
import { option } from "./cli/arguments.ts";
import { loadFlags, paramSetsOf, parseRate, positive, requestOf } from "./cli/load_flags.ts";
import { createRunFolder, endRun, keepJson, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool, Exit, progress } from "./cli/tool.ts";
import { findBracket } from "./load/find_capacity.ts";

/** Exits with 1 when the target failed, or sustained no rate. */
export default defineTool(import.meta, {
  description: "Find the highest load that a pipeline sustains",
  examples: ["weir capacity pipeline.ts --from orders.csv --p99 50ms", "weir capacity job.yaml -p parallelism=1,2"],
  args: {
    ...loadFlags,
    duration: option("The length of a trial", "TIME", positive(parseDurationMs), "2s"),
    warmup: option("Load that each trial offers first and leaves out", "TIME", parseDurationMs, "500ms"),
    precision: option("The bracket's width, in percent", "PERCENT", positive(parsePercent), "5"),
    maxRate: option("Never offer more, to protect a shared system", "N", parseRate),
    confirm: option("Hold the answer for this long in a last trial", "TIME", positive(parseDurationMs)),
    rates: option("Try just these rates", "A,B,C", (list, label) =>
      list.split(",").map((rate) => parseRate(rate, label)),
    ),
  },
  async run(args, signal) {
    const request = requestOf(args, args.warmup, args.duration);
    const { maxRate = Number.POSITIVE_INFINITY, rates } = args;
    if (rates?.some((rate) => rate > maxRate))
      throw new InputError("--rates goes above --max-rate. Lower the one or raise the other.");
    const folder = await createRunFolder("capacity", args.output);
    const { commit, environment } = await emptyReport(".", [], signal);
    const brackets: Capacity["brackets"] = [];
    const capacityOf = (): Capacity => {
      const { params, failure, ...first } = brackets[0];
      return {
        kind: "capacity",
        version: 1,
        target: targetName(request),
        commit,
        environment,
        p99_limit_ms: args.p99,
        ...first,
        brackets,
      };
    };
    for (const params of paramSetsOf(args.p)) {
      if (signal.aborted && brackets.length > 0) break;
      progress(
        `Searching ${targetName(request)} ${Object.entries(params)
          .map((entry) => entry.join("="))
          .join(" ")}`,
      );
      const search = {
        request: { ...request, params },
        rates,
        maxRate,
        precisionPercent: args.precision,
        confirmMs: args.confirm,
      };
      brackets.push(await findBracket({ ...search, folder, prefix: `${brackets.length + 1}-`, signal }));
      await keepJson(join(folder, "capacity.json"), capacityOf());
    }
    const capacity = capacityOf();
    await endRun({ folder, kept: SUMMARIES, document: capacityDocument(capacity), data: capacity }, args);
    return brackets.some(
      (one) => one.failure !== null || (one.sustainable_rows_per_second === null && !one.driver_limited),
    )
      ? Exit.Failed
      : Exit.Ok;
  },
});
