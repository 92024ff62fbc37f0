import { InputError } from "../../engine/base/errors.ts";
import { readSystemFile } from "../../engine/runtime/usage.ts";
import { isModule } from "../diagnose/sources.ts";

const DEFAULT_EXPORT =
  /\bexport\s*(default\b|=|\{[^}]*\bdefault\b)|\bas\s+default\b|\bmodule\.exports\b|\bexports\.default\b/;
const COMMENT = /^\s*(\/\/|\/?\*).*/gm;

/** Loading a script would run it, so its text decides. */
export function refuseScript(path: string): void {
  const code = isModule(path) ? readSystemFile(path) : undefined;
  if (code === undefined || DEFAULT_EXPORT.test(code.replace(COMMENT, ""))) return;
  throw new InputError(
    `Cannot drive ${path}: it has no default export, so it is a script, and was not run. To see what it waits on, use weir diagnose --exec "node ${path}".`,
  );
}
