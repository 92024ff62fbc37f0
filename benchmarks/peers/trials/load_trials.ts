// How often do `capacity` and `feed` find a capacity, a tail, a recovery time or a leak that is known?
import { median } from "simple-statistics";
import { wholeNumber } from "../../../engine/base/quantity.ts";
import { seededRandom } from "../../../engine/stats/random.ts";
import { table } from "../../../reports/render/document.ts";
import { option, regex, text } from "../../../tools/cli/arguments.ts";
import { progress } from "../../../tools/cli/progress.ts";
import { outputFlags, show } from "../../../tools/cli/show.ts";
import { defineTool } from "../../../tools/cli/tool.ts";
import { LOAD_CASES, type LoadCase, type Reading } from "./load_cases.ts";
import { openLog, sideBySide } from "./trial_log.ts";

interface LoadTrial extends Reading {
  name: string;
  number: number;
  /** How many trials ran side by side. */
  jobs: number;
}

function rowOf({ name, isRight }: LoadCase, all: LoadTrial[]): string[] {
  const trials = all.filter((trial) => trial.name === name);
  if (trials.length === 0) return [name, "0", "", "", "", ""];
  const percents = trials
    .filter(({ truth }) => truth > 0)
    .map(({ truth, measured }) => (100 * (measured ?? 0)) / truth);
  const seconds = trials.map(({ elapsed_ms }) => elapsed_ms / 1000);
  return [
    name,
    String(trials.length),
    String(trials.filter(isRight).length),
    trials[0].held === undefined ? "" : String(trials.filter(({ held }) => held).length),
    percents.length > 0 ? `${Math.min(...percents).toFixed(1)} to ${Math.max(...percents).toFixed(1)}%` : "",
    `${median(seconds).toFixed(0)}; ${Math.max(...seconds).toFixed(0)}`,
  ];
}

export default defineTool(import.meta, {
  description: "Count the answers of capacity and feed whose truth is known",
  examples: ["make load-trials ARGS=\"--cases 'capacity, http' --count 3\""],
  args: {
    cases: option("Only the cases whose names match, such as 'capacity, redis'", "REGEX", regex, "."),
    count: option("Trials of each case", "N", wholeNumber(0), "10"),
    jobs: option(
      "Trials side by side. The services wait and do not compute, so they need no core each",
      "N",
      wholeNumber(1),
      "3",
    ),
    log: option("The file that keeps the trials", "FILE", text, "results/load_trials.ndjson"),
    markdown: outputFlags.markdown,
  },
  async run({ count, jobs, ...args }, signal) {
    const { trials, add } = openLog<LoadTrial>(args.log);
    const cases = LOAD_CASES.filter(({ name }) => args.cases.test(name));
    const waiting = Array.from({ length: count }, (_, at) => cases.map((one) => ({ ...one, number: at + 1 })))
      .flat()
      .filter(({ name, number }) => !trials.some((trial) => trial.name === name && trial.number === number));

    await sideBySide(waiting, jobs, signal, async ({ name, number, run }) => {
      const reading = await run(seededRandom(100 * number + LOAD_CASES.findIndex((one) => one.name === name)));
      if (signal.aborted) return;
      add({ name, number, jobs, ...reading });
      progress(
        `${number}: ${name}: ${reading.measured} for ${reading.truth}, in ${(reading.elapsed_ms / 1000).toFixed(0)} s`,
      );
    });
    const titles = ["Case", ">Trials", ">Right", ">Held 30 s", ">Of the truth", ">Seconds: median; most"];
    const rows = cases.map((one) => rowOf(one, trials));
    await show({ title: "Load trials", blocks: [table(titles, rows)] }, args);
    return {};
  },
});
