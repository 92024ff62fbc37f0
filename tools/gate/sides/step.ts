// One command that prepares a side, such as an install or a build.
import { stripVTControlCharacters } from "node:util";
import { InputError } from "../../../engine/base/errors.ts";
import { startProcess } from "../../../engine/runtime/process.ts";
import { progress } from "../../cli/progress.ts";
import type { Revision } from "./revision.ts";

const PROGRESS_MS = 5000;

/** The command is the user's own, or one of Weir's. */
export async function runStep(command: string, cwd: string, { name }: Revision, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  progress(`${name}: ${command}`);
  const child = startProcess("sh", ["-c", command], { cwd, stdio: ["ignore", "pipe", "pipe"] });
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
  const { code } = await child.exited;
  signal.removeEventListener("abort", stop);
  clearInterval(timer);
  if (code !== 0)
    throw new InputError(
      `Cannot prepare ${name}: "${command}" failed. Make it work in a fresh clone, or give another with --install or --setup. It said:\n${child.outputTail().slice(-2000)}`,
    );
}
