import { relative } from "node:path";
import { doubt } from "../../engine/base/doubt.ts";
import type { Result } from "../../engine/formats/report.ts";
import type { Pairing } from "../../engine/gate/pairing.ts";
import { emptyBody } from "../../engine/harness/result/warnings.ts";
import { addressDoubts, isBorrowed } from "./loaded_code.ts";
import { isMade, type Need, oldBuildAmong } from "./sides/build.ts";
import { needOf, type Prepared } from "./sides/prepare.ts";
import type { Copy, Revision } from "./sides/revision.ts";
import type { Twins } from "./sides/twins.ts";

/** What its first pair showed that a build must make. A command does not say what it lacks. */
export function needsOf({ runs }: Pairing, copies: Copy[]): Need[] {
  if (runs.every(({ side, failure }) => side.command && failure))
    return [{ by: relative(copies[1].root, copies[1].folder) }];
  return runs.flatMap(({ side, forks, failure }, at) => {
    const old = forks.length > 0 ? oldBuildAmong(copies[at], forks[0].loadedFiles) : undefined;
    if (old !== undefined) return [{ by: relative(copies[at].root, side.file), path: old }];
    return failure ? needOf(copies[at], side.file, failure) : [];
  });
}

/** Each side's results, with the doubts that only a comparison can have. */
export async function resultsOf(
  pairing: Pairing,
  prepared: Prepared,
  suite: Twins,
  original: Revision,
): Promise<Result[][]> {
  const { resultsBySide, runs, schedule } = pairing;
  const { copies } = prepared;
  const [before, after] = runs;
  if (before.failure && !after.failure && !after.side.command && (await suite.former.lacks(after.side)))
    return [[], resultsBySide[1]];
  const borrowed = before.forks
    .flatMap(({ loadedFiles }) => loadedFiles)
    .find((file) => isBorrowed(file, copies[0], original));
  if (borrowed !== undefined) {
    const cause = `it loaded the candidate's ${borrowed}. Import it by a relative path or its package's name`;
    return [[{ ...resultsBySide[0][0], failure: { cause, location: null } }], resultsBySide[1]];
  }
  const shared = after.side.command
    ? prepared.doubtsOfCommands
    : addressDoubts(runs, copies, suite.loan, schedule.oneAtATime || after.side.background);
  const results: Result[][] = [];
  for (const [at, run] of runs.entries()) {
    const [need] = run.failure ? needOf(copies[at], run.side.file, run.failure) : [];
    const unbuilt = need?.path !== undefined && isMade(copies[at], need.path) ? [doubt("not_built", need.path)] : [];
    const empty = run.forks.length > 0 ? await emptyBody(run) : undefined;
    const doubts = [...shared, ...unbuilt, ...(empty ? [empty] : [])];
    results.push(resultsBySide[at].map((result) => ({ ...result, warnings: [...result.warnings, ...doubts] })));
  }
  return results;
}
