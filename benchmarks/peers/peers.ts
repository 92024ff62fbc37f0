// Runs the races behind docs/performance.md, one after another. An argument picks races by name.
import { $ } from "zx";
import { pick, sidesOf } from "../../engine/harness/define/select.ts";
import { catalogueOf } from "../../tools/cli/harness_flags.ts";
import { measurePaired } from "../../tools/gate/paired.ts";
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
  threads: byContender("pipeline", "Thread|Exchange", "45s"),
  libraries: byContender("pipeline", "Libraries", "100s"),
  flink: byContender("pipeline", "Flink", "180s"),
  ring: ["race", "IntermediateQueue", "--budget", "25s"],
  nexmark: ["race", "Nexmark", "-p", "runner=loop,engine", "--by", "runner", "--budget", "35s"],
  features: ["bench", ...inFile("feature")],
  ...Object.fromEntries(
    ["1ns", "10ns", "1us", "1ms"].map((size) => [
      `reading ${size}`,
      ["race", `Reading.${size}`, ...inFile("harness"), "--budget", "25s"],
    ]),
  ),
  fork: byContender("harness", "ForkStart", "20s"),
  empty: ["bench", "EmptyBody", ...inFile("harness")],
  ...Object.fromEntries(
    ["module", "tcp", "nats"].map((name) => [`driver ${name}`, byContender("driver", `Driver.${name}`, "60s")]),
  ),
  scale: ["bench", ...inFile("scale")],
};

/** No tool compares a profiled score, so this asks the harness itself. */
async function profilerCost(): Promise<void> {
  const { signal } = new AbortController();
  const selection = { include: [/RuntimeBenchmark/], params: { processorCount: ["4"] }, plan: { warmupTimeMs: 200 } };
  const [side] = sidesOf(
    pick(await catalogueOf(".", ["benchmarks/runtime_bench.ts"], selection, signal), selection),
    selection,
  );
  const { profiler, ...sampled } = profiled(side, "cpu");
  const sides = [side, { ...sampled, profiler: profiler && { ...profiler, name: undefined } }];
  const [[{ change_percent, interval_percent }]] = (
    await measurePaired(sides, { thresholdPercent: 2, widthPercent: 4, signal })
  ).rows;
  console.log(
    `${side.name} under profile cpu: ${change_percent?.toFixed(1)}% (${interval_percent?.map((end) => end.toFixed(1)).join(" to ")})`,
  );
}

const wanted = new RegExp(process.argv[2] ?? "");
for (const [name, args] of Object.entries(RACES).filter(([name]) => wanted.test(name))) {
  if (name === "flink" && !process.env.FLINK_HOME)
    console.log("Flink is left out: set FLINK_HOME, as `make flink-demo` explains.");
  else if (!(await $({ stdio: "inherit", nothrow: true })`node bin/weir.js ${args}`).ok) process.exitCode = 1;
}
if (wanted.test("profiler")) await profilerCost();
