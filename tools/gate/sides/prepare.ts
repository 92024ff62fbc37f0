// From two revisions to two copies that are ready to be measured. What can be refused is, before anything is installed.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Caller } from "../../../engine/base/caller.ts";
import type { Doubt } from "../../../engine/base/doubt.ts";
import { isInside } from "../../../engine/base/paths.ts";
import type { Catalogue } from "../../../engine/harness/define/discover.ts";
import { isSelected, pick, type Selection, sidesOf } from "../../../engine/harness/define/select.ts";
import type { Failure } from "../../../engine/harness/fork/failure.ts";
import { temporaryFolder } from "../../../engine/runtime/temporary_folder.ts";
import { checkNamedFiles, filesIn, listOrigins, NO_CATALOGUE, originsIn } from "../../bench/catalogue.ts";
import { type Commands, textsOf, usesFiles } from "../../bench/commands.ts";
import { Builder, committedBuildsIn, isMade, type Need, oldBuildAmong } from "./build.ts";
import { checkOut } from "./checkout.ts";
import { environmentOf, withOwnPaths } from "./environment.ts";
import { type InstallOptions, install, LOCKFILES } from "./install.ts";
import { lendBenchmarks, lendManifests } from "./lend.ts";
import type { Copy, Revision } from "./revision.ts";
import { doubtsOfPrograms } from "./shared_programs.ts";
import { runStep } from "./step.ts";

/** What both sides are to run. */
export interface Wanted {
  /** As the user has named them. */
  files: string[];
  selection: Selection;
  commands: Commands;
}

/** The user's own commands, in place of those that Weir would choose. */
export interface Recipe {
  install: string | undefined;
  setup: string | undefined;
}

export interface Prepared {
  /** Where the sides run. The copies last until the tool exits, so that a regression can still be profiled. */
  copies: Copy[];
  /** The candidate's. */
  catalogue: Catalogue;
  builder: Builder;
  doubtsOfCommands: Doubt[];
}

/** A path is the current directory's, or else the candidate's own. */
export function namesWithin({ folder }: Revision, named: string[]): string[] {
  return named.map((file) => (isInside(folder, resolve(file)) ? relative(folder, file) : file));
}

export function needOf({ root }: Copy, file: string, { missing }: Failure): Need[] {
  return missing ? [{ by: relative(root, file), path: missing.path && relative(root, missing.path) }] : [];
}

function needsOf(copy: Copy, { broken, declared, loadedFiles }: Catalogue): Need[] {
  const old = oldBuildAmong(copy, loadedFiles);
  const needs = broken.flatMap(({ file, failure }) => needOf(copy, join(copy.folder, file), failure));
  return old === undefined || declared.length === 0 ? needs : [...needs, { by: "A benchmark", path: old }];
}

/** Refuses a selection that can only be wrong. A file that is broken may still hold what it asks for. */
function checkSelection(catalogue: Catalogue, selection: Selection): void {
  if (catalogue.broken.length === 0) sidesOf(pick(catalogue, selection), selection);
}

/** Gives a commit the working tree's benchmark files that it lacks. */
async function borrowFiles(copy: Copy, { folder }: Revision, named: string[], { progress }: Caller): Promise<boolean> {
  const lacking = (await filesIn(folder, named)).filter((file) => !existsSync(resolve(copy.folder, file)));
  if (lacking.length === 0) return false;
  progress(`${copy.name} has no ${lacking.join(", ")}, so both sides run the working tree's.`);
  await lendBenchmarks(folder, copy.folder, lacking);
  return true;
}

/** An install of the user's own may take long. Where the user has the same files, they can answer for it. */
async function checkBeforeInstall(
  copy: Copy,
  { folder }: Revision,
  named: string[],
  selection: Selection,
  caller: Caller,
): Promise<void> {
  const files = await filesIn(copy.folder, named);
  const isSame = (file: string): boolean =>
    existsSync(resolve(folder, file)) &&
    readFileSync(resolve(folder, file)).equals(readFileSync(resolve(copy.folder, file)));
  const mayBeWrong = selection.include?.length || Object.keys(selection.params ?? {}).length > 0;
  const isAll = (await filesIn(folder, named)).length === files.length;
  if (!mayBeWrong || files.length === 0 || !isAll || !files.every(isSame)) return;
  const origins = files.map((file) => ({ folder, file: resolve(folder, file), line: 1 }));
  checkSelection(await listOrigins(origins, selection, caller), selection);
}

