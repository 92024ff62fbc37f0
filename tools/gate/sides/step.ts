// One command that prepares a side, such as an install or a build.

import { stripVTControlCharacters } from "node:util";
import { InputError } from "../../../engine/base/errors.ts";
import { startProcess } from "../../../engine/runtime/process.ts";
import { hasSucceeded, shellFor } from "../../../engine/runtime/shell.ts";
import { progress } from "../../cli/progress.ts";
import { environmentOf } from "./environment.ts";
import type { Copy } from "./revision.ts";

const PROGRESS_MS = 5000;

/** The command is the user's own, or one of Weir's. */
export async function runStep(command: string, cwd: string, copy: Copy, signal: AbortSignal): Promise<void> {
  const { name } = copy;
  signal.throwIfAborted();
  progress(`${name}: ${command}`);
  const [shell, ...args] = shellFor(command);
  const child = startProcess(shell, args, {
    cwd,
    env: environmentOf(copy),
    guarded: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const fromMs = performance.now();
  const timer = setInterval(() => {
    const lastLine =
      stripVTControlCharacters(child.outputTail())
        .trim()
        .split(/[\r\n]/)
        .at(-1) || "still running";
    progress(`    ${Math.round((performance.now() - fromMs) / 1000)} s: ${lastLine.slice(0, 80)}`);
  }, PROGRESS_MS);
  const stop = (): unknown => child.stop();
  signal.addEventListener("abort", stop);
  const exit = await child.exited;
  signal.removeEventListener("abort", stop);
  clearInterval(timer);
  if (!hasSucceeded(command, exit))
    throw new InputError(
      `Cannot prepare ${name}: "${command}" failed. Make it work in a fresh clone, or give another with --install or --setup. It said:\n${child.outputTail().slice(-2000)}`,
    );
}
