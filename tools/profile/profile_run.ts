// Profiles one benchmark, in one fork for each combination of its parameters.

import { join, resolve } from "node:path";
import type { Caller, RunCaller } from "../../engine/base/caller.ts";
import { InputError } from "../../engine/base/errors.ts";
import type { Diagnostic, ProfileMode } from "../../engine/formats/diagnostic.ts";
import { labelOf, quotedSelectorOf, type Result } from "../../engine/formats/report.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import { pick, type Selection, sidesOf } from "../../engine/harness/define/select.ts";
import { identityOf, plannedMs, planOf, type Side, warmsByEvidence } from "../../engine/harness/define/side.ts";
import { measure } from "../../engine/harness/measure/measure.ts";
import { plannedSchedule } from "../../engine/harness/measure/planned_schedule.ts";
import { emptyReport } from "../../engine/harness/result/environment.ts";
import { resultOf } from "../../engine/harness/result/result.ts";
import { toJmh } from "../../reports/documents/exports/to_jmh.ts";
import { profileDocument } from "../../reports/documents/profile_document.ts";
import { toTerminal } from "../../reports/render/terminal.ts";
import { catalogueOf } from "../bench/catalogue.ts";
import { saveProfile } from "./profile_files.ts";

/** V8 books an inlined function's time and allocations to its caller. Only those too small to take time stay inlined. */
export function profiled(side: Side, mode: ProfileMode, intervalUs?: number): Side {
  const module = new URL("../../engine/harness/profile/profiler_stacks.ts", import.meta.url);
  const nodeArgs = [
    ...side.nodeArgs,
    mode === "gc" ? "--no-turbo-inlining" : "--max-inlined-bytecode-size=27",
    "--no-maglev-inlining",
  ];
  return {
    ...side,
    nodeArgs,
    profiler: { module, options: { by: mode === "gc" ? "allocation" : "time", intervalUs }, name: mode },
  };
}

export async function sidesToProfile(files: string[], given: Selection, caller: Caller): Promise<Side[]> {
  if ((given.plan?.forks ?? 1) > 1) caller.progress("A profile always uses one fork, so -f is ignored.");
  const selection = { ...given, plan: { ...given.plan, forks: 1 } };
  const picked = pick(await catalogueOf(".", files, selection, caller), selection);
  if (picked.length === 1) return sidesOf(picked, selection);
  const choices = picked.map(({ name }) => `  ${name}: --benchmark ${quotedSelectorOf(name)}`);
  throw new InputError(
    [`A profile is of one benchmark, and ${picked.length} match. Choose one:`, ...choices].join("\n"),
  );
}

export function settingsOf(side: Side): string {
  const { warmupIterations, warmupTimeMs, iterations, iterationTimeMs } = planOf(side);
  const untilSteady = warmsByEvidence(side) ? ", or more until steady," : "";
  return `1 fork; ${warmupIterations} × ${warmupTimeMs} ms of warm-up${untilSteady} and ${iterations} × ${iterationTimeMs} ms measured; node ${side.nodeArgs.join(" ")}.`;
}

export async function profileSides(
  sides: Side[],
  mode: ProfileMode,
  folder: string,
  { signal, progress, startBar, endStep, keepJson, keepText }: RunCaller,
): Promise<Diagnostic> {
  const report = await emptyReport(".", sides[0].nodeArgs, signal);
  const diagnostic: Diagnostic = { ...report, kind: "diagnostic", mode, settings: settingsOf(sides[0]), profiles: [] };
  const log = [diagnostic.settings];
  startBar(sides.length, plannedMs(sides[0]), `the ${mode} profile`);
  for (const [at, side] of sides.entries()) {
    const identity = identityOf(side);
    progress(`[${at + 1}/${sides.length}] ${mode}: ${labelOf(identity)}`);
    const [run] = await measure([profiled(side, mode)], withoutEvidence, signal);
    if (signal.aborted) break;
    endStep();
    const result = resultOf(run);
    diagnostic.results.push(result);
    log.push(
      labelOf(identity),
      ...(result.forks[0] ?? []).map((score, index) => `Iteration ${index + 1}: ${score} ${result.unit}`),
    );
    log.push(run.failure ? `Failed at ${run.failure.location}: ${run.failure.cause}` : run.forks[0].output);
    if (!run.failure)
      diagnostic.profiles.push(
        await saveProfile(
          folder,
          sides.length > 1 ? `${at + 1}-` : "",
          identity,
          run.forks[0].profile as Samples,
          mode,
          keepText,
        ),
      );
    await keepJson(join(folder, "profile.json"), diagnostic);
    await keepJson(join(folder, "profile.jmh.json"), toJmh({ ...diagnostic, kind: "report" }));
    await keepText(join(folder, "harness.log"), `${log.join("\n")}\n`);
    await keepText(join(folder, "summary.txt"), toTerminal(profileDocument(diagnostic)));
  }
  return diagnostic;
}

/** Gathering evidence would show in the profile. */
const withoutEvidence: typeof plannedSchedule = (runs, playing) => {
  const round = plannedSchedule(runs, playing);
  return round && { ...round, evidence: false };
};

/** The runtime's own events over the whole fork, since it compiles during the warm-up. */
export async function captureTraces(
  sides: Side[],
  folder: string,
  { signal, progress }: Caller,
): Promise<{ file: string; result: Result }[]> {
  const captures = [];
  for (const [at, side] of sides.entries()) {
    const file = `trace-${at + 1}.json`;
    progress(`[${at + 1}/${sides.length}] trace: ${labelOf(identityOf(side))}`);
    const flags = [
      "--trace-event-categories=v8,disabled-by-default-v8.compile",
      `--trace-event-file-pattern=${resolve(folder, file)}`,
    ];
    const [run] = await measure([{ ...side, nodeArgs: [...side.nodeArgs, ...flags] }], withoutEvidence, signal);
    if (!signal.aborted) captures.push({ file, result: { ...resultOf(run), profiled: "trace" } });
  }
  return captures;
}
