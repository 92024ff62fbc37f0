#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { accepting } from "../engine/base/doubt.ts";
import type { Samples } from "../engine/formats/samples.ts";
import { doubtsOfMix, surveyOf } from "../engine/load/feeds/recorded/survey.ts";
import { targetName } from "../engine/targets/request.ts";
import { profileBlocks } from "../reports/documents/profile_document.ts";
import { sampleDocument } from "../reports/documents/sample_document.ts";
import { section } from "../reports/render/document.ts";
import { progress, startBar } from "./cli/progress.ts";
import { createRunFolder, endRun, keepJson, keepText, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool } from "./cli/tool.ts";
import { feedFlags, feedRequestOf } from "./flags/feed_flags.ts";
import { outcomeOfFeed } from "./load/outcomes.ts";
import { saveTrial } from "./load/search_trial.ts";
import { Serving } from "./load/serving.ts";
import { saveProfile } from "./profile/profile_files.ts";

const SURVEYED_ROWS = 500_000;

/** Exits with 1 when the target failed, lost rows or did not keep up. */
export default defineTool(import.meta, {
  description: "Offer one load to a pipeline, and account for every row",
  examples: [
    "weir feed pipeline.ts --rate 20k --duration 5s",
    "weir feed http://127.0.0.1:8080/orders --rate 100:5s,500:3s,100:20s --arrivals poisson",
    'weir feed --exec "python3 -u enrich.py" --from orders.csv --time-field created --speed 60',
  ],
  measures: true,
  args: feedFlags,
  async run(args, signal) {
    const request = await feedRequestOf(args);
    const { rates, plan } = request;
    const folder = await createRunFolder("feed", args.output);
    const name = targetName(request);
    progress(`Feeding ${name}`);
    if (plan.durationMs !== null)
      startBar(1, (plan.start ? plan.start.atMs - Date.now() : args.warmup) + plan.durationMs);
    const serving = new Serving(signal, progress);
    const outcome = await serving.trial(request, { profile: args.profile !== undefined }).finally(() => serving.stop());
    const { sample } = outcome;
    const { path = "", options } = request.from ?? {};
    if (options?.recording && sample.keeps_up && request.shard === undefined) {
      const survey = await surveyOf(path, options.recording, request.routes ?? [], signal, SURVEYED_ROWS);
      sample.warnings = [...(sample.warnings ?? []), ...doubtsOfMix(survey, sample.routes)];
    }
    sample.warnings &&= accepting(sample.warnings, args.accept);
    await saveTrial(folder, outcome, { keepJson, keepText });
    const document = sampleDocument(name, sample, rates !== undefined && rates[0] === rates[1]);
    if (outcome.profile) {
      const profile = await saveProfile(
        folder,
        "",
        { benchmark: "target", params: {} },
        outcome.profile as Samples,
        "cpu",
        keepText,
      );
      document.blocks.push(...section("CPU profile", profileBlocks(profile, "cpu")));
    }
    if (sample.failure) progress(`The target failed: ${sample.failure}`);
    await endRun({ folder, kept: SUMMARIES, document, data: sample }, args);
    return outcomeOfFeed(sample);
  },
});
