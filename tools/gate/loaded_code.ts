// Whether each side of a comparison really ran its own code.

import { existsSync, readFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { glob } from "zx";
import { about, type Doubt, doubt } from "../../engine/base/doubt.ts";
import { isDependency, isInside, packageFolderOf } from "../../engine/base/paths.ts";
import type { Run } from "../../engine/harness/measure/run.ts";
import { isWeirs } from "../../engine/runtime/build/build_folder.ts";
import { formatNames } from "../../reports/render/numbers.ts";
import { manifestOf } from "../bench/bench_scripts.ts";
import { oldBuildAmong } from "./sides/build.ts";
import type { Loan } from "./sides/lend.ts";
import type { Copy, Revision } from "./sides/revision.ts";

/** What one benchmark loaded. */
export interface Loads {
  name: string;
  /** On each side. */
  files: string[][];
  /** False where a worker or a child process may have loaded more. */
  isWhole: boolean;
}

function isSeenWhole({ forks }: Run): boolean {
  return forks[0].iterations.every(({ workers, childrenCpuMs }) => workers === 0 && childrenCpuMs === 0);
}

export function loadsOf(runs: Run[]): Loads[] {
  if (runs.some(({ side, forks }) => side.command !== undefined || forks.length === 0)) return [];
  const files = runs.map(({ forks }) => forks.flatMap(({ loadedFiles }) => loadedFiles));
  return [{ name: runs[1].side.name, files, isWhole: runs.every(isSeenWhole) }];
}

function isSameFile([before, after]: Copy[], path: string): boolean {
  const a = join(before.folder, path);
  const b = join(after.folder, path);
  return existsSync(a) && existsSync(b) && readFileSync(a).equals(readFileSync(b));
}

/** What they loaded on one side. The benchmarks of one file that were not timed share their list. */
export function filesOf(loads: Pick<Loads, "files">[], at: number): string[] {
  return [...new Set([...new Set(loads.map(({ files }) => files[at] ?? []))].flat())];
}

function versionsOf(files: string[]): Map<string, string> {
  const packages = new Set(files.flatMap((file) => packageFolderOf(file) ?? []));
  const versionOf = (folder: string): string =>
    String(manifestOf(folder).version ?? /-npm-(.+?)-\w+-\w+\.zip/.exec(folder)?.[1]);
  return new Map([...packages].map((folder) => [folder.replace(/^.*\/node_modules\//, ""), versionOf(folder)]));
}

function versionDoubts(loads: Loads[]): Doubt[] {
  const [before, after] = [0, 1].map((at) => versionsOf(filesOf(loads, at)));
  const changed = [...before].filter(([name, version]) => (after.get(name) ?? version) !== version);
  return changed.map(([name, version]) => doubt("dependency_versions", name, `${version} and ${after.get(name)}`));
}

/** Whether a file that the baseline used is the candidate's. Its score would then not be its own. */
export function isBorrowed(file: string, baseline: Copy, candidate: Revision): boolean {
  return isInside(candidate.root, file) && !isInside(baseline.home, file) && !isDependency(file) && !isWeirs(file);
}

/** The side's own source among these files, by its paths in the project. pnpm installs a folder as a copy of it. */
function ownSource(files: string[], copy: Copy, { shared }: Loan): string[] {
  const isOwn = (file: string): boolean =>
    isInside(copy.root, file) && (!isDependency(file) || file.includes("@file+"));
  const paths = [...new Set(files)].filter(isOwn).map((file) => relative(copy.folder, file));
  return paths.filter((path) => !shared.has(path) && !/^(package\.json|\.pnp\.)/.test(basename(path)));
}

/** For a benchmark whose sides both send to a server that neither has started. A client under test may well do that. */
export function addressDoubts(runs: Run[], copies: Copy[], loan: Loan, oneAtATime: boolean): Doubt[] {
  const [loads] = loadsOf(runs);
  if (loads === undefined || (oneAtATime && !loads.isWhole)) return [];
  const [before, after] = runs.map(({ forks }) => forks[0].addresses);
  const address = after.find((one) => before.includes(one));
  const hasOwnCode = !runs[1].side.isRemote && ownSource(loads.files[1], copies[1], loan).length > 0;
  return address === undefined || hasOwnCode ? [] : [doubt("shared_address", address)];
}

/** For a run in which a side's benchmarks loaded nothing but themselves and packages that both sides have alike. */
export function ownCodeDoubts(loads: Loads[], copies: Copy[], loan: Loan): Doubt[] {
  if (loads.length === 0 || loads.some(({ isWhole }) => !isWhole) || versionDoubts(loads).length > 0) return [];
  const bySide = copies.map((_, at) => filesOf(loads, at));
  if (copies.every((copy, at) => ownSource(bySide[at], copy, loan).length > 0)) return [];
  // A side's own script may have written into its packages.
  const inCopy = bySide[1].filter((file) => isInside(copies[1].root, file) && isDependency(file) && existsSync(file));
  if (inCopy.some((file) => !isSameFile(copies, relative(copies[1].folder, file)))) return [];
  const name = String(manifestOf(copies[1].folder).name);
  const lent = loan.lent.filter((path) => bySide[1].includes(join(copies[1].folder, path)));
  if (lent.length > 0) return [doubt("no_own_code", `: both ran the candidate's ${formatNames(lent)}`)];
  return [doubt("no_own_code", versionsOf(bySide[1]).has(name) ? `: they loaded the installed package ${name}` : "")];
}

/** The source files that differ between the sides. */
async function changedSources(copies: Copy[]): Promise<string[]> {
  const sources = await glob("**/*.{ts,mts,cts,tsx,js,mjs,cjs,jsx}", {
    cwd: copies[1].root,
    gitignore: true,
    absolute: true,
    ignore: ["**/node_modules/**"],
    followSymbolicLinks: false,
  });
  return sources.map((file) => relative(copies[1].folder, file)).filter((path) => !isSameFile(copies, path));
}

/** For benchmarks that loaded the same files on both sides, although the sources differ. */
async function staleBuildDoubts(loads: Loads[], copies: Copy[], loan: Loan): Promise<Doubt[]> {
  const differing = copies.flatMap((copy, at) =>
    ownSource(filesOf(loads, at), copy, loan).flatMap((path) =>
      isSameFile(copies, path) ? [] : join(copy.folder, path),
    ),
  );
  const isChanged = new Set(differing);
  const unchanged = loads.filter(
    ({ isWhole, files }) => isWhole && !files.some((side) => side.some((file) => isChanged.has(file))),
  );
  const old = oldBuildAmong(copies[1], filesOf(unchanged, 1));
  // Weir has left out what git ignores, except in a folder.
  const mayBeOld = old !== undefined || (unchanged.length > 0 && copies[1].kind === "folder");
  const changed = mayBeOld ? await changedSources(copies) : [];
  if (changed.length === 0) return [];
  const names = formatNames(unchanged.map(({ name }) => name));
  if (old !== undefined && changed.some((path) => !/test|spec/.test(path)))
    return [about(names, doubt("not_built", old))];
  return [doubt("stale_build", changed[0], names)];
}

/** Weir cannot tell a benchmark's helper from code under test, so it says which it took each for. */
function loanDoubts(loads: Loads[], candidate: Copy, loan: Loan): Doubt[] {
  const mayBeLoaded = (path: string): boolean =>
    loads.some(({ files, isWhole }) => !isWhole || files[1].includes(join(candidate.folder, path)));
  const [lent, kept] = [loan.lent, loan.kept].map((files) => files.filter(mayBeLoaded).join(", "));
  return [...(lent === "" ? [] : [doubt("lent_code", lent)]), ...(kept === "" ? [] : [doubt("own_code", kept)])];
}

export async function loadedCodeDoubts(loads: Loads[], copies: Copy[], loan: Loan, isBuilt: boolean): Promise<Doubt[]> {
  const stale = isBuilt ? [] : await staleBuildDoubts(loads, copies, loan);
  return [...loanDoubts(loads, copies[1], loan), ...versionDoubts(loads), ...stale];
}
