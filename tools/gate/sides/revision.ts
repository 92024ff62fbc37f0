// What BASE and CANDIDATE name: a folder as it stands, or a commit. Nothing here writes to the repository.

import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../../engine/base/errors.ts";
import { ancestorsOf } from "../../../engine/base/paths.ts";
import { manifestOf } from "../../bench/bench_scripts.ts";
import { askGit, git, tipOf } from "../git.ts";

export interface Revision {
  name: string;
  /** The folder that is copied or checked out: a repository's or a workspace's. */
  root: string;
  /** The project within it. */
  folder: string;
  /** A folder is taken as it stands. Of the working tree, what git ignores is left out, so that it is like a commit. */
  kind: "commit" | "working tree" | "folder";
  commit?: string;
}

export interface Copy extends Revision {
  /** It lies at the original's own path, under this. */
  home: string;
}

export function isWorkspace(folder: string): boolean {
  return existsSync(join(folder, "pnpm-workspace.yaml")) || manifestOf(folder).workspaces !== undefined;
}

function folderRevision(name: string, path: string): Revision {
  const folder = realpathSync(path);
  const ancestors = ancestorsOf(folder);
  const repository = ancestors.findIndex((one) => existsSync(join(one, ".git")));
  return {
    name,
    kind: "folder",
    folder,
    root: ancestors.slice(0, repository < 0 ? undefined : repository + 1).find(isWorkspace) ?? folder,
  };
}

function missing(ref: string, problem: string): InputError {
  const shallow = git(".", "rev-parse", "--is-shallow-repository") === "true";
  const branch = ref.replace(/^origin\//, "");
  const refspec =
    /^[\w./-]+$/.test(ref) && !/^[0-9a-f]{7,40}$/.test(ref)
      ? ` +refs/heads/${branch}:refs/remotes/origin/${branch}`
      : "";
  const remedy = shallow
    ? `This clone is shallow. Fetch the rest with:\n  git fetch --unshallow origin${refspec}`
    : "Check the name, or fetch it.";
  return new InputError(`Cannot compare ${ref}: ${problem}. ${remedy}`);
}

function workingTree(): Revision {
  const commit = git(".", "rev-parse", "--verify", "--quiet", "HEAD")?.slice(0, 10);
  const changes = git(".", "status", "--porcelain", "--untracked-files=no") ? " with changes" : "";
  return folderRevision(`the working tree${commit ? ` (${commit}${changes})` : ""}`, ".");
}

/** Git's own words name the cause and the remedy, as for a repository that another user owns. */
function noRepository(name: string): InputError {
  const found = ancestorsOf(process.cwd()).find((folder) => existsSync(join(folder, ".git")));
  if (found === undefined)
    return new InputError(`Cannot compare ${name}: it is no folder, and this is no git repository. Check the path.`);
  const { stderr } = askGit(".", ["rev-parse", "--show-toplevel"]);
  return new InputError(
    `Cannot compare ${name}: ${found} is a repository, but git cannot be asked about it:\n${stderr.trim()}`,
  );
}

/** With `mergeWith`, a branch stands for its merge base with that commit. */
function resolveRevision(name: string, mergeWith?: string): Revision {
  const ref = tipOf(name) ? name : `origin/${name}`;
  const tip = tipOf(ref);
  if (statSync(name, { throwIfNoEntry: false })?.isDirectory()) {
    if (tip)
      throw new InputError(
        `${name} is both a folder and a git ref. Write ./${name} for the folder, or heads/${name} for the branch.`,
      );
    return folderRevision(name, name);
  }
  const root = git(".", "rev-parse", "--show-toplevel");
  if (root === undefined) throw noRepository(name);
  if (tip === undefined) throw missing(name, "there is no such folder, branch, tag or commit");
  const isBranch =
    name !== "HEAD" && /^refs\/(heads|remotes)\//.test(git(".", "rev-parse", "--symbolic-full-name", ref) ?? "");
  const commit = isBranch && mergeWith ? git(".", "merge-base", tip, mergeWith) : tip;
  if (commit === undefined) throw missing(name, "it has no merge base with the candidate here");
  return {
    name: `${name} (${commit.slice(0, 10)})`,
    kind: "commit",
    root: realpathSync(root),
    folder: realpathSync("."),
    commit,
  };
}

/** The baseline and the candidate. Beside a folder, the working tree is taken as it stands too. */
export function resolveRevisions(base: string, candidate: string | undefined): Revision[] {
  const after = candidate === undefined ? workingTree() : resolveRevision(candidate);
  const before = resolveRevision(base, after.commit ?? "HEAD");
  const isLikeCommit = candidate === undefined && before.kind === "commit";
  return [before, isLikeCommit ? { ...after, kind: "working tree", root: before.root } : after];
}
