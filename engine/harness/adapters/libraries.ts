// The benchmark libraries whose files run as they are. In a fork, an import of one leads to its adapter.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { WEIR_ROOT } from "../../runtime/build/build_folder.ts";

const ADAPTERS = { vitest: "vitest.ts", tinybench: "tinybench.ts", mitata: "mitata.ts", benchmark: "benchmark_js.ts" };

export const ADAPTER_FILES: Record<string, string> = Object.fromEntries(
  Object.entries(ADAPTERS).map(([name, file]) => [name, join(WEIR_ROOT, "engine/harness/adapters", file)]),
);

/** A file that is written for Weir keeps the real libraries, which it may be measuring. */
export function mayNeedAdapters(file: string): boolean {
  return !/["'](weir-bench|[./]+\/engine\/mod\.ts)["']/.test(readFileSync(file, "utf8"));
}
