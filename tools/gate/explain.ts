// Why a candidate is slower: more pairs like those that were judged, with a profiler in each fork.

import { relative, resolve } from "node:path";
import type { Caller } from "../../engine/base/caller.ts";
import { isInside } from "../../engine/base/paths.ts";
import type { Comparison, ComparisonRow, Explanation } from "../../engine/formats/comparison.ts";
import { keyOf, labelOf } from "../../engine/formats/report.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import type { Pairing } from "../../engine/gate/pairing.ts";
import { identityOf, type Side } from "../../engine/harness/define/side.ts";
import { measure } from "../../engine/harness/measure/measure.ts";
import type { ForkRun } from "../../engine/harness/measure/run.ts";
import { withSources } from "../../engine/harness/profile/profile_sources.ts";
import { gainsBetween, type Profile } from "../../reports/profile/gains.ts";
import { type Place, stacksOf } from "../../reports/profile/stacks.ts";
import { profiled } from "../profile/profile_run.ts";
import { type SourceChange, sourceChange } from "./changed_source.ts";
import type { Revision } from "./sides/revision.ts";

const PAIRS = 6;
const FORK_MS = 800;
const SAMPLE_INTERVAL_US = 1000;

type Mode = "cpu" | "wall";

/**
 * The row that the profile explains, as each side's time for an operation.
 * On one thread, a new wait is a cause too. With several, waiting is mostly for each other.
 */
function measuredOf(rows: ComparisonRow[], side: Side, hasWorkers: boolean): { mode: Mode; ns: number[] } {
  const score = rows.find(({ metric }) => metric === "score");
  const cpu = rows.find(({ metric }) => metric === "cpu_time" || metric === "cpu_time_per_row");
  const scoresOf = (row?: ComparisonRow): number[] => [Number(row?.baseline_score), Number(row?.candidate_score)];
  if (cpu && (hasWorkers || score?.verdict !== "worse")) return { mode: "cpu", ns: scoresOf(cpu) };
  return {
    mode: "wall",
    ns: scoresOf(score).map((value) => side.unitNs * (side.mode === "thrpt" ? 1 / value : value)),
  };
}

/** A file outside the side's own tree is named as the candidate names it, so that it has one name on both sides. */
function profileOf({ profile }: ForkRun, mode: Mode, own: Revision, candidate: Revision): Profile {
  const { takes, operations } = withSources(profile as Samples);
  const renamed = (place: Place): Place => {
    const path = resolve(own.folder, place.file ?? ".");
    return isInside(own.root, path) ? place : { ...place, file: relative(candidate.folder, path) };
  };
  const stacks = stacksOf(takes, mode, own.folder).map((stack) => ({ ...stack, frames: stack.frames.map(renamed) }));
  return { stacks, operations };
}

async function explain(
  pairing: Pairing,
  rows: ComparisonRow[],
  copies: Revision[],
  { signal, progress }: Caller,
): Promise<Explanation | undefined> {
  const { side } = pairing.runs[1];
  const hasWorkers = pairing.runs.some(({ forks }) => forks[0].iterations[0].workers > 0);
  const { mode, ns } = measuredOf(rows, side, hasWorkers);
  // It can be worse in bytes or in latency alone, which no profile by time explains.
  if (!(ns[1] > ns[0])) return undefined;
  progress(`Profiling both sides of ${labelOf(identityOf(side))}`);
  const sides = pairing.runs.map((run) => profiled(run.side, mode, hasWorkers ? undefined : SAMPLE_INTERVAL_US));
  const schedule = pairing.schedule.repeatedWith(sides, FORK_MS);
  const runs = await measure(
    sides,
    (runs, playing) => (runs[0].forks.length + playing.length < PAIRS ? schedule.next(runs, playing) : undefined),
    signal,
  );
  const failure = runs.find((run) => run.failure)?.failure;
  if (failure) progress(`Cannot profile it: ${failure.cause}`);
  if (failure || signal.aborted) return undefined;

  const [before, after] = copies;
  const pairs = runs[0].forks.map((_, pair) =>
    runs.map(({ forks }, at) => profileOf(forks[pair], mode, copies[at], after)),
  );
  const changes = new Map<string, SourceChange>();
  async function changeOf(place: Place): Promise<SourceChange> {
    const path = resolve(after.folder, place.file ?? "(none)");
    const twin = isInside(after.root, path) ? resolve(before.folder, relative(after.folder, path)) : path;
    const key = `${place.file}:${place.line}`;
    const change = changes.get(key) ?? (await sourceChange(twin, path, place.line ?? 0));
    changes.set(key, change);
    return change;
  }
  async function firstChanged(places: Place[]): Promise<Place | undefined> {
    for (const place of places) if ((await changeOf(place)).source_changed) return place;
    return undefined;
  }
  const functions: Explanation["functions"] = [];
  for (const { callers, ...gain } of gainsBetween(pairs, ns)) {
    functions.push({ ...gain, ...(await changeOf(gain)), changed_caller: await firstChanged(callers) });
  }
  return { ...identityOf(side), mode: side.mode, baseline_ns: ns[0], candidate_ns: ns[1], functions };
}

export async function explainRegressions(
  { results }: Comparison,
  pairings: Pairing[],
  copies: Revision[],
  caller: Caller,
): Promise<Explanation[]> {
  const explanations: Explanation[] = [];
  for (const pairing of pairings) {
    const { side } = pairing.runs[1];
    const rows = results.filter((row) => keyOf(row) === keyOf({ ...identityOf(side), mode: side.mode }));
    if (caller.signal.aborted || !rows.some(({ verdict }) => verdict === "worse")) continue;
    if (side.command) continue;
    const explanation = await explain(pairing, rows, copies, caller);
    if (explanation) explanations.push(explanation);
  }
  return explanations;
}
