// Gives the baseline the candidate's benchmark files, with their helpers and data, so that both sides do the same work.

import { cpSync, existsSync, readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { glob } from "zx";
import { ancestorsOf } from "../../../engine/base/paths.ts";
import { type Copy, isWorkspace } from "./revision.ts";

export const CODE = /\.([cm]?[jt]s|[jt]sx|wasm|node)$/;
const BENCHMARK = /[._]bench(mark)?\.\w+$/;
/** These hold only benchmarks. */
const OWN_FOLDER = /^(.*\/)?(bench|benchmarks?)(?=\/|$)/;
/** These may also hold code under test, as `src/perf` does. */
const MIXED_FOLDER = /^(.*\/)?(benches|perf)(?=\/|$)/;

const FIXTURES = ["fixtures", "__fixtures__", "testdata"];

/** Files by their paths in the project. */
export interface Loan {
  /** All that the baseline has from the candidate. */
  shared: Set<string>;
  /** Code other than benchmark files in which the sides differed, and of which the baseline runs the candidate's. */
  lent: string[];
  /** The same, where the baseline runs its own. */
  kept: string[];
}

/** Whether a path that git ignores is the benchmarks' data, such as a download, which both sides get. */
export function isSharedData(path: string): boolean {
  const folders = path.split("/").slice(0, -1);
  const isLent = folders.some((name) => [...FIXTURES, "bench", "benchmark", "benchmarks"].includes(name));
  return (
    isLent && !CODE.test(path) && !folders.some((name) => /^(node_modules|dist|build|out|target|\..+)$/.test(name))
  );
}

/** A benchmark folder's own packages go with its files. Those of a workspace's member are fixed by its lockfile. */
export function lendManifests(from: Copy, to: Copy, files: string[], names: string[]): void {
  const folders = new Set(
    files.flatMap((file) => ancestorsOf(dirname(file))).filter((folder) => OWN_FOLDER.test(folder)),
  );
  for (const folder of isWorkspace(from.root) || to.kind === "folder" ? [] : folders) {
    const paths = names.map((name) => join(folder, name)).filter((path) => existsSync(join(from.folder, path)));
    for (const path of paths) cpSync(join(from.folder, path), join(to.folder, path));
  }
}

export async function lendBenchmarks(from: string, to: string, files: string[]): Promise<Loan> {
  const loan: Loan = { shared: new Set(), lent: [], kept: [] };
  if (files.length === 0) return loan;
  const find = (patterns: string[]): Promise<string[]> =>
    glob(patterns, { cwd: from, ignore: ["**/node_modules/**", "results/**"], followSymbolicLinks: false });
  const beside = files.map((file) => glob.convertPathToPattern(dirname(file)));
  const within = (name: RegExp): string[] =>
    beside.flatMap((folder) => name.exec(folder)?.[0] ?? []).map((folder) => `${folder}/**`);
  const owned = new Set([...files, ...(await find([...within(OWN_FOLDER), `**/{${FIXTURES}}/**`]))]);
  const mixed = await find(within(MIXED_FOLDER));
  const data = await find(beside.map((folder) => `${folder}/*.{json,ndjson,jsonl,csv,tsv,txt,bin,gz}`));

  for (const file of new Set([...owned, ...mixed, ...data.filter((one) => !existsSync(join(to, one)))])) {
    const source = join(from, file);
    const target = join(to, file);
    const exists = existsSync(target);
    if (exists && basename(file) === "package.json") continue;
    if (owned.has(file) || BENCHMARK.test(file) || !exists) loan.shared.add(file);
    if (CODE.test(file) && !BENCHMARK.test(file) && !files.includes(file)) {
      if (exists && readFileSync(source).equals(readFileSync(target))) continue;
      if (exists && !owned.has(file)) {
        loan.kept.push(file);
        continue;
      }
      if (exists || !owned.has(file)) loan.lent.push(file);
    }
    await cp(source, target);
  }
  return loan;
}
