// Puts a revision where it can be built and given the candidate's benchmarks, apart from the user's tree.
import { existsSync } from "node:fs";
import { cp, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { git } from "../../../engine/runtime/git.ts";
import { attachRepository, writeCommit } from "./repository.ts";
import { ancestorsOf, isInside, type Revision } from "./revision.ts";

/** Copies a folder of the tree at `root` to its own path under `home`. */
export async function copyUnder(home: string, folder: string, root: string): Promise<void> {
  const links: string[] = [];
  const filter = async (path: string): Promise<boolean> => {
    const target = await readlink(path).catch(() => undefined);
    if (target !== undefined && isAbsolute(target) === isInside(root, resolve(dirname(path), target))) links.push(path);
    return basename(path) !== ".git" && path !== join(root, "results") && !isInside(dirname(home), path);
  };
  await cp(folder, home + folder, { recursive: true, verbatimSymlinks: true, filter });
  // A link into the tree must lead into the copy, or this side would load the other's code. One that leaves it must still arrive.
  for (const link of links) {
    const target = resolve(dirname(link), await readlink(link));
    await rm(home + link, { force: true });
    await symlink(isInside(root, target) ? home + target : target, home + link);
  }
}

async function copyFolder({ root }: Revision, home: string): Promise<void> {
  await copyUnder(home, root, root);
  const above = ancestorsOf(dirname(root))
    .map((folder) => join(folder, "node_modules"))
    .filter(existsSync);
  for (const folder of above) await symlink(folder, home + folder);
  const repository = git(root, "rev-parse", "--show-toplevel");
  if (repository !== undefined) await attachRepository(repository, home + repository);
}

/** The copy lies at the original's own path, under `home`. */
export async function checkOut(revision: Revision, home: string): Promise<Revision> {
  const copy = { ...revision, home, root: home + revision.root, folder: home + revision.folder };
  await mkdir(copy.root, { recursive: true });
  if (revision.commit === undefined) await copyFolder(revision, home);
  else await writeCommit(revision.root, revision.commit, copy.root);
  await mkdir(copy.folder, { recursive: true });
  return copy;
}
