// How often does a live comparison give the right verdict on real code? Beside it, tinybench and mitata.

import { median } from "simple-statistics";
import { groupBy } from "../../../engine/base/group_by.ts";
import { wholeNumber } from "../../../engine/base/quantity.ts";
import { seededRandom } from "../../../engine/stats/random.ts";
import { type Block, section, table } from "../../../reports/render/document.ts";
import { option, regex, text } from "../../../tools/cli/arguments.ts";
import { progress } from "../../../tools/cli/progress.ts";
import { outputFlags, show } from "../../../tools/cli/show.ts";
import { defineTool } from "../../../tools/cli/tool.ts";
import { resample } from "./resampling.ts";
import { CASES, counterpartOf, isPeer, nameOf, type Outcome, runTrial } from "./trial_cases.ts";
import { openLog } from "./trial_log.ts";

const VERDICTS = ["worse", "better", "not_slower", "equivalent", "inconclusive"];
const VERDICT_TITLES = VERDICTS.map((word) => `>${word}`);
const RESAMPLED_RUNS = 1000;

function missesTruth({ interval_percent, truth_percent }: Outcome): boolean {
  const [low, high] = interval_percent ?? [truth_percent, truth_percent];
  return truth_percent < low || truth_percent > high;
}

function verdictTable(trials: Outcome[], keyOf: (trial: Outcome) => string): Block {
  const rows = [...groupBy(trials, keyOf)].map(([name, group]) => [
    name,
    String(group.length),
    ...VERDICTS.map((word) => String(group.filter(({ verdict }) => verdict === word).length)),
    String(group.filter(missesTruth).length),
    (median(group.map(({ elapsed_ms }) => elapsed_ms)) / 1000).toFixed(1),
  ]);
  return table(["Case", ">Trials", ...VERDICT_TITLES, ">Missed", ">Median s"], rows.sort());
}

function resampledTable(trials: Outcome[]): Block {
  const hasPairs = trials.some(({ tool, plant }) => tool === "weir" && plant === "harmless edit");
  const rows = (hasPairs ? [0, 2, 3, 5] : []).map((percent) => {
    const { verdicts, medianPairs } = resample(trials, percent, RESAMPLED_RUNS, seededRandom(1));
    return [`${percent}%`, ...VERDICTS.map((word) => String(verdicts[word] ?? 0)), String(medianPairs)];
  });
  return table(["Slower by", ...VERDICT_TITLES, ">Median pairs"], rows);
}

/** Each side's time over the plain loop's, with the planted slowdown taken out of the candidate's. */
function plainLoopTable(trials: Outcome[]): Block {
  const loops = trials.filter(({ tool }) => tool === "plain loop");
  const rows = [...groupBy(loops, ({ body }) => body)].map(([body, group]) => {
    const ratios = group.map((loop) => {
      const sidesNs = [Number(loop.baseline_ns), Number(loop.candidate_ns) / (1 - loop.truth_percent / 100)];
      return sidesNs.map((ns) => ns / Number(loop.plain_loop_ns));
    });
    const medians = [0, 1].map((side) => median(ratios.map((both) => both[side])));
    const figures = [...medians, Math.min(...ratios.flat()), Math.max(...ratios.flat())];
    return [body, String(group.length), ...figures.map((ratio) => ratio.toFixed(2))];
  });
  return table(["Body", ">Trials", ">Baseline", ">Candidate", ">Least", ">Most"], rows);
}

export default defineTool(import.meta, {
  description: "Count the verdicts of live comparisons whose truth is known",
  examples: ["make trials ARGS=\"--cases 'weir, 5%' --count 4\""],
  args: {
    cases: option("Only the cases whose names match, such as 'weir, 5% slower, yaml'", "REGEX", regex, "."),
    count: option("Trials of each case", "N", wholeNumber(0), "10"),
    log: option("The file that keeps the trials", "FILE", text, "results/trials.ndjson"),
    markdown: outputFlags.markdown,
  },
  async run(args, signal) {
    const { trials, add } = openLog<Outcome>(args.log);
    const cases = CASES.filter((one) => args.cases.test(nameOf(one)));
    // Round by round, so that a change in the machine touches all cases alike.
    for (let number = 1; number <= args.count; number++) {
      for (const one of cases) {
        if (signal.aborted || trials.some((trial) => nameOf(trial) === nameOf(one) && trial.number === number))
          continue;
        const weir = counterpartOf(one, number, trials);
        if (isPeer(one) && weir === undefined) {
          progress(`${nameOf(one)} is left out until Weir's own trial ${number} has run.`);
          continue;
        }
        const trial = await runTrial(one, number, weir?.elapsed_ms ?? 0, signal);
        if (signal.aborted) break;
        add(trial);
        progress(`${number}: ${nameOf(one)}: ${trial.verdict ?? "timed"} in ${(trial.elapsed_ms / 1000).toFixed(1)} s`);
      }
    }
    const judged = trials.filter((trial) => trial.verdict !== undefined && args.cases.test(nameOf(trial)));
    const blocks: Block[] = [
      { type: "text", text: "Missed counts the intervals that do not hold the truth." },
      ...section("All bodies", [verdictTable(judged, ({ tool, plant }) => `${tool}, ${plant}`)]),
      ...section("Each body", [verdictTable(judged, nameOf)]),
      ...section(`The harmless edits' pairs, drawn anew ${RESAMPLED_RUNS} times for each body`, [
        resampledTable(trials),
      ]),
      ...section("Weir's time over a plain loop's: medians, and the range", [plainLoopTable(trials)]),
    ];
    await show({ title: "Live trials", blocks }, args);
    return {};
  },
});
