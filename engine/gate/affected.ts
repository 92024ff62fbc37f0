// Whether a change can have touched a benchmark. Any doubt counts as yes, and the benchmark is then timed.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ancestorsOf, isInside } from "../base/paths.ts";
import type { Side } from "../harness/define/side.ts";
import { isTypeScript } from "../runtime/build/build_folder.ts";
import { type Footprint, footprintsOf } from "./footprint.ts";

/** Where a side lies: its repository, and the project within it. */
interface Place {
  root: string;
  folder: string;
}

function kindOf(path: string): "file" | "folder" | "none" {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return "none";
  }
}

/** The settings with which a file is built, which the tool reads and the fork does not. */
function settingsOf(file: string, { root }: Place): string[] {
  if (!isTypeScript(file) || kindOf(file) !== "file") return [];
  return ancestorsOf(dirname(file))
    .filter((folder) => isInside(root, folder))
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .filter((path) => /\/tsconfig[^/]*\.json$/.test(path));
}

function isSame(before: string, after: string, listed: boolean): boolean {
  const kind = kindOf(before);
  if (kind !== kindOf(after)) return false;
  if (kind === "file") return readFileSync(before).equals(readFileSync(after));
  return kind === "none" || !listed || readdirSync(before).join("/") === readdirSync(after).join("/");
}

/** Whether all that one side touched is the same on the other, and whether the other used the same files. */
function isMatched(own: Footprint, ownSide: Place, other: Footprint, otherSide: Place): boolean {
  const twinOf = (path: string): string => join(otherSide.folder, relative(ownSide.folder, path));
  // A path that both touched is one and the same file, such as Weir's own.
  return [...own.touched]
    .filter((path) => !other.touched.has(path))
    .every((path) => {
      if (!isInside(ownSide.root, path)) return kindOf(path) !== "file" || path.startsWith("/proc/");
      if (kindOf(path) === "file" && !other.touched.has(twinOf(path))) return false;
      return [path, ...settingsOf(path, ownSide)].every((one) => isSame(one, twinOf(one), own.listed.has(one)));
    });
}

/** The files that it touches on each side, where the change cannot reach it. */
export async function filesIfUnaffected(
  sides: Side[],
  places: Place[],
  signal: AbortSignal,
): Promise<string[][] | undefined> {
  const [before, after] = (await footprintsOf(sides, signal)) ?? [];
  if (before === undefined) return undefined;
  if (!isMatched(before, places[0], after, places[1]) || !isMatched(after, places[1], before, places[0]))
    return undefined;
  return [before, after].map(({ touched }) => [...touched].filter((path) => kindOf(path) === "file"));
}
