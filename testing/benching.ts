// What the tests of `weir bench` share.
import type { Report, Result } from "../engine/formats/report.ts";
import { readJson, scratch } from "./project.ts";

export const QUICK = ["-f", "1", "-wi", "1", "-i", "2", "-w", "20ms", "-r", "20ms"];
const IMPORT = 'import { benchmark, streamBenchmark, targetBenchmark } from "weir-bench";\n';

/** A folder with these benchmarks. Their source starts on line 2. */
export function project(source: string, others: Record<string, string> = {}): string {
  return scratch({ "bench/a_bench.ts": IMPORT + source, ...others });
}

/** The results of a run with `--output run`. */
export function byName(folder: string): Record<string, Result> {
  const { results } = readJson(folder, "run/bench.report.json") as Report;
  return Object.fromEntries(results.map((one) => [one.benchmark, one]));
}
