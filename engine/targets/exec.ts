import type { Readable, Writable } from "node:stream";
import type { OpenTarget } from "../load/target.ts";
import { startProcess } from "../runtime/process.ts";
import { lineSender, readLines } from "./lines.ts";

/** A program that reads and writes JSON lines. Parameters reach it in its environment, and so stay text. */
export function execTarget(
  command: string,
  params: Record<string, unknown>,
  onStart?: (pid: number) => void,
): OpenTarget {
  return async (listener) => {
    const env = Object.fromEntries(
      Object.entries(params).map(([name, value]) => [`WEIR_${name.toUpperCase()}`, String(value)]),
    );
    const child = startProcess("sh", ["-c", command], { ownStdout: true, env });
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
