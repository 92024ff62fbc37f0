// Finds a project's benchmark files, and learns what they declare.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { glob } from "zx";
import { InputError } from "../../engine/base/errors.ts";
import { type Catalogue, discover } from "../../engine/harness/define/discover.ts";
import type { Selection } from "../../engine/harness/define/select.ts";
import { WEIR_ROOT } from "../../engine/runtime/build/build_folder.ts";
import { progress } from "../cli/progress.ts";

const EXTENSIONS = "{ts,mts,cts,tsx,js,mjs,cjs}";
const IGNORED = ["**/node_modules/**", "**/*.d.{ts,mts,cts}"];

/** Those in the usual place, or if there are none, those anywhere that git does not ignore. */
async function usualBenchmarkFiles(cwd: string): Promise<string[]> {
  const usual = await glob(`{benchmarks,bench}/**/*_bench.${EXTENSIONS}`, { cwd, ignore: IGNORED });
  if (usual.length > 0) return usual.sort();
  const options = { cwd, ignore: IGNORED, gitignore: true, followSymbolicLinks: false };
  return (await glob(`**/*{.bench,.benchmark,_bench}.${EXTENSIONS}`, options)).sort();
}

/** A file, or the files that a glob matches. */
async function filesNamed(cwd: string, name: string): Promise<string[]> {
  if (existsSync(resolve(cwd, name))) return [name];
  return glob.isDynamicPattern(name) ? (await glob(name, { cwd, ignore: IGNORED })).sort() : [];
}

/** The files that were named, or else the usual ones, as far as they exist. */
export async function filesIn(folder: string, named: string[]): Promise<string[]> {
  if (named.length === 0) return usualBenchmarkFiles(folder);
  return (await Promise.all(named.map((name) => filesNamed(folder, name)))).flat();
}

/** The same, where all must exist. */
export async function benchmarkFiles(folder: string, named: string[]): Promise<string[]> {
  const files = named.length === 0 ? await usualBenchmarkFiles(folder) : [];
  for (const name of named) {
    const found = await filesNamed(folder, name);
    if (found.length === 0) throw new InputError(`Cannot load ${name}: there is no such file. Check the path.`);
    files.push(...found);
  }
  if (files.length > 0) return files;
  throw new InputError(
    "No *_bench.ts, *.bench.ts or such file is in this project. Name a file with --file, time a command with --exec, " +
      "or run Weir's own with: weir bench --builtin",
  );
}

export async function catalogueOf(
  folder: string,
  named: string[],
  { nodeArgs, plan }: Selection,
  signal: AbortSignal,
): Promise<Catalogue> {
  const options = { nodeArgs, timeoutMs: plan?.timeoutMs, signal, onNote: progress };
  return discover(folder, await benchmarkFiles(folder, named), options);
}

/** Those of `--file`, and with `--builtin` Weir's own too. */
export async function namedFiles({ file, builtin }: { file: string[]; builtin: boolean }): Promise<string[]> {
  const own = builtin ? await benchmarkFiles(WEIR_ROOT, []) : [];
  return [...file, ...own.map((path) => join(WEIR_ROOT, path))];
}
