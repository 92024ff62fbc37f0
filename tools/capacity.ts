#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { capacityDocument } from "../reports/documents/capacity_document.ts";
import { endBar, progress, startBar } from "./cli/progress.ts";
import { createRunFolder, endRun, keepJson, keepText, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool } from "./cli/tool.ts";
import { capacityFlags, searchOf } from "./flags/capacity_flags.ts";
import { findCapacity } from "./load/find_capacity.ts";
import { outcomeOfCapacity } from "./load/outcomes.ts";
import { Serving } from "./load/serving.ts";

/** Exits with 1 when the target failed, sustained no rate, or meets the need with no value. */
export default defineTool(import.meta, {
  description: "Find the highest load that a pipeline sustains",
  examples: [
    "weir capacity pipeline.ts --from orders.csv --p99 50ms",
    'weir capacity --serve "npm start" --from access.log',
    "weir capacity worker.ts -p workers=1,2,4,8 --need 3000",
  ],
  measures: true,
  args: capacityFlags,
  async run(args, signal) {
    const search = await searchOf(args);
    const serving = new Serving(signal, progress);
    const folder = await createRunFolder("capacity", args.output);
    const capacity = await findCapacity(search, {
      folder,
      signal,
      accepted: args.accept,
      progress,
      keepJson,
      keepText,
      runTrial(request, label) {
        startBar(1, request.warmupMs + (request.plan.durationMs ?? 0), label);
        return serving.trial(request).finally(endBar);
      },
    }).finally(() => serving.stop());
    await endRun({ folder, kept: SUMMARIES, document: capacityDocument(capacity), data: capacity }, args);
    return outcomeOfCapacity(capacity);
  },
});
