// Runs the races behind docs/performance.md, one after another. The first argument picks races by name.
// Each race's result is kept as JSON, in the folder that the second names.

import { join } from "node:path";
import { $, which } from "zx";
import { writeJson } from "../../engine/base/files.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { measurePaired, type PairedOptions } from "../../engine/gate/pairing.ts";
import { pick, type Selection, sidesOf } from "../../engine/harness/define/select.ts";
import type { Side } from "../../engine/harness/define/side.ts";
import { judgeAgainstFirst } from "../../reports/judge/against_first.ts";
import { formatChange, formatInterval } from "../../reports/render/numbers.ts";
import { catalogueOf } from "../../tools/bench/catalogue.ts";
import { progress } from "../../tools/cli/progress.ts";
import { profiled } from "../../tools/profile/profile_run.ts";

const inFile = (name: string): string[] => ["--file", `benchmarks/peers/${name}_race.ts`];
const byContender = (file: string, selector: string, budget: string): string[] => [
  "race",
  selector,
  ...inFile(file),
  "--by",
  "contender",
  "--budget",
  budget,
];

const RACES: Record<string, string[]> = {
  threads: byContender("pipeline", "Thread|Exchange", "70s"),
  libraries: byContender("pipeline", "Libraries", "150s"),
  flink: byContender("pipeline", "Flink", "300s"),
  "clicks beside DuckDB": [...byContender("clicks", "Clicks", "40s"), "-p", "contender=duckdb,one"],
  "clicks on threads": [...byContender("clicks", "Clicks", "40s"), "-p", "contender=one,two"],
  boundary: byContender("feature", "BoundaryCost", "90s"),
  "orders as NDJSON": byContender("orders", "Orders.ndjson", "150s"),
  "orders fed": byContender("orders", "Orders.feed", "110s"),
  start: byContender("harness", "ToolStart", "20s"),
  ring: ["race", "IntermediateQueue", "--budget", "50s"],
  nexmark: [
    "race",
    "Nexmark",
    "-p",
    "runner=loop,engine",
    "-p",
    "events=10000000",
    "--by",
    "runner",
    "--budget",
    "70s",
  ],
  ...Object.fromEntries(
    ["1ns", "10ns", "1us", "1ms"].map((size) => [
      `reading ${size}`,
      ["race", `Reading.${size}`, ...inFile("harness"), "--budget", "25s"],
    ]),
  ),
  fork: byContender("harness", "ForkStart", "20s"),
  empty: ["bench", "EmptyBody", ...inFile("harness")],
  ...Object.fromEntries(
    ["module", "tcp", "nats", "http", "oneBody", "log"].map((name) => [
      `driver ${name}`,
      byContender("driver", `Driver.${name}`, "100s"),
    ]),
  ),
  scale: ["bench", ...inFile("scale")],
  "scale flood": ["bench", ...inFile("flood")],
  "scale of rows": ["bench", ...inFile("row_scale")],
};

const { signal } = new AbortController();
const [, , picked = "", folder = "results/peers"] = process.argv;
const fileOf = (name: string): string => join(folder, `${name.toLowerCase().replace(/\W+/g, "_")}.json`);

async function sidesIn(file: string, selection: Selection): Promise<Side[]> {
  return sidesOf(pick(await catalogueOf(".", [file], selection, { signal, progress }), selection), selection);
}

async function printChange(name: string, sides: Side[], options: Partial<PairedOptions>): Promise<void> {
  const { rows, results } = await measurePaired(sides, {
    judge: judgeAgainstFirst,
    thresholdPercent: 2,
    signal,
    ...options,
  });
  const [[row]] = rows;
  await writeJson(fileOf(name), { ...row, forks: results.map(({ forks }) => forks.flat()) });
  if (row.change_percent === null) throw new Error(`${name}: ${row.reason}`);
  console.log(`${name}: ${formatChange(row.change_percent)} ${formatInterval(row.interval_percent, formatChange)}`);
}

/** No tool compares a profiled score, so this asks the harness itself. */
async function profilerCost(): Promise<void> {
  const selection = { include: [/RuntimeBenchmark/], params: { processorCount: ["4"] }, plan: { warmupTimeMs: 200 } };
  const [side] = await sidesIn("benchmarks/runtime_bench.ts", selection);
  const { profiler, ...sampled } = profiled(side, "cpu");
  const sides = [side, { ...sampled, profiler: profiler && { ...profiler, name: undefined } }];
  await printChange(`${side.name} under profile cpu`, sides, { widthPercent: 4 });
}

/** Each feature beside the plain job, and the plain job beside itself as the control. */
async function featureCosts(): Promise<void> {
  const sides = await sidesIn("benchmarks/peers/feature_race.ts", { include: [/FeatureCost/] });
  for (const side of sides) {
    const options = { atOnce: true, widthPercent: 2, budgetMs: 100_000 };
    await printChange(`CPU time for a row with ${side.params.feature}`, [{ ...sides[0] }, side], options);
  }
}

async function watchCosts(): Promise<void> {
  const all = await sidesIn("benchmarks/peers/watch_race.ts", {});
  for (const [form, sides] of groupBy(all, ({ params }) => String(params.form)))
    await printChange(`CPU time for a row of watched ${form}`, sides, {
      atOnce: true,
      widthPercent: 2,
      budgetMs: 100_000,
    });
}

const wanted = new RegExp(picked);
for (const [name, args] of Object.entries(RACES).filter(([name]) => wanted.test(name))) {
  if (name === "flink" && !process.env.FLINK_HOME)
    console.log("Flink is left out: set FLINK_HOME, as `make flink-demo` explains.");
  else if (name.includes("DuckDB") && !(await which("duckdb", { nothrow: true })))
    console.log("DuckDB is left out: put conda-forge's duckdb-cli on the PATH.");
  else if (!(await $({ stdio: "inherit", nothrow: true })`node bin/weir.js ${args} --json ${fileOf(name)}`).ok)
    process.exitCode = 1;
}
if (wanted.test("features")) await featureCosts();
if (wanted.test("watch")) await watchCosts();
if (wanted.test("profiler")) await profilerCost();
