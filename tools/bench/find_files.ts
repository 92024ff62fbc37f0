// Finds a project's benchmark files by their names, their imports and the package's scripts, without running any.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { glob } from "zx";
import { filesNamedIn, importsLibrary, sourceOf, usesLibrary } from "../../engine/harness/adapters/libraries.ts";
import { git } from "../gate/git.ts";
import { benchScriptsOf } from "./bench_scripts.ts";

const EXTENSIONS = "{ts,mts,cts,tsx,js,mjs,cjs}";
export const IGNORED = ["**/node_modules/**", "**/*.d.{ts,mts,cts}"];

const BENCHMARK_NAME = /(\.bench|\.benchmark|_bench)\.\w+$/;
const MENTIONS_BENCHMARKS = /bench|(^|[/._-])perf(ormance)?([/._-]|$)/i;
/** A library that is imported here is part of the product or of its tests. */
const OF_THE_PRODUCT = /(^|\/)(src|lib|bin)\/|\.(test|spec)\.\w+$/;
const NEVER_RUN = /(^|\/)(examples?|docs?|dist|vendor|fixtures|__fixtures__|testdata)\//;

/** A file that is committed counts even where a pattern of .gitignore has its name. */
async function sourceFilesIn(cwd: string): Promise<string[]> {
  const options = { cwd, ignore: IGNORED, gitignore: true, followSymbolicLinks: false };
  const seen = await glob(`**/*.${EXTENSIONS}`, options);
  const committed = git(cwd, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")?.split("\0") ?? [];
  const isSource = (path: string): boolean =>
    /\.([cm]?[jt]s|tsx)$/.test(path) && !/node_modules\/|\.d\.\w+$/.test(path);
  return [...new Set([...seen, ...committed.filter((path) => isSource(path) && existsSync(join(cwd, path)))])].sort();
}

/** Paths from `cwd`. Where the usual place has files of Weir's own kind, they are the suite. */
export async function findBenchmarkFiles(cwd: string): Promise<string[]> {
  const usual = await glob(`{benchmarks,bench}/**/*_bench.${EXTENSIONS}`, { cwd, ignore: IGNORED });
  if (usual.length > 0) return usual.sort();
  const all = await sourceFilesIn(cwd);
  const scripted = new Set(benchScriptsOf(cwd).flatMap(({ files }) => files));

  function mayBeOne(path: string): boolean {
    const file = join(cwd, path);
    if (scripted.has(file)) return usesLibrary(file);
    if (NEVER_RUN.test(path)) return false;
    if (MENTIONS_BENCHMARKS.test(path)) return usesLibrary(file);
    return !OF_THE_PRODUCT.test(path) && importsLibrary(sourceOf(file));
  }
  const namedBy = (path: string): string[] =>
    filesNamedIn(join(cwd, path), sourceOf(join(cwd, path))).map((file) => relative(cwd, file));

  const found = all.filter((path) => BENCHMARK_NAME.test(path) || mayBeOne(path));
  // A helper, a worker's file or one part of a suite runs through the file that names it.
  const parts = new Set(found.flatMap(namedBy));
  return found.filter((path) => BENCHMARK_NAME.test(path) || !parts.has(path));
}
