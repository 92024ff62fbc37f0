// How often does `diagnose` name the planted stage, leave health alone, and advise a parallelism that is right?
import { wholeNumber } from "../../../engine/base/quantity.ts";
import { seededRandom } from "../../../engine/stats/random.ts";
import { table } from "../../../reports/render/document.ts";
import { option, regex, text } from "../../../tools/cli/arguments.ts";
import { progress } from "../../../tools/cli/progress.ts";
import { outputFlags, show } from "../../../tools/cli/show.ts";
import { defineTool } from "../../../tools/cli/tool.ts";
import { DIAGNOSIS_CASES, type Outcome, stopFlink } from "./diagnosis_cases.ts";
import { openLog, sideBySide } from "./trial_log.ts";

interface DiagnosisTrial extends Outcome {
  name: string;
  number: number;
  /** How many trials ran side by side. */
  jobs: number;
}

export default defineTool(import.meta, {
  description: "Count the diagnoses whose truth is known",
  examples: ["make diagnosis-trials ARGS=\"--cases 'stage, waits' --count 3\""],
  args: {
    cases: option("Only the cases whose names match, such as 'parallelism, engine'", "REGEX", regex, "."),
    count: option("At most so many trials of each case", "N", wholeNumber(0), "20"),
    jobs: option("Trials side by side", "N", wholeNumber(1), "1"),
    log: option("The file that keeps the trials", "FILE", text, "results/diagnosis_trials.ndjson"),
    markdown: outputFlags.markdown,
  },
  async run({ count, jobs, ...args }, signal) {
    const { trials, add } = openLog<DiagnosisTrial>(args.log);
    const cases = DIAGNOSIS_CASES.filter(({ name }) => args.cases.test(name));
    const rounds = Array.from({ length: count }, (_, at) => cases.map((one) => ({ ...one, number: at + 1 })));
    const waiting = rounds
      .flat()
      .filter(
        (one) =>
          one.number <= one.count && !trials.some(({ name, number }) => name === one.name && number === one.number),
      );
    await sideBySide(waiting, jobs, signal, async ({ name, number, run }) => {
      const seed = 100 * number + DIAGNOSIS_CASES.findIndex((one) => one.name === name);
      const outcome = await run(number, seededRandom(seed));
      if (signal.aborted) return;
      add({ name, number, jobs, ...outcome });
      progress(
        `${number}: ${name}: ${outcome.right ? "right" : "WRONG"}. Planted ${outcome.planted}; saw ${outcome.seen || "nothing"}`,
      );
    }).finally(stopFlink);
    const rows = cases.map(({ name }) => {
      const own = trials.filter((trial) => trial.name === name);
      return [name, String(own.length), String(own.filter(({ right }) => right).length)];
    });
    await show({ title: "Diagnosis trials", blocks: [table(["Case", ">Trials", ">Right"], rows)] }, args);
    return {};
  },
});
