// Which benchmarks of a comparison need not be timed, and what is said of the changed code.
import type { Caller } from "../../engine/base/caller.ts";
import { formatCount } from "../../engine/base/count.ts";
import type { Comparison } from "../../engine/formats/comparison.ts";
import { labelOf } from "../../engine/formats/report.ts";
import { WHY_TIMED } from "../../engine/gate/reach/gaps.ts";
import { type Reach, reachOf } from "../../engine/gate/reach/reach.ts";
import { identityOf, type Side } from "../../engine/harness/define/side.ts";
import { changeBetween, changedFunctions } from "./changed_code.ts";
import { filesOf, isBorrowed, type Loads } from "./loaded_code.ts";
import { oldBuildAmong } from "./sides/build.ts";
import type { Prepared } from "./sides/prepare.ts";
import type { Revision } from "./sides/revision.ts";

const PROGRESS_EVERY_MS = 10_000;

export interface Affected {
  /** What each benchmark that the change cannot reach has loaded, by the candidate's side. */
  unaffected: Map<Side, Loads>;
  listing: Pick<Comparison, "changed_functions" | "timed_in_doubt">;
}

/** Undefined where there is nothing to look at, or the look was interrupted. */
export async function findAffected(
  twins: Side[][],
  prepared: Prepared,
  original: Revision,
  caller: Caller,
): Promise<Affected | undefined> {
  const { copies, builder } = prepared;
  const { progress, signal } = caller;
  if (twins.every(([{ command }]) => command !== undefined)) return undefined;
  progress(`Finding which of ${formatCount(twins.length, "benchmark")} the change can reach`);
  const files = new Set(twins.flat().map(({ file }) => file)).size;
  let seen = 0;
  const timer = setInterval(
    () => progress(`    ${Math.min(99, Math.floor((100 * seen) / files))}%`),
    PROGRESS_EVERY_MS,
  );
  const change = await changeBetween(copies);
  const reaches = await reachOf(twins, change, { signal, onFile: () => seen++ })
    .catch((thrown) => (signal.aborted ? undefined : Promise.reject(thrown)))
    .finally(() => clearInterval(timer));
  if (reaches === undefined) return undefined;

  const old = oldBuildAmong(copies[1], filesOf(reaches, 1));
  if (old !== undefined && (await builder.provide([{ by: "A benchmark", path: old }])))
    return findAffected(twins, prepared, original, caller);

  // A baseline that loads the candidate's files is refused when it is timed.
  const hasBorrowed = filesOf(reaches, 0).some((file) => isBorrowed(file, copies[0], original));
  const labelled = reaches.map((reach, at): [string, Reach] => [labelOf(identityOf(twins[at][1])), reach]);
  const unaffected = new Map<Side, Loads>();
  const timed_in_doubt = [];
  for (const [at, [benchmark, { isReached, files, doubt = hasBorrowed ? "look" : undefined }]] of labelled.entries()) {
    const [, side] = twins[at];
    if (isReached) continue;
    if (doubt === undefined) unaffected.set(side, { name: side.name, files, isWhole: true });
    else timed_in_doubt.push({ benchmark, reason: WHY_TIMED[doubt] });
  }
  return {
    unaffected,
    listing: { changed_functions: changedFunctions(change, copies, labelled), timed_in_doubt },
  };
}
