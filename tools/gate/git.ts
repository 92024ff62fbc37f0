import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { $, usePowerShell } from "zx";

// The tools that only read results also run on Windows, where zx may have found no bash.
if (process.platform === "win32" && typeof $.shell !== "string") usePowerShell();

/** A list of commits or files can be longer than Node's buffer. */
function unlimited(command: string, args: string[], options: object): unknown {
  return spawnSync(command, args, { ...options, maxBuffer: Number.POSITIVE_INFINITY });
}

/** Asks git a question, without touching the repository. */
export function askGit(folder: string, args: string[], input = ""): { ok: boolean; stdout: string; stderr: string } {
  const quiet = $.sync({ input, spawnSync: unlimited as typeof spawnSync, nothrow: true, quiet: true });
  return quiet`git --no-optional-locks -C ${resolve(folder)} ${args}`;
}

/** Undefined where git has no answer, or there is no git. */
export function git(folder: string, ...args: string[]): string | undefined {
  const { ok, stdout } = askGit(folder, args);
  return ok ? stdout.trim() : undefined;
}

/** The commit that a ref names in the current folder's repository. */
export function tipOf(ref: string): string | undefined {
  return git(".", "rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
}
