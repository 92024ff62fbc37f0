// Puts a revision where it can be built and given the candidate's benchmarks, apart from the user's tree.

import { copyFileSync, mkdirSync, readdirSync, readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import type { Caller } from "../../../engine/base/caller.ts";
import { isInside } from "../../../engine/base/paths.ts";
import { git } from "../git.ts";
import { isSharedData } from "./lend.ts";
import { attachRepository, writeCommit } from "./repository.ts";
import type { Copy, Revision } from "./revision.ts";

/** Copies a folder of the tree at `root` to its own path under `home`, but for the paths in `skipped`. */
export function copyUnder(home: string, folder: string, root: string, skipped: Set<string> = new Set()): void {
  mkdirSync(home + folder, { recursive: true });
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.name === ".git" || skipped.has(path)) continue;
    if (entry.isDirectory()) copyUnder(home, path, root, skipped);
    else if (entry.isFile()) copyFileSync(path, home + path);
    else if (entry.isSymbolicLink()) {
      // A link into the tree must lead into the copy, or this side would load the other's code. One that leaves it must still arrive.
      const target = resolve(folder, readlinkSync(path));
      symlinkSync(isInside(root, target) ? relative(folder, target) || "." : target, home + path);
    }
  }
}

/** What git ignores is left behind, as a commit leaves it. An old build must not pass for this side's. */
function ignoredIn(root: string): string[] {
  const listed = git(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z") ?? "";
  const paths = listed.split("\0").filter((path) => path !== "" && !isSharedData(path));
  return paths.map((path) => resolve(root, path));
}

async function copyFolder({ root, folder, kind }: Revision, home: string): Promise<void> {
  // The temporary folder may lie in the project, or be it.
  const temporary = realpathSync(tmpdir());
  const weirs = readdirSync(temporary).filter((name) => name.startsWith("weir-"));
  const skipped = [temporary, ...weirs.map((name) => join(temporary, name))];
  copyUnder(
    home,
    root,
    root,
    new Set([...skipped, ...(kind === "working tree" ? ignoredIn(root) : [join(folder, "results")])]),
  );
  const repository = git(root, "rev-parse", "--show-toplevel");
  if (repository !== undefined) await attachRepository(repository, home + repository);
}

/** The copy lies at the original's own path, under `home`. */
export async function checkOut(revision: Revision, home: string, progress: Caller["progress"]): Promise<Copy> {
  const copy = { ...revision, home, root: home + revision.root, folder: home + revision.folder };
  await (revision.commit === undefined
    ? copyFolder(revision, home)
    : writeCommit(revision.root, revision.commit, copy.root, progress));
  mkdirSync(copy.folder, { recursive: true });
  return copy;
}
