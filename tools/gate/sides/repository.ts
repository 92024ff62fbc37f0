// Writes a commit's files into a folder, and makes that a repository for scripts that ask git. The user's own
// repository lends its objects, and gets no worktree, index entry or hook from it.

import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { $ } from "zx";
import type { Caller } from "../../../engine/base/caller.ts";
import { InputError } from "../../../engine/base/errors.ts";
import { git } from "../git.ts";

/** Inside a hook, these would lead git to the user's repository from any folder. */
const OF_A_HOOK = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
const PLAIN = ["core.sparseCheckout", "core.fsmonitor", "core.splitIndex", "submodule.recurse"].flatMap((name) => [
  "-c",
  `${name}=false`,
]);

async function run(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}, input = ""): Promise<string> {
  const options = { cwd, input, quiet: true, nothrow: true, env: { ...process.env, ...OF_A_HOOK, ...env } };
  const { ok, stdout, stderr } = await $(options)`git ${PLAIN} ${args}`;
  if (!ok) throw new InputError(`Cannot check a side out, since git said: ${stderr.trim().slice(-1000)}`);
  return stdout;
}

async function borrowRepository(root: string, commit: string, to: string): Promise<void> {
  const pathOf = (name: string): string => resolve(root, git(root, "rev-parse", "--git-path", name) ?? name);
  await mkdir(to, { recursive: true });
  await run(to, ["init", "--template=", `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`]);
  await writeFile(join(to, ".git/objects/info/alternates"), `${pathOf("objects")}\n`);
  if (existsSync(pathOf("shallow"))) await copyFile(pathOf("shallow"), join(to, ".git/shallow"));
  const tags = await run(root, ["for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"]);
  await run(to, ["update-ref", "--stdin"], {}, `${tags}option no-deref\nupdate HEAD ${commit}\n`);
  const origin = git(root, "remote", "get-url", "origin");
  if (origin !== undefined) await run(to, ["remote", "add", "--", "origin", origin]);
}

/** For files that were copied from a working tree. */
export async function attachRepository(root: string, to: string): Promise<void> {
  const commit = git(root, "rev-parse", "--verify", "--quiet", "HEAD");
  if (commit === undefined) return;
  await borrowRepository(root, commit, to);
  await run(to, ["read-tree", commit]);
}

async function writeSubmodules(root: string, to: string, progress: Caller["progress"]): Promise<void> {
  const index = await run(to, ["ls-files", "--stage", "-z"]);
  const empty: string[] = [];
  for (const [, commit, path] of index.matchAll(/(?<=^|\0)160000 (\w+) \d\t([^\0]+)/g)) {
    const own = join(root, path);
    const isCheckedOut = existsSync(join(own, ".git"));
    if (isCheckedOut && git(own, "cat-file", "-e", `${commit}^{commit}`) !== undefined) {
      await writeCommit(own, commit, join(to, path), progress);
    } else if (!isCheckedOut && existsSync(own)) {
      empty.push(path);
    } else {
      progress(`Fetching the submodule ${path}`);
      await run(to, ["submodule", "update", "--init", "--recursive", "--", path], { GIT_TERMINAL_PROMPT: "0" });
    }
  }
  if (empty.length === 0) return;
  progress(`Submodules left empty, as here: ${empty.join(", ")}. To have them, run: git submodule update --init`);
}

export async function writeCommit(
  root: string,
  commit: string,
  to: string,
  progress: Caller["progress"],
): Promise<void> {
  await borrowRepository(root, commit, to);
  // The user's repository does the writing, with its filters. Where it lacks the files, this fetches them all at once.
  const index = { GIT_INDEX_FILE: join(to, ".git/index") };
  await run(root, [`--work-tree=${to}`, "read-tree", "--reset", "-u", commit], index);
  if (existsSync(join(to, ".gitmodules"))) await writeSubmodules(root, to, progress);
}
