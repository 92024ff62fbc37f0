// Which files and functions differ between the sides, and which benchmarks can run each.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { glob } from "zx";
import type { ChangedFunction } from "../../engine/formats/comparison.ts";
import { pieceOf } from "../../engine/gate/reach/footprint.ts";
import { type Change, type Reach, TEST } from "../../engine/gate/reach/reach.ts";
import { CODE } from "../../engine/gate/reach/syntax.ts";
import { type Unit, unitsOf } from "../../engine/gate/reach/units.ts";
import { loaderOf } from "./changed_source.ts";
import { isMade } from "./sides/build.ts";
import type { Copy } from "./sides/revision.ts";

/** Nobody expects a benchmark to run these. */
const BESIDE_THE_PRODUCT =
  /(^|\/)(\.[^/]+|tests?|__tests__|docs?|examples?|scripts|bench\w*)\/|\.config\.\w+$|(^|\/)\.[^/]+$/;

/** Of a file's bytes, or of where a link leads. A folder counts only through what is in it. */
async function digestOf(path: string): Promise<string | undefined> {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return readlinkSync(path);
  if (!stats.isFile()) return undefined;
  const hash = createHash("sha1");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** By their paths from the root. Packages are left out. */
async function changedFiles(copies: Copy[]): Promise<string[]> {
  const ignore = ["**/node_modules", "**/.git", "**/.yarn", "**/.pnp.*"];
  const options = { dot: true, onlyFiles: false, followSymbolicLinks: false, ignore };
  const listed = await Promise.all(
    copies.map(async ({ root }) => new Set(await glob("**", { ...options, cwd: root }))),
  );
  const changed: string[] = [];
  for (const path of new Set(listed.flatMap((paths) => [...paths]))) {
    const [before, after] = await Promise.all(
      copies.map(({ root }, at) => (listed[at].has(path) ? digestOf(join(root, path)) : undefined)),
    );
    if (before !== after) changed.push(path);
  }
  return changed.sort();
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
    const known = new Set(before);
    const changed = sides[1].filter(({ kind }, at) => kind !== "alias" && !known.has(after[at]));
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
