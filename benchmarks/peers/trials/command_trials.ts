// How often do `compare --exec` and hyperfine find that a command is 5% slower, and how often do they cry wolf?
// The command is gzip on about 100 ms of text, of which the slower side has 21 parts where the other has 20.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "zx";
import { wholeNumber } from "../../../engine/base/quantity.ts";
import type { Comparison } from "../../../engine/formats/comparison.ts";
import { WEIR_ROOT } from "../../../engine/runtime/build/build_folder.ts";
import { temporaryFolder } from "../../../engine/runtime/temporary_folder.ts";
import { mean, twoSidedP, variance } from "../../../engine/stats/estimate.ts";
import { table } from "../../../reports/render/document.ts";
import { option, text } from "../../../tools/cli/arguments.ts";
import { progress } from "../../../tools/cli/progress.ts";
import { outputFlags, show } from "../../../tools/cli/show.ts";
import { defineTool } from "../../../tools/cli/tool.ts";
import { openLog } from "./trial_log.ts";

const COMMAND = "gzip -c text";
const PART = Array.from({ length: 16_000 }, (_, at) => `${100_000 + at}\n`).join("");
const PARTS = { slower: 21, same: 20 };
/** Weir's own rules, which hyperfine's times are also held to. */
const RULES = { alpha: 0.01, threshold: 1.02 };

type Word = "worse" | "better" | "none";

interface CommandTrial {
  planted: keyof typeof PARTS;
  number: number;
  budget: string;
  seconds: number;
  ratios: { weir: number | null; hyperfine: number };
  said: Record<string, Word>;
}

function sideWith(home: string, name: string, parts: number): string {
  mkdirSync(join(home, name));
  writeFileSync(join(home, name, "text"), PART.repeat(parts));
  return join(home, name);
}

function wordFor(ratio: number, isClear: boolean): Word {
  if (!isClear || Math.max(ratio, 1 / ratio) < RULES.threshold) return "none";
  return ratio > 1 ? "worse" : "better";
}

/** hyperfine gives no verdict. Its summary is a ratio with a ±, and its own script for a verdict is Welch's test. */
function hyperfineSays([before, after]: number[][]): { ratio: number; said: Record<string, Word> } {
  const ratio = mean(after) / mean(before);
  const spread = ratio * Math.hypot(...[before, after].map((times) => Math.sqrt(variance(times)) / mean(times)));
  const [a, b] = [before, after].map((times) => variance(times) / times.length);
  const degrees = (a + b) ** 2 / (a ** 2 / (before.length - 1) + b ** 2 / (after.length - 1));
  const p = twoSidedP((mean(after) - mean(before)) / Math.sqrt(a + b), degrees);
  const said = {
    "hyperfine, by Welch's test": wordFor(ratio, p < RULES.alpha),
    "hyperfine, by its ±": wordFor(ratio, Math.abs(ratio - 1) > spread),
  };
  return { ratio, said };
}

async function trialOf(
  sides: string[],
  budget: string,
  home: string,
): Promise<Omit<CommandTrial, "planted" | "number">> {
  const run = $({ cwd: home, quiet: true, nothrow: true });
  const read = (name: string) => JSON.parse(readFileSync(join(home, name), "utf8"));
  const fromMs = performance.now();
  const compared =
    await run`node ${join(WEIR_ROOT, "bin/weir.js")} compare ${sides} --exec ${COMMAND} --budget ${budget} --json weir.json`;
  const seconds = (performance.now() - fromMs) / 1000;
  if (compared.exitCode !== 0 && compared.exitCode !== 1) throw new Error(compared.stderr);
  const { results }: Comparison = read("weir.json");
  const [wall] = results.filter(({ metric }) => metric === "score");
  const weir = (["worse", "better"] as const).find((word) => results.some(({ verdict }) => verdict === word)) ?? "none";

  const runs = Math.round((1000 * seconds) / (Number(wall.baseline_score) + Number(wall.candidate_score)));
  const commands = sides.map((side) => COMMAND.replace("text", join(side, "text")));
  await run({ nothrow: false })`hyperfine -N --warmup 1 --runs ${runs} --export-json hyperfine.json ${commands}`;
  const times = read("hyperfine.json").results.map(
    (one: { times?: number[]; measurements: { time_wall_clock: { value: number } }[] }) =>
      one.times ?? one.measurements.map(({ time_wall_clock }) => time_wall_clock.value),
  );
  const { ratio, said } = hyperfineSays(times);
  return { budget, seconds, ratios: { weir: wall.ratio, hyperfine: ratio }, said: { Weir: weir, ...said } };
}

export default defineTool(import.meta, {
  description: "Count the verdicts of compare --exec and of hyperfine, which gets the time that Weir took",
  examples: ['make command-trials ARGS="--count 3"'],
  args: {
    count: option("Trials of each case", "N", wholeNumber(0), "20"),
    budget: option("Weir's --budget", "TIME", text, "60s"),
    log: option("The file that keeps the trials", "FILE", text, "results/command_trials.ndjson"),
    markdown: outputFlags.markdown,
  },
  async run(args, signal) {
    const { trials, add } = openLog<CommandTrial>(args.log);
    const home = temporaryFolder("trials");
    const base = sideWith(home, "base", PARTS.same);
    const others = { slower: sideWith(home, "slow", PARTS.slower), same: sideWith(home, "same", PARTS.same) };
    for (let number = 1; number <= args.count; number++) {
      for (const planted of ["slower", "same"] as const) {
        if (signal.aborted || trials.some((one) => one.number === number && one.planted === planted)) continue;
        const trial = await trialOf([base, others[planted]], args.budget, home);
        add({ planted, number, ...trial });
        progress(`${number}: ${planted}: ${Object.values(trial.said).join(", ")}, in ${trial.seconds.toFixed(1)} s`);
      }
    }
    const countOf = (planted: string, counts: (trial: CommandTrial) => boolean): string => {
      const own = trials.filter((trial) => trial.planted === planted);
      return `${own.filter(counts).length} in ${own.length}`;
    };
    const rows = Object.keys(trials[0]?.said ?? {}).map((judge) => [
      judge,
      countOf("slower", ({ said }) => said[judge] === "worse"),
      countOf("slower", ({ said }) => said[judge] === "better"),
      countOf("same", ({ said }) => said[judge] !== "none"),
    ]);
    const titles = ["Judge", ">5% slower: found", ">Called better", ">The same: false alarms"];
    await show({ title: "Command trials", blocks: [table(titles, rows)] }, args);
    return {};
  },
});
