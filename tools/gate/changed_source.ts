// Whether a function's source differs between two revisions. Comments, types and layout do not count.
import { existsSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import type { AnyNode } from "acorn";
import { transform } from "esbuild";
import { childrenOf, parseModule } from "../../engine/gate/reach/syntax.ts";
import { isTypeScript } from "../../engine/runtime/build/build_folder.ts";

export interface SourceChange {
  source_changed: boolean;
  file_changed: boolean;
}

interface Written {
  /** Where it begins, from 1. */
  line: number;
  text: string;
}

export function loaderOf(path: string): "ts" | "tsx" | "jsx" {
  if (!isTypeScript(path)) return "jsx";
  return path.endsWith(".tsx") ? "tsx" : "ts";
}

async function functionsIn(path: string): Promise<Written[]> {
  const options = { loader: loaderOf(path), sourcemap: true, minifyWhitespace: true, target: "es2024" } as const;
  const { code, map } = await transform(readFileSync(path, "utf8"), options);
  const origins = new SourceMap(JSON.parse(map));
  const functions: Written[] = [];
  const nodes: AnyNode[] = [parseModule(code, true)];
  for (const node of nodes) {
    for (const child of childrenOf(node)) nodes.push(child);
    if (!node.type.includes("Function") || !node.loc) continue;
    const origin = origins.findEntry(node.loc.start.line - 1, node.loc.start.column);
    if ("originalLine" in origin)
      functions.push({ line: origin.originalLine + 1, text: code.slice(node.start, node.end) });
  }
  return functions;
}

/** For the function that begins on `line` of the file `after`. */
export async function sourceChange(before: string, after: string, line: number): Promise<SourceChange> {
  if (!existsSync(after)) return { source_changed: false, file_changed: false };
  if (!existsSync(before)) return { source_changed: true, file_changed: true };
  if (readFileSync(before).equals(readFileSync(after))) return { source_changed: false, file_changed: false };
  // Of a file that cannot be parsed, it is only known that it differs.
  const [old, current] = await Promise.all([before, after].map(functionsIn)).catch(() => [[], []]);
  const known = new Set(old.map(({ text }) => text));
  return { source_changed: current.some((one) => one.line === line && !known.has(one.text)), file_changed: true };
}