async function catalogueIn(copy: Copy, named: string[], selection: Selection, caller: Caller): Promise<Catalogue> {
  const env = environmentOf(copy);
  const { origins, doubts } = await originsIn(copy.folder, named, caller.signal);
  const catalogue = await listOrigins(
    origins.map((origin) => ({ ...origin, env })),
    selection,
    caller,
  );
  return { ...catalogue, doubts: [...doubts, ...catalogue.doubts] };
}

export async function prepare(
  [base, candidate]: Revision[],
  wanted: Wanted,
  recipe: Recipe,
  caller: Caller,
): Promise<Prepared> {
  const { selection, commands } = wanted;
  const { setup } = recipe;
  const hasFiles = usesFiles(commands, wanted.files);
  // Both sides have the same to say of their submodules.
  const said = new Set<string>();
  function sayOnce(line: string): void {
    if (!said.has(line)) caller.progress(line);
    said.add(line);
  }
  const home = temporaryFolder("compare");
  const named = namesWithin(candidate, wanted.files);
  const after = await checkOut(candidate, join(home, "b"), sayOnce);
  const isCommit = candidate.kind === "commit";
  const mayLackFiles =
    named.length > 0 ? candidate.kind !== "folder" : isCommit && (await filesIn(after.folder, [])).length === 0;
  if (hasFiles && mayLackFiles) await borrowFiles(after, candidate, named, caller);
  // A build may make the files, as it may the code that they load.
  if (setup === undefined) await checkNamedFiles(after.folder, named);
  const files = hasFiles ? await filesIn(after.folder, named) : [];
  if (hasFiles && recipe.install !== undefined) await checkBeforeInstall(after, candidate, named, selection, caller);

  const options: InstallOptions = {
    install: recipe.install,
    files,
    mayWrite: setup !== undefined || textsOf(commands).length > 0,
    caller,
  };
  async function installAndSetUp(copy: Copy): Promise<void> {
    await install(copy, options);
    if (setup !== undefined) await runStep(withOwnPaths(setup, copy), copy.folder, copy, caller);
  }
  await installAndSetUp(after);
  let catalogue = hasFiles ? await catalogueIn(after, named, selection, caller) : NO_CATALOGUE;
  const lacksSelected = selection.include?.length && !catalogue.declared.some((one) => isSelected(one, selection));
  if (hasFiles && isCommit && lacksSelected && (await borrowFiles(after, candidate, named, caller)))
    catalogue = await catalogueIn(after, named, selection, caller);
  if (hasFiles) checkSelection(catalogue, selection);

  const before = await checkOut(base, join(home, "a"), sayOnce);
  lendManifests(after, before, files, ["package.json", ...LOCKFILES]);
  const doubtsOfCommands = await doubtsOfPrograms(textsOf(commands), after, () => installAndSetUp(before));
  const builder = new Builder([before, after], options, setup !== undefined);
  // A server that lacks its settings may start all the same, and do other work.
  const settings = commands.service ? readdirSync(candidate.folder).filter((name) => /^\.env\b/.test(name)) : [];
  for (const name of settings) {
    const path = relative(after.root, join(after.folder, name));
    if (isMade(after, path)) builder.lend({ by: "", path });
  }
  if (textsOf(commands).length > 0) await builder.provide(committedBuildsIn(after));
  while (await builder.provide(needsOf(after, catalogue))) {
    catalogue = await catalogueIn(after, named, selection, caller);
    checkSelection(catalogue, selection);
  }
  return { copies: [before, after], catalogue, builder, doubtsOfCommands };
}
