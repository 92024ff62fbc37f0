#!/bin/sh
//usr/bin/true; exec "${0%/*}/../bin/weir.js" "$0" "$@"

import { join } from "node:path";
import { InputError, messageOf } from "../engine/base/errors.ts";
import { oneOf } from "../engine/base/quantity.ts";
import { PROFILE_MODES, type ProfileMode } from "../engine/formats/diagnostic.ts";
import { labelOf, type Result } from "../engine/formats/report.ts";
import type { Side } from "../engine/harness/define/side.ts";
import { profileBlocks } from "../reports/documents/profile_document.ts";
import { type Block, table } from "../reports/render/document.ts";
import { formatQuantity } from "../reports/render/numbers.ts";
import { namedFiles } from "./bench/catalogue.ts";
import { positional, toggle } from "./cli/arguments.ts";
import { callerOf, createRunFolder, endRun, SUMMARIES } from "./cli/run_folder.ts";
import { defineTool } from "./cli/tool.ts";
import { profileFlags, profileSelectionOf } from "./flags/harness_flags.ts";
import { captureTraces, profileSides, settingsOf, sidesToProfile } from "./profile/profile_run.ts";

type Step = ProfileMode | "trace";

function stepsOf(action: string, what: string): Step[] {
  if (oneOf("profile", "capture")(action, "ACTION") === "profile") {
    const mode = oneOf(...PROFILE_MODES, "all")(what, "profile");
    return mode === "all" ? [...PROFILE_MODES] : [mode];
  }
  if (what === "jfr")
    throw new InputError("A flight recording is Java's. Node's counterpart is: weir profile_benchmarks capture trace");
  return [oneOf("trace")(what, "capture")];
}

async function runStep(
  step: Step,
  sides: Side[],
  folder: string,
  signal: AbortSignal,
): Promise<{ results: Result[]; blocks: Block[] }> {
  await createRunFolder(step, folder);
  if (step === "trace") {
    const captures = await captureTraces(sides, folder, callerOf(signal));
    const blocks = captures.map(
      ({ file, result }): Block => ({ type: "text", text: `${labelOf(result)}: open trace/${file} in Perfetto.` }),
    );
    return { results: captures.map(({ result }) => result), blocks: [{ type: "heading", text: step }, ...blocks] };
  }
  const { results, profiles } = await profileSides(sides, step, folder, callerOf(signal));
  return {
    results,
    blocks: profiles.flatMap((one): Block[] => [
      { type: "heading", text: `${step}: ${labelOf(one)}` },
      ...profileBlocks(one, step),
    ]),
  };
}

/** One mode that fails does not cost the others. */
export default defineTool(import.meta, {
  description: "Run several profile modes and captures of one benchmark, with one summary",
  examples: [
    "weir profile_benchmarks profile all --benchmark 'Json.decode$' --capture",
    "weir profile_benchmarks capture trace --benchmark decode",
  ],
  measures: true,
  args: {
    action: positional("profile or capture"),
    what: positional("For profile: cpu, wall, lock, gc or all. For capture: trace"),
    capture: toggle("Also capture a trace after the profiles"),
    ...profileFlags,
  },
  async run(args, signal) {
    const steps = new Set<Step>([...stepsOf(args.action, args.what), ...(args.capture ? ["trace" as const] : [])]);
    const sides = await sidesToProfile(
      await namedFiles(args.file, args.builtin),
      profileSelectionOf(args),
      callerOf(signal),
    );
    const folder = await createRunFolder("profiles", args.output);
    const rows: string[][] = [];
    const details: Block[] = [];
    let failed = false;
    for (const step of steps) {
      if (signal.aborted) break;
      try {
        const { results, blocks } = await runStep(step, sides, join(folder, step), signal);
        rows.push(
          ...results.map((one) => [
            step,
            labelOf(one),
            one.failure
              ? `failed at ${one.failure.location}: ${one.failure.cause}`
              : `${formatQuantity(one.score, one.unit)} (profiled)`,
          ]),
        );
        details.push(...blocks);
        failed ||= results.some(({ failure }) => failure !== null);
      } catch (thrown) {
        rows.push([step, sides[0].name, `failed: ${messageOf(thrown)}`]);
        failed = true;
      }
    }
    const blocks: Block[] = [
      { type: "text", text: settingsOf(sides[0]) },
      table(["Mode", "Benchmark", "Result"], rows),
      ...details,
    ];
    const document = { title: `Diagnostics of ${sides[0].name}`, blocks };
    await endRun({ folder, kept: { markdown: SUMMARIES.markdown }, document });
    return { failed };
  },
});
