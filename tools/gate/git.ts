import { spawnSync } from "node:child_process";

/** Asks git a question, without touching the repository. Undefined where it has no answer, or there is no git. */
export function git(folder: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", ["--no-optional-locks", ...args], {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return status === 0 ? stdout.trim() : undefined;
}

/** The commit that a ref names in the current folder's repository. */
export function tipOf(ref: string): string | undefined {
  return git(".", "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
}
