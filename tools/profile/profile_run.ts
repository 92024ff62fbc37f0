// Profiles one benchmark, in one fork for each combination of its parameters.
import { join, resolve } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import type { Diagnostic, ProfileMode } from "../../engine/formats/diagnostic.ts";
import { labelOf, quotedSelectorOf, type Result } from "../../engine/formats/report.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import { pick, sidesOf } from "../../engine/harness/define/select.ts";
import { identityOf, plannedMs, planOf, type Side, warmsByEvidence } from "../../engine/harness/define/side.ts";
import { measure } from "../../engine/harness/measure/measure.ts";
import { plannedSchedule } from "../../engine/harness/measure/planned_schedule.ts";
import { emptyReport } from "../../engine/harness/result/environment.ts";
import { resultOf } from "../../engine/harness/result/result.ts";
import { toJmh } from "../../reports/documents/exports/to_jmh.ts";
import { profileDocument } from "../../reports/documents/profile_document.ts";
import { toTerminal } from "../../reports/render/terminal.ts";
import { catalogueOf, namedFiles } from "../bench/catalogue.ts";
import { option, type Parsed, parseArguments, regex, rest, toggle } from "../cli/arguments.ts";
import { endStep, progress, startBar } from "../cli/progress.ts";
import { keepJson, keepText, outputFolder } from "../cli/run_folder.ts";
import { fileFlag, harnessFlags, selectionOf } from "../flags/harness_flags.ts";
import { saveProfile } from "./profile_files.ts";

export const profileFlags = {
  benchmark: option("The one benchmark to profile", "REGEX", regex),
  file: fileFlag,
  builtin: toggle("Choose among Weir's own benchmarks"),
  output: outputFolder,
  harness: rest("Flags of bench, such as -wi 1 -i 1 -w 1s -r 1s -p fields=8. One fork is always used."),
};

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

export async function sidesToProfile(args: Parsed<typeof profileFlags>, signal: AbortSignal): Promise<Side[]> {
  const given = selectionOf(parseArguments(harnessFlags, args.harness));
  if ((given.plan?.forks ?? 1) > 1) progress("A profile always uses one fork, so -f is ignored.");
  const selection = { ...given, include: args.benchmark && [args.benchmark], plan: { ...given.plan, forks: 1 } };
  const picked = pick(await catalogueOf(".", await namedFiles(args), selection, signal), selection);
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
  signal: AbortSignal,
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
  signal: AbortSignal,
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
