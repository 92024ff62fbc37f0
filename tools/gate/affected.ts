// Whether a change can have touched a benchmark. Any doubt counts as yes, and the benchmark is then timed.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Side } from "../../engine/harness/define/side.ts";
import { type Footprint, footprintsOf } from "../../engine/harness/measure/footprint.ts";
import { isTypeScript } from "../../engine/runtime/build/build_folder.ts";
import { isBorrowed } from "./loaded_code.ts";
import { ancestorsOf, isInside, type Revision } from "./sides/revision.ts";

function kindOf(path: string): "file" | "folder" | "none" {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return "none";
  }
}

/** The settings with which a file is built, which the tool reads and the fork does not. */
function settingsOf(file: string, { root }: Revision): string[] {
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
function isMatched(own: Footprint, ownSide: Revision, other: Footprint, otherSide: Revision): boolean {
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

/** `original` is the candidate where the user has it, and `copies` are where the sides run. */
export async function isAffected(
  sides: Side[],
  copies: Revision[],
  original: Revision,
  signal: AbortSignal,
): Promise<boolean> {
  const [before, after] = (await footprintsOf(sides, signal)) ?? [];
  if (before === undefined) return true;
  const borrows = [...before.touched].some((path) => kindOf(path) === "file" && isBorrowed(path, copies[0], original));
  return borrows || !isMatched(before, copies[0], after, copies[1]) || !isMatched(after, copies[1], before, copies[0]);
}
