// Says why a fork failed, and on which of the user's lines.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { isWeirs } from "../../runtime/build/build_folder.ts";
import { stackPositions } from "../../runtime/build/source_map.ts";
import type { Exit } from "../../runtime/process.ts";
import type { Origin } from "../define/side.ts";
import type { Hook } from "./protocol.ts";

export class ForkFailure extends Error {
  readonly location: string | null;

  constructor(message: string, location: string | null) {
    super(message);
    this.location = location;
  }
}

/** Where a hook is written, for a failure that has no frame of the user's: a check that returned false, a crash. */
function hookLine({ file, line }: Origin, hook: Hook): number {
  const lines = readFileSync(file, "utf8").split("\n");
  const rest = lines.slice(line - 1);
  const next = rest.findIndex((text, at) => at > 0 && /\b\w*[bB]enchmark\(/.test(text));
  const found = rest
    .slice(0, next < 0 ? undefined : next)
    .findIndex((text) => RegExp(`\\b${hook}\\s*[:(,]`).test(text));
  return line + Math.max(0, found);
}

export function failureAt(origin: Origin, cause: string, stack: string, hook: Hook): ForkFailure {
  // Node heads the stack of a syntax error with "file:line" alone.
  const frames = stackPositions(
    stack.replace(/^(\S.*:\d+)$/m, (head) => (/^(file:|\/)/.test(head) ? `${head}:1` : head)),
  );
  const isUsers = (file: string): boolean => !file.includes("/node_modules/") && !isWeirs(file);
  const innermost = frames.find(({ file }) => isUsers(file));
  const own = frames.find(({ file }) => file === origin.file);
  const { file, line } = own ?? innermost ?? { file: origin.file, line: hookLine(origin, hook) };
  const deeper = innermost && innermost.file !== file && `${relative(origin.folder, innermost.file)}:${innermost.line}`;
  return new ForkFailure(deeper ? `${cause} (in ${deeper})` : cause, `${relative(origin.folder, file)}:${line}`);
}

/** The cause of an end that the fork could not report itself. */
export function causeOfExit({ code, signal }: Exit, output: string): string {
  if (/heap out of memory|Allocation failed|invalid (size|table size|array length)/i.test(output)) {
    return "it ran out of memory. Look for a leak, or raise the limit with --node-args=--max-old-space-size=8192";
  }
  if (signal === "SIGKILL") return "it was killed (SIGKILL), as happens when the machine runs out of memory";
  const lastWords = output.trim().split("\n").slice(-3).join(" ").slice(-300);
  return `it ended with ${signal ?? `exit code ${code}`}${lastWords && `: ${lastWords}`}`;
}
