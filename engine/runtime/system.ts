// What Weir needs of the operating system. Tests hide Linux's own parts here, to run as on macOS.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { InputError } from "../base/errors.ts";

/** Where Linux tells of processes. The variable is for tests. */
export const PROC = process.env.WEIR_PROC ?? "/proc";

export function hasProc(): boolean {
  return existsSync(`${PROC}/self/stat`);
}

let hasPerl: boolean | undefined;

export function hasPerlOnLinux(): boolean {
  hasPerl ??= hasProc() && spawnSync("perl", ["-e", "1"]).status === 0;
  return hasPerl;
}

/** Building, starting and ending measured processes rest on POSIX paths, `sh` and process groups. */
export function refuseWindows(): void {
  if (process.platform !== "win32") return;
  throw new InputError(
    "Weir cannot measure on Windows. Run it in WSL, which `wsl --install` sets up. " +
      "regression_report, save_result and trend work here as they are.",
  );
}
