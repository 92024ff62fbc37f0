// The benchmark libraries whose files run as they are. In a fork, an import of one leads to its adapter.
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { WEIR_ROOT } from "../../runtime/build/build_folder.ts";
import { fileAt } from "../../runtime/build/resolution.ts";

const ADAPTERS = {
  vitest: "vitest.ts",
  tinybench: "tinybench.ts",
  mitata: "mitata.ts",
  benchmark: "benchmark_js.ts",
  cronometro: "cronometro.ts",
};

export const ADAPTER_FILES: Record<string, string> = Object.fromEntries(
  Object.entries(ADAPTERS).map(([name, file]) => [name, join(WEIR_ROOT, "engine/harness/adapters", file)]),
);

/** A larger file is data or a bundle. */
const MAX_SOURCE_BYTES = 2 ** 20;
const IMPORT = /(?:\bfrom|\brequire\(|\bimport\(?)\s*["'`]([^"'`\n]+)["'`]/g;
const FILE_NAME = /["'`]([^"'`\n]+\.[cm]?[jt]s)["'`]/g;
/** A test imports vitest too, but not these. */
const BENCH_OF_MODULE =
  /\{[^{}]*\b(bench|\w*[bB]enchmark)\b[^{}]*\}\s*(?:from|=\s*require\()\s*["'](vitest|weir-bench)["']/;

/** Without the lines that are commented out, and the imports of types. */
export function sourceOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size > MAX_SOURCE_BYTES) return "";
  return readFileSync(file, "utf8").replace(/^\s*(\/\/|\*|import type\b).*/gm, "");
}

export const importsIn = (source: string): string[] => [...source.matchAll(IMPORT)].map(([, name]) => name);

export function importsLibrary(source: string): boolean {
  return (
    BENCH_OF_MODULE.test(source) || importsIn(source).some((name) => name !== "vitest" && Object.hasOwn(ADAPTERS, name))
  );
}

/** The files that it imports by their paths, or starts as workers. */
export function filesNamedIn(file: string, source: string): string[] {
  const imported = importsIn(source).filter((name) => name.startsWith("."));
  const started = /\bnew (\w+\.)?Worker\(/.test(source) ? [...source.matchAll(FILE_NAME)].map(([, name]) => name) : [];
  const found = [...imported, ...started].flatMap((name) => fileAt(join(dirname(file), name)) ?? []);
  return found.filter((path) => path !== file);
}

/** Whether it imports a library, itself or through the files that it names. */
export function usesLibrary(file: string, seen = new Set<string>()): boolean {
  if (seen.has(file)) return false;
  seen.add(file);
  const source = sourceOf(file);
  return importsLibrary(source) || filesNamedIn(file, source).some((named) => usesLibrary(named, seen));
}

/** A file that is written for Weir keeps the real libraries, which it may be measuring. */
export function mayNeedAdapters(file: string): boolean {
  return !/["'](weir-bench|[./]+\/engine\/mod\.ts)["']/.test(readFileSync(file, "utf8"));
}

/** A project may have vitest's API as globals, so the name that vitest gives its files counts too. */
export function isForVitest(file: string): boolean {
  const imported = importsIn(sourceOf(file));
  const hasOther = imported.some((name) => name === "weir-bench" || Object.hasOwn(ADAPTERS, name));
  return imported.includes("vitest") || (/\.bench(mark)?\.\w+$/.test(file) && !hasOther);
}
