// Says why a fork failed, and on which of the user's lines.

import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { pastLinks } from "../../base/paths.ts";
import { asPath, buildFolder, isWeirs } from "../../runtime/build/build_folder.ts";
import { stackPositions } from "../../runtime/build/source_map.ts";
import type { Exit } from "../../runtime/process.ts";
import type { Origin } from "../define/side.ts";
import type { Fault, Hook } from "./protocol.ts";

const NOT_FOUND = ["ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND", "ENOENT"];
const TAKEN = ["EADDRINUSE", "EBUSY", "EEXIST", "ELOCKED", "SQLITE_BUSY"];

export interface Failure {
  cause: string;
  location: string | null;
  /** Set where a file or a package was not found. */
  missing?: { path?: string };
  /** Another fork may have held what this one wanted, such as a port or a lock. */
  mayBeClash?: boolean;
}

export class ForkFailure extends Error {
  readonly failure: Failure;

  constructor(cause: string, facts: Partial<Failure> = {}) {
    super(cause);
    this.failure = { cause, location: null, ...facts };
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

export function failureAt(
  origin: Origin,
  { message, stack, hook, code = "", path }: Omit<Fault, "namesHook">,
): ForkFailure {
  const cause = message
    .replaceAll(buildFolder(), "")
    .replace(/\.weir-\w+\.mjs/g, "")
    .replaceAll(`${origin.folder}/`, "");
  // Node heads the stack of a syntax error with "file:line" alone.
  const frames = stackPositions(
    stack.replace(/^(\S.*:\d+)$/m, (head) => (/^(file:|\/)/.test(head) ? `${head}:1` : head)),
  );
  const isUsers = (file: string): boolean => !file.includes("/node_modules/") && !isWeirs(file);
  const innermost = frames.find(({ file }) => isUsers(file));
  const own = frames.find(({ file }) => file === origin.file);
  const { file, line } = own ?? innermost ?? { file: origin.file, line: hookLine(origin, hook) };
  const deeper = innermost && innermost.file !== file && `${relative(origin.folder, innermost.file)}:${innermost.line}`;
  // Where a package's entry is missing, `require` gives the path of its manifest.
  const lacking = path?.endsWith("/package.json") ? undefined : path;
  const missing = NOT_FOUND.includes(code)
    ? { path: lacking && pastLinks(resolve(origin.folder, asPath(lacking).replace(buildFolder(), ""))) }
    : undefined;
  return new ForkFailure(deeper ? `${cause} (in ${deeper})` : cause, {
    location: `${relative(origin.folder, file)}:${line}`,
    missing,
    mayBeClash: TAKEN.includes(code) || (!missing && (hook === "load" || hook === "setup")),
  });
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
