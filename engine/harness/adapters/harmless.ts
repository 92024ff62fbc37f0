// Once a run is skipped, the file's results are empty. It must not print them, or write them over real ones.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { devNull } from "node:os";
import { script } from "./cases.ts";

type Method = (...args: unknown[]) => unknown;

/** Returns the function that undoes it. */
export function replace(owner: object, name: string, replacement: (original: Method) => Method): () => void {
  const original = Reflect.get(owner, name);
  Reflect.set(owner, name, replacement(original.bind(owner)));
  return () => Reflect.set(owner, name, original);
}

/** Other writes go through: they may be the input of the next case. */
function holdsResults(content: unknown): boolean {
  if (typeof content !== "string" || !/\b(NaN|null)\b/.test(content)) return false;
  return [...script.skipped].some((name) => content.includes(name));
}

function withoutResults(write: Method): Method {
  return (path, content, ...rest) => {
    if (!holdsResults(content)) return write(path, content, ...rest);
    script.notes.add(`Its write to ${path} is left out, since its own run has no results under Weir.`);
    return write(devNull, "", ...rest);
  };
}

function mutedAfterRun(write: Method): Method {
  return (...args) => (script.skipped.size === 0 ? write(...args) : write("", ...args.slice(1)));
}

/** Returns the function that ends it. */
export function keepHarmless(): () => void {
  const undoings = [
    ...[process.stdout, process.stderr].map((stream) => replace(stream, "write", mutedAfterRun)),
    ...["writeFile", "writeFileSync", "appendFile", "appendFileSync"].map((name) => replace(fs, name, withoutResults)),
    ...["writeFile", "appendFile"].map((name) => replace(fs.promises, name, withoutResults)),
  ];
  syncBuiltinESMExports();
  return () => {
    // A file may have kept one of the replacements, which from now on lets all through.
    script.skipped.clear();
    for (const undo of undoings) undo();
    syncBuiltinESMExports();
  };
}
