// Runs each test file in its own process, and guards against uvu's ways of passing without testing:
// no file matches, a file forgets `test.run()`, or a test never settles.
// Usage: run_tests.ts [--integration] [REGEX over paths]
import { availableParallelism } from "node:os";
import { parseArgs, stripVTControlCharacters } from "node:util";
import { $, glob } from "zx";

const { values, positionals } = parseArgs({ options: { integration: { type: "boolean" } }, allowPositionals: true });
const integration = values.integration ?? false;
const files = (await glob("**/*_test.ts", { gitignore: true, ignore: ["**/node_modules"] }))
  .filter(
    (file) => file.endsWith("_integration_test.ts") === integration && new RegExp(positionals[0] ?? "").test(file),
  )
  .sort()
  // Those of the tools take longest, and one of them at the end would leave the other lanes idle.
  .reverse();
let passed = 0;
let failed = files.length === 0 ? 1 : 0;

async function runFile(file: string): Promise<void> {
  const result = await $({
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

// Integration tests drive real load, so they have the machine to themselves.
const lanes = Array.from({ length: integration ? 1 : availableParallelism() + 1 }, async () => {
  for (let file = files.shift(); file !== undefined; file = files.shift()) await runFile(file);
});
await Promise.all(lanes);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
