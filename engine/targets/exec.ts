import type { Readable, Writable } from "node:stream";
import type { OpenTarget } from "../load/target.ts";
import { startProcess } from "../runtime/process.ts";
import { lineSender, readLines } from "./lines.ts";

/** Parameters reach a program in its environment, and so stay text. */
export function variablesOf(params: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(params).map(([name, value]) => [`WEIR_${name.toUpperCase()}`, String(value)]),
  );
}

/** A program that reads and writes JSON lines. */
export function execTarget(
  command: string,
  params: Record<string, unknown>,
  onStart?: (pid: number) => void,
): OpenTarget {
  return async (listener) => {
    const child = startProcess("sh", ["-c", command], { ownStdout: true, env: variablesOf(params) });
    const { stdin, stdout, pid } = child.process;
    if (pid !== undefined) onStart?.(pid);
    readLines(stdout as Readable, listener);
    void child.exited.then(({ code, signal }) =>
      code === 0 ? listener.closed("exited") : listener.fail(`it ended with ${signal ?? `exit code ${code}`}`),
    );
    return {
      pid,
      send: lineSender(stdin as Writable),
      end: () => void stdin?.end(),
      stop: () => child.stop(500),
      errorOutput: child.outputTail,
    };
  };
}
