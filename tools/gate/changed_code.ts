// Which files and functions differ between the sides, and which benchmarks can run each.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { glob } from "zx";
import type { ChangedFunction } from "../../engine/formats/comparison.ts";
import { pieceOf } from "../../engine/gate/reach/footprint.ts";
import { type Change, CODE, type Reach, TEST } from "../../engine/gate/reach/reach.ts";
import { type Unit, unitsOf } from "../../engine/gate/reach/units.ts";
import { loaderOf } from "./changed_source.ts";
import { isMade } from "./sides/build.ts";
import type { Copy } from "./sides/revision.ts";

/** Nobody expects a benchmark to run these. */
const BESIDE_THE_PRODUCT =
  /(^|\/)(\.[^/]+|tests?|__tests__|docs?|examples?|scripts|bench\w*)\/|\.config\.\w+$|(^|\/)\.[^/]+$/;

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  if (!first?.isFile() || !second?.isFile()) return first?.isDirectory() === second?.isDirectory();
  return first.size === second.size && readFileSync(a).equals(readFileSync(b));
}

/** By their paths from the root. Packages are left out. */
async function changedFiles([before, after]: Copy[]): Promise<string[]> {
  const ignore = ["**/node_modules", "**/.git", "**/.yarn", "**/.pnp.*"];
  const options = { dot: true, onlyFiles: false, followSymbolicLinks: false, ignore };
  const paths = await Promise.all([before, after].map(({ root }) => glob("**", { ...options, cwd: root })));
  const isFile = (path: string): boolean =>
    [before, after].some(({ root }) => statSync(join(root, path), { throwIfNoEntry: false })?.isFile());
  return [...new Set(paths.flat())]
    .filter((path) => !isSameFile(join(before.root, path), join(after.root, path)) && isFile(path))
    .sort();
}

async function unitsIn(path: string): Promise<Unit[]> {
  if (!existsSync(path)) return [];
  const text = readFileSync(path, "utf8");
  const code = /\.[cm]?js$/.test(path)
    ? text
    : (await transform(text, { loader: loaderOf(path), logLevel: "silent" })).code;
  return unitsOf(code).units;
}

/** The names of the candidate's pieces that are new or changed. Undefined where the code is the same. */
async function changedIn(file: string, copies: Copy[]): Promise<string[] | undefined> {
  try {
    const sides = await Promise.all(copies.map(({ root }) => unitsIn(join(root, file))));
    const [before, after] = sides.map((units) => units.map(({ name, print }) => name + print));
    const changed = sides[1].filter(({ kind }, at) => kind !== "alias" && !before.includes(after[at]));
    return before.join() === after.join() ? undefined : [...new Set(changed.map(({ name }) => name))];
  } catch {
    return ["code that Weir cannot parse"];
  }
}

export interface CodeChange extends Change {
  /** By each file whose code differs. */
  names: Map<string, string[]>;
}

export async function changeBetween(copies: Copy[]): Promise<CodeChange> {
  const files = await changedFiles(copies);
  const names = new Map<string, string[]>();
  for (const file of files.filter((file) => CODE.test(file) && !TEST.test(file))) {
    const changed = await changedIn(file, copies);
    if (changed !== undefined) names.set(file, changed);
  }
  return { roots: copies.map(({ root }) => root), files, names, isCodeSame: names.size === 0 };
}

/** `reaches` are by the benchmarks' labels. */
export function changedFunctions({ names }: CodeChange, copies: Copy[], reaches: [string, Reach][]): ChangedFunction[] {
  const loaded = new Set([...new Set(reaches.flatMap(([, { files }]) => files))].flat());
  const isLoaded = (file: string): boolean => copies.some(({ root }) => loaded.has(join(root, file)));
  const code = [...names.keys()];
  // Where benchmarks run a build, its sources would all seem not to be run.
  const runsBuild = code.some((file) => isLoaded(file) && isMade(copies[1], file));
  const isProduct = (file: string): boolean => !runsBuild && !BESIDE_THE_PRODUCT.test(file) && !isMade(copies[1], file);
  const found: ChangedFunction[] = [];
  for (const file of code.filter((file) => isLoaded(file) || isProduct(file))) {
    for (const name of names.get(file) ?? []) {
      const running = reaches.filter(([, { pieces }]) => pieces.has(pieceOf(file, name)));
      found.push({ file, name, benchmarks: [...new Set(running.map(([label]) => label))] });
    }
  }
  return found;
}
