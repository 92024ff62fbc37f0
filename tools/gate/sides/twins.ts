// What the two sides of a comparison run: each of the candidate's benchmarks, and its twin in the baseline.

import { join, relative } from "node:path";
import type { Caller } from "../../../engine/base/caller.ts";
import { about, type Doubt, doubt } from "../../../engine/base/doubt.ts";
import { InputError } from "../../../engine/base/errors.ts";
import { isInside } from "../../../engine/base/paths.ts";
import type { Broken } from "../../../engine/harness/define/discover.ts";
import { isSelected, pick, sidesOf } from "../../../engine/harness/define/select.ts";
import type { Side } from "../../../engine/harness/define/side.ts";
import { forgetBuilt } from "../../../engine/runtime/build/build_graph.ts";
import { doubtsOfSelected } from "../../bench/catalogue.ts";
import { commandSides, serviceSides, usesFiles } from "../../bench/commands.ts";
import { isMade } from "./build.ts";
import { environmentOf, withOwnPaths } from "./environment.ts";
import { Former } from "./former.ts";
import { type Loan, lendBenchmarks } from "./lend.ts";
import { namesWithin, needOf, type Prepared, type Wanted } from "./prepare.ts";
import type { Copy, Revision } from "./revision.ts";

export interface Twins {
  /** The baseline's side, and the candidate's. */
  twins: Side[][];
  /** The candidate's files that cannot be loaded, and should. */
  broken: Broken[];
  removed: Side[];
  former: Former;
  loan: Loan;
  doubts: Doubt[];
}

/** The side as it runs in this copy. Its project's settings are the candidate's, as its file is. */
function sideIn(copy: Copy, side: Side, candidate: Copy): Side {
  const own = (text: string): string => text.replaceAll(candidate.home, copy.home);
  const { command, setting } = side;
  return {
    ...side,
    folder: copy.folder,
    file: join(copy.folder, relative(candidate.folder, side.file)),
    env: environmentOf(copy),
    setting: setting && JSON.parse(own(JSON.stringify(setting))),
    command: command && { ...command, text: withOwnPaths(command.text, copy) },
  };
}

/** A file that the change has broken fails. One that neither side can load, or that lacks its build, is a doubt. */
function sortBroken(
  { copies: [, after], catalogue }: Prepared,
  former: Former,
  isAll: boolean,
): Pick<Twins, "broken" | "doubts"> {
  const sorted: Pick<Twins, "broken" | "doubts"> = { broken: [], doubts: [] };
  for (const one of catalogue.broken) {
    const { file, failure } = one;
    if (!isAll && !former.hasSelectedIn(file)) continue;
    const [need] = needOf(after, file, failure);
    if (need?.path !== undefined && isMade(after, need.path))
      sorted.doubts.push(about(file, doubt("not_built", need.path)));
    else if (former.isBroken(file)) sorted.doubts.push(doubt("not_loaded", file, failure.cause));
    else sorted.broken.push(one);
  }
  return sorted;
}

/** `findRemoved` loads all the baseline's own benchmark files, and not only those that differ. */
export async function twinsOf(
  prepared: Prepared,
  original: Revision,
  { files: named, selection, commands }: Wanted,
  findRemoved: boolean,
  caller: Caller,
): Promise<Twins> {
  const { copies, catalogue } = prepared;
  const [before, after] = copies;
  const former = new Former(before, selection, caller);
  if (usesFiles(commands, named)) await former.read(after, namesWithin(original, named), catalogue.broken, findRemoved);
  const hasSelected = catalogue.declared.some((one) => isSelected(one, selection));
  // Where nothing else is selected, it may lie in any file that is broken.
  const { broken, doubts } = sortBroken(prepared, former, !selection.include?.length || !hasSelected);
  const sides = hasSelected ? sidesOf(pick(catalogue, selection), selection) : [];
  const outside = sides.find(({ file }) => !isInside(after.root, file));
  if (outside)
    throw new InputError(
      `Cannot compare with ${outside.file}: it lies outside the candidate, so both sides would load the same code. Move it into the project.`,
    );

  const pathOf = (file: string): string => relative(after.folder, file);
  const files = new Set(sides.flatMap(({ file, setting }) => [file, ...(setting?.vite?.setupFiles ?? [])]));
  const loan = await lendBenchmarks(
    after.folder,
    before.folder,
    [...files].filter((file) => isInside(after.root, file)).map(pathOf),
  );
  if (former.changed.length > 0 || catalogue.broken.length > 0 || findRemoved) forgetBuilt(before.root);
  const twins = [
    ...sides,
    ...[commandSides, serviceSides].flatMap((sidesIn) => sidesIn(after.folder, commands, selection)),
  ].map((side) => [
    { ...sideIn(before, side, after), mayLackImports: former.changed.includes(pathOf(side.file)) },
    sideIn(after, side, after),
  ]);
  doubts.push(...doubtsOfSelected(catalogue, selection));
  return { twins, broken, removed: former.removedFrom(sides, catalogue.broken), former, loan, doubts };
}
