// How a command of the user's is run.
import { spawnSync } from "node:child_process";
import { constants } from "node:os";

let hasBash: boolean | undefined;

const hasPipe = (command: string): boolean => /(?<!\|)\|(?!\|)/.test(command);

/** The program and its arguments. Not every sh can tell that an early part of a pipe has failed. */
export function shellFor(command: string): string[] {
  if (!hasPipe(command)) return ["sh", "-c", command];
  hasBash ??= spawnSync("bash", ["-c", ":"]).status === 0;
  return [...(hasBash ? ["bash", "--posix"] : ["sh"]), "-o", "pipefail", "-c", command];
}

/** A program that `head` has cut off has not failed. */
export function hasSucceeded(command: string, code: number | null): boolean {
  return code === 0 || (hasPipe(command) && code === 128 + constants.signals.SIGPIPE);
}
