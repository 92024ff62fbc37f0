// One command that prepares a side, such as an install or a build.
import type { ChildProcess } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { $ } from "zx";
import type { Caller } from "../../../engine/base/caller.ts";
import { InputError } from "../../../engine/base/errors.ts";
import { adoptGroup, guardGroup } from "../../../engine/runtime/process.ts";
import { hasSucceeded, shellFor } from "../../../engine/runtime/shell.ts";
import { environmentOf } from "./environment.ts";
import type { Copy } from "./revision.ts";

const PROGRESS_MS = 5000;

/** The command is the user's own, or one of Weir's. */
export async function runStep(command: string, cwd: string, copy: Copy, { signal, progress }: Caller): Promise<void> {
  signal.throwIfAborted();
  progress(`${copy.name}: ${command}`);
  // A file, since a daemon that a build leaves behind would hold a pipe open.
  const path = join(copy.home, "step.log");
  const log = openSync(path, "w");
  const output = (): string => stripVTControlCharacters(readFileSync(path, "utf8")).trim();
  const env = { ...process.env, ...environmentOf(copy) };
  const run = $({ cwd, env, detached: true, nothrow: true, stdio: ["ignore", log, log] })`exec ${shellFor(command)}`;
  const child = run.child as ChildProcess;
  const endGroup = adoptGroup(Number(child.pid));
  guardGroup(child);
  const fromMs = performance.now();
  const timer = setInterval(() => {
    const lastLine =
      output()
        .split(/[\r\n]/)
        .at(-1) || "still running";
    progress(`    ${Math.round((performance.now() - fromMs) / 1000)} s: ${lastLine.slice(0, 80)}`);
  }, PROGRESS_MS);
  signal.addEventListener("abort", endGroup);
  const { exitCode } = await run;
  signal.removeEventListener("abort", endGroup);
  clearInterval(timer);
  endGroup();
  closeSync(log);
  if (!hasSucceeded(command, exitCode))
    throw new InputError(
      `Cannot prepare ${copy.name}: "${command}" failed. Make it work in a fresh clone, or give another with --install or --setup. It said:\n${output().slice(-2000)}`,
    );
}
