import { existsSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, resolve } from "node:path";
import { asPath, builtPath, isTypeScript, sourcePath } from "./build_folder.ts";

/** Lines and columns count from 1. */
export interface Position {
  file: string;
  line: number;
  column: number;
}

const maps = new Map<string, SourceMap | undefined>();

/** Maps a place in running code, given by its path or URL, back to its source. Call it in the tool that built it. */
export function originalPosition({ file, line, column }: Position): Position {
  const path = asPath(file);
  // TypeScript that was loaded by `require` runs under its own name.
  const mapPath = isTypeScript(path) ? builtPath(path, ".cjs.map") : `${path}.map`;
  if (!maps.has(mapPath)) {
    maps.set(mapPath, existsSync(mapPath) ? new SourceMap(JSON.parse(readFileSync(mapPath, "utf8"))) : undefined);
  }
  const entry = maps.get(mapPath)?.findEntry(line - 1, column - 1);
  if (entry === undefined || !("originalLine" in entry)) return { file: sourcePath(path), line, column };
  const built = isTypeScript(path) || sourcePath(path) !== path;
  return {
    file: built ? sourcePath(path) : resolve(dirname(path), entry.originalSource),
    line: entry.originalLine + 1,
    column: entry.originalColumn + 1,
  };
}

const FRAME = /(?<=at (?:async )?|\(|^)((?:file:\/\/)?\/.+?):(\d+):(\d+)(?=\)?$)/gm;

/** The places in a stack trace, innermost first, in the code as it ran. */
export function framesOf(stack: string): Position[] {
  return [...stack.matchAll(FRAME)].map(([, file, line, column]) => ({
    file,
    line: Number(line),
    column: Number(column),
  }));
}

/** The same, in their sources. */
export function stackPositions(stack: string): Position[] {
  return framesOf(stack).map(originalPosition);
}

export function originalStack(stack: string): string {
  return stack.replace(FRAME, (frame) => Object.values(stackPositions(frame)[0]).join(":"));
}
