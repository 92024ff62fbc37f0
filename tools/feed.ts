#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { accepting } from "../engine/base/doubt.ts";
import { InputError } from "../engine/base/errors.ts";
import { oneOf, parseDurationMs, positive } from "../engine/base/quantity.ts";
import { isAddress } from "../engine/base/url.ts";
import type { Samples } from "../engine/formats/samples.ts";
import { durationMsOf } from "../engine/load/timetable.ts";
import { TIME_UNITS } from "../engine/tables/time_parser.ts";
import { hostedTrial } from "../engine/targets/hosted_trial.ts";
import { targetName } from "../engine/targets/request.ts";
import { profileBlocks } from "../reports/documents/profile_document.ts";
import { sampleDocument } from "../reports/documents/sample_document.ts";
import { section } from "../reports/render/document.ts";
import { option, text } from "./cli/arguments.ts";
import { progress, startBar } from "./cli/progress.ts";
import { createRunFolder, endRun, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool } from "./cli/tool.ts";
import { parseLoad } from "./flags/feed_flags.ts";
import { loadFlags, paramsOf, parseRate, requestOf } from "./flags/load_flags.ts";
import { saveTrial } from "./load/save_trial.ts";
import { saveProfile } from "./profile/profile_files.ts";

/** Exits with 1 when the target failed, lost rows or did not keep up. */
export default defineTool(import.meta, {
  description: "Offer one load to a pipeline, and account for every row",
  examples: [
    "weir feed pipeline.ts --rate 20k --duration 5s",
    "weir feed http://127.0.0.1:8080/orders --rate 100:5s,500:3s,100:20s --arrivals poisson",
    'weir feed --exec "python3 -u enrich.py" --from orders.csv --time-field created --speed 60',
  ],
  measures: true,
  args: {
    ...loadFlags,
    rate: option("Rows a second, a ramp such as 1k..50k, or steps such as 100:5s,500:3s", "N", parseLoad),
    duration: option(
      "How long to measure (default 5s; with --time-field, the whole file)",
      "TIME",
      positive(parseDurationMs),
    ),
    warmup: option("Load that is offered first and left out", "TIME", parseDurationMs, "1s"),
    timeField: option("Replay at the times in this field, or in DATE,TIME", "NAME", text),
    timeUnit: option(
      "What a number in that field counts, if not what its size suggests",
      "s|ms|us|ns|days",
      oneOf(...TIME_UNITS),
    ),
    speed: option(
      "With --time-field, so many times faster than it happened",
      "N",
      (value, label) => parseRate(value.replace(/x$/i, ""), label),
      "1",
    ),
    profile: option("Profile a module or a job under the load", "cpu", oneOf("cpu")),
  },
  async run(args, signal) {
    const { rates, steps } = args.rate ?? {};
    if (steps && args.duration !== undefined)
      throw new InputError("The steps of --rate have their own times. Leave out --duration.");
    if (args.timeField !== undefined && args.arrivals === "poisson")
      throw new InputError("--time-field sets the gaps between rows itself. Leave out --arrivals.");
    const durationMs = steps ? durationMsOf(steps) : (args.duration ?? (args.timeField ? null : 5000));
    const request = { ...requestOf(args, args.warmup, durationMs), rates };
    request.plan.steps = steps;
    const params = paramsOf(args.p);
    if ((args.rate === undefined) === (args.timeField === undefined))
      throw new InputError("Give either --rate N, or --from FILE with --time-field NAME.");
    if (args.timeField !== undefined && request.from === undefined)
      throw new InputError("--time-field needs the file to replay. Name it with --from.");
    if (args.profile && (args.target === undefined || isAddress(args.target)))
      throw new InputError("--profile sees only a module or a job file. Export the program's pipeline from a module.");
    if (request.from && args.timeField)
      request.from.timing = {
        fields: args.timeField.split(",").map((name) => name.trim()),
        speed: args.speed,
        dateOrder: args.dateOrder,
        unit: args.timeUnit,
      };

    const folder = await createRunFolder("feed", args.output);
    const name = targetName(request);
    progress(`Feeding ${name}`);
    if (durationMs !== null) startBar(1, args.warmup + durationMs);
    const outcome = await hostedTrial({ ...request, params }, signal, { profile: args.profile !== undefined });
    const { sample } = outcome;
    sample.warnings &&= accepting(sample.warnings, args.accept);
    await saveTrial(folder, outcome);
    const document = sampleDocument(name, sample, rates !== undefined && rates[0] === rates[1]);
    if (outcome.profile) {
      const profile = await saveProfile(
        folder,
        "",
        { benchmark: "target", params: {} },
        outcome.profile as Samples,
        "cpu",
      );
      document.blocks.push(...section("CPU profile", profileBlocks(profile, "cpu")));
    }
    if (sample.failure) progress(`The target failed: ${sample.failure}`);
    await endRun({ folder, kept: SUMMARIES, document, data: sample }, args);
    const fellBehind = sample.keeps_up === false && !sample.driver_limited;
    return { failed: Boolean(sample.failure) || fellBehind, doubts: sample.warnings };
  },
});
