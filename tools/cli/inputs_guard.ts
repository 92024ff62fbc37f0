// The one guard that keeps a tool's output from replacing what the tool reads.
import { statSync } from "node:fs";
import { InputError } from "../../engine/base/errors.ts";
import { filesRead } from "../../engine/base/files.ts";
import { type Arguments, flagOf } from "./arguments.ts";

let mayReplace = (): boolean => false;

/** The same for every name of one file. A pipe or a device has none, since it is written into. */
function inodeOf(path: string): string | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return undefined;
  }
}

export function refuseToReplaceInput(path: string, flag: string): void {
  const identity = inodeOf(path);
  if (identity === undefined || mayReplace() || ![...filesRead].some((one) => inodeOf(one) === identity)) return;
  throw new InputError(
    `Cannot write ${path}: it is one of this run's inputs. Give ${flag} another file, or --overwrite to replace it with a complete result.`,
  );
}

/** Refuses before the work begins, as far as the arguments show it. A file that is found later is kept by `show`. */
export function guardInputs(declared: Arguments, args: Record<string, unknown>, signal: AbortSignal): void {
  mayReplace = () => args.overwrite === true && !signal.aborted;
  const given = Object.entries(declared).flatMap(([name, argument]) =>
    [args[name]].flat().flatMap((path) => (typeof path === "string" ? [{ ...argument, name, path }] : [])),
  );
  for (const { path, kind, hint, isOutput } of given)
    if (!isOutput && (kind.startsWith("positional") || hint === "FILE" || hint === "PATH")) filesRead.add(path);
  for (const { path, name, isOutput } of given) if (isOutput) refuseToReplaceInput(path, flagOf(name));
}
