// Runs each test file in its own process, and guards against uvu's ways of passing without testing:
// no file matches, a file forgets `test.run()`, or a test never settles.
// Usage: run_tests.ts [--integration] [--covered] [REGEX over paths]
// With COVERAGE=DIR, those of `make test` and the covered ones leave their coverage there.

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { parseArgs, stripVTControlCharacters } from "node:util";
import { $, glob } from "zx";

/** An integration test with this line asserts nothing about real time, so it may run beside another. */
const UNTIMED = /^\/\/ Untimed\b/m;
/** Coverage makes each tool start slowly, so only the integration tests that add most to it have it. */
const COVERED = /^\/\/ (Untimed|Light)\b.* counts for coverage/m;
/** A timed test with this line mostly waits, so one core is enough for it. */
const LIGHT = /^\/\/ Light\b/m;

const options = { integration: { type: "boolean" }, covered: { type: "boolean" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const integration = values.integration ?? false;
const files = (await glob("**/*_test.ts", { gitignore: true, ignore: ["**/node_modules"] }))
  .filter(
    (file) => file.endsWith("_integration_test.ts") === integration && new RegExp(positionals[0] ?? "").test(file),
  )
  .sort()
  // Those of the tools take longest, and one of them at the end would leave the other lanes idle.
  .reverse();
const isUntimed = (file: string): boolean => !integration || UNTIMED.test(readFileSync(file, "utf8"));
const isCovered = (file: string): boolean => !integration || COVERED.test(readFileSync(file, "utf8"));
const coverage = process.env.COVERAGE && resolve(process.env.COVERAGE);
let passed = 0;
let failed = files.length === 0 ? 1 : 0;

async function runFile(file: string): Promise<void> {
  const covering = coverage && isCovered(file) ? { NODE_V8_COVERAGE: coverage, WEIR_FORK_COVERAGE: coverage } : {};
  const result = await $({
    env: { ...process.env, ...covering },
    nothrow: true,
    quiet: true,
    timeout: integration ? "15m" : "3m",
  })`node --import tsx ${file}`;
  const output = stripVTControlCharacters(result.stdall);
  const count = (name: string): number => Number(new RegExp(`^ +${name}: +(\\d+)`, "m").exec(output)?.[1] ?? 0);
  const ok = result.ok && count("Total") > 0 && count("Passed") === count("Total");
  passed += count("Passed");
  if (!ok) failed += Math.max(1, count("Total") - count("Passed"));
  console.log(`${ok ? "ok  " : "FAIL"} ${file} (${count("Passed")} in ${(result.duration / 1000).toFixed(1)} s)`);
  for (const line of output.split("\n")) if (line.startsWith("skipped: ")) console.log(`     ${line}`);
  if (!ok) console.log(count("Total") > 0 ? output : `${output}\nNo test finished. Does the file call test.run()?`);
}

async function runInLanes(queue: string[], lanes: number): Promise<void> {
  async function lane(): Promise<void> {
    for (let file = queue.shift(); file !== undefined; file = queue.shift()) await runFile(file);
  }
  await Promise.all(Array.from({ length: lanes }, lane));
}

await runInLanes(files.filter(values.covered ? isCovered : isUntimed), availableParallelism() + 1);
const timed = values.covered ? [] : files.filter((file) => !isUntimed(file));
const isLight = (file: string): boolean => LIGHT.test(readFileSync(file, "utf8"));
// The brokers take longest of these.
await runInLanes(timed.filter(isLight).reverse(), availableParallelism());
// The others drive real load, so each has the machine to itself.
await runInLanes(
  timed.filter((file) => !isLight(file)),
  1,
);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
