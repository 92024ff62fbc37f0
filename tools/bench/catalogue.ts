// From a project's folder and the files that the user has named, to the benchmarks that they declare.

import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { glob } from "zx";
import type { Caller } from "../../engine/base/caller.ts";
import { formatCount } from "../../engine/base/count.ts";
import { type Doubt, withoutRepeats } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
import { type Catalogue, discover } from "../../engine/harness/define/discover.ts";
import { isSelected, type Selection } from "../../engine/harness/define/select.ts";
import type { Origin } from "../../engine/harness/define/side.ts";
import { WEIR_ROOT } from "../../engine/runtime/build/build_folder.ts";
import { originsOf } from "./file_settings.ts";
import { findBenchmarkFiles, IGNORED } from "./find_files.ts";

/** Fewer files are listed before anyone wonders. */
const MANY_FILES = 20;
const PROGRESS_MS = 3000;

export const NO_CATALOGUE: Catalogue = { declared: [], broken: [], doubts: [], loadedFiles: [] };

/** A file, or the files that a glob matches. */
async function filesNamed(cwd: string, name: string): Promise<string[]> {
  if (existsSync(resolve(cwd, name))) return [name];
  return glob.isDynamicPattern(name) ? (await glob(name, { cwd, ignore: IGNORED })).sort() : [];
}

/** The files that were named, or else those that are found, as far as they exist. */
export async function filesIn(folder: string, named: string[]): Promise<string[]> {
  if (named.length === 0) return findBenchmarkFiles(realpathSync(folder));
  return (await Promise.all(named.map((name) => filesNamed(folder, name)))).flat();
}

export async function checkNamedFiles(folder: string, named: string[]): Promise<void> {
  for (const name of named) {
    if ((await filesNamed(folder, name)).length === 0)
      throw new InputError(`Cannot load ${name}: there is no such file. Check the path.`);
  }
}

/** The benchmark files, each with its way of being run. */
export async function originsIn(folder: string, named: string[], signal: AbortSignal): ReturnType<typeof originsOf> {
  await checkNamedFiles(folder, named);
  const files = (await filesIn(folder, named)).map((file) => realpathSync(resolve(folder, file)));
  const found = await originsOf(realpathSync(folder), [...new Set(files)], named.length > 0, signal);
  if (found.origins.length > 0) return found;
  throw new InputError(
    "No *_bench.ts, *.bench.ts or file for vitest, tinybench, mitata, benchmark.js or cronometro is in this project. " +
      "Name a file with --file, time a command with --exec, or run Weir's own with: weir bench --builtin",
  );
}

export function listOrigins(
  origins: Origin[],
  { nodeArgs, plan }: Selection,
  { signal, progress }: Caller,
): Promise<Catalogue> {
  const all = formatCount(origins.length, "file");
  if (origins.length >= MANY_FILES) progress(`Listing the benchmarks of ${all}`);
  let saidMs = performance.now();
  function onListed(count: number): void {
    if (performance.now() - saidMs < PROGRESS_MS) return;
    saidMs = performance.now();
    progress(`    listed ${count} of ${all}`);
  }
  return discover(origins, { nodeArgs, timeoutMs: plan?.timeoutMs, signal, onListed });
}

export async function catalogueOf(
  folder: string,
  named: string[],
  selection: Selection,
  caller: Caller,
): Promise<Catalogue> {
  const { origins, doubts } = await originsIn(folder, named, caller.signal);
  const catalogue = await listOrigins(origins, selection, caller);
  return { ...catalogue, doubts: [...doubts, ...catalogue.doubts] };
}

/** Those of the files that have a selected benchmark, or of all files where there is no selector. */
export function doubtsOfSelected({ declared, doubts }: Catalogue, selection: Selection): Doubt[] {
  const files = new Set(declared.filter((one) => isSelected(one, selection)).map(({ file }) => file));
  return withoutRepeats(
    doubts.filter(({ file }) => !selection.include?.length || files.has(file)).map(({ doubt }) => doubt),
  );
}

/** Those of `--file`, and with `--builtin` Weir's own too. */
export async function namedFiles(file: string[], builtin: boolean): Promise<string[]> {
  const own = builtin ? await findBenchmarkFiles(WEIR_ROOT) : [];
  return [...file, ...own.map((path) => join(WEIR_ROOT, path))];
}
