// How often does a live comparison give the right verdict? Beside it, tinybench and mitata on the same bodies.
// Each trial is appended to a file as it ends, so the run can be stopped and taken up again.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { median } from "simple-statistics";
import { wholeNumber } from "../engine/formats/quantity.ts";
import { startNode, startProcess } from "../engine/runtime/process.ts";
import { table } from "../reports/render/document.ts";
import { groupBy } from "../reports/summary/result_charts.ts";
import { option, regex, text } from "../tools/lib/arguments.ts";
import { PLANTED_BODIES, plantedTrial } from "../tools/lib/planted_trial.ts";
import { outputFlags, show } from "../tools/lib/show.ts";
import { defineTool, Exit, progress } from "../tools/lib/tool.ts";

const PLANTS = {
  identical: { percent: 0, burst: 1, threshold: 2 },
  "5%": { percent: 5, burst: 1, threshold: 2 },
  "3%": { percent: 3, burst: 1, threshold: 2 },
  // About 10 ms of extra work at once, every 100 ms.
  "pause 10%": { percent: 10, burst: 4000, threshold: 2 },
  "1%": { percent: 1, burst: 1, threshold: 0.5 },
};

/** Loads one core for up to 300 ms, and then rests for as long. */
const NEIGHBOUR = `const cell = new Int32Array(new SharedArrayBuffer(4));
  for (;;) { for (const end = Date.now() + Math.random() * 300; Date.now() < end; ); Atomics.wait(cell, 0, 0, Math.random() * 300); }`;

interface Line {
  name: string;
  percent: number;
  verdict: string;
  interval_percent: [number, number] | null;
  elapsed_ms: number;
}

const CASES = ["weir", "tinybench", "mitata"].flatMap((tool) =>
  Object.entries(PLANTS).flatMap(([plant, settings]) =>
    ["quiet", "neighbour"].flatMap((host) =>
      PLANTED_BODIES.map((body) => ({ name: `${tool}, ${plant}, ${host}, ${body}`, tool, host, body, ...settings })),
    ),
  ),
);

async function trial(
  { name, tool, host, body, percent, burst, threshold }: (typeof CASES)[number],
  signal: AbortSignal,
): Promise<Line> {
  const neighbour = host === "neighbour" ? startProcess(process.execPath, ["-e", NEIGHBOUR]) : undefined;
  const fromMs = performance.now();
  try {
    if (tool === "weir")
      return { name, percent, ...(await plantedTrial(body, percent, burst, { thresholdPercent: threshold, signal })) };
    const child = await startNode(new URL("./trial_peers.ts", import.meta.url), {
      args: [tool, body, `${percent}`, `${burst}`],
    });
    await child.exited;
    return { name, percent, ...JSON.parse(child.outputTail()), elapsed_ms: performance.now() - fromMs };
  } finally {
    await neighbour?.stop(0);
  }
}

function rowOf(name: string, lines: Line[]): string[] {
  const counts = ["worse", "better", "equivalent", "inconclusive"].map(
    (word) => lines.filter(({ verdict }) => verdict === word).length,
  );
  const missed = lines.filter(
    ({ percent, interval_percent: ends }) => ends && (ends[0] > -percent || ends[1] < -percent),
  ).length;
  return [
    name,
    ...[lines.length, ...counts, missed].map(String),
    (median(lines.map(({ elapsed_ms }) => elapsed_ms)) / 1000).toFixed(1),
  ];
}

export default defineTool(import.meta, {
  description: "Count the verdicts of live comparisons whose truth is known",
  examples: ["make trials ARGS=\"--cases 'weir, 5%' --count 20\""],
  args: {
    cases: option("Only the cases whose names match, such as 'weir, 5%, quiet, json'", "REGEX", regex, "."),
    count: option("Comparisons for each case", "N", wholeNumber(0), "20"),
    log: option("The file that keeps the trials", "FILE", text, "results/live_trials.ndjson"),
    markdown: outputFlags.markdown,
  },
  async run(args, signal) {
    mkdirSync(dirname(args.log), { recursive: true });
    const lines: Line[] = existsSync(args.log)
      ? readFileSync(args.log, "utf8")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
    const cases = CASES.filter(({ name }) => args.cases.test(name));
    // Round by round, so that a change in the machine touches all cases alike.
    for (let round = 1; round <= args.count; round++) {
      for (const one of cases.filter(({ name }) => lines.filter((line) => line.name === name).length < round)) {
        const line = signal.aborted ? undefined : await trial(one, signal);
        if (line === undefined || signal.aborted) break;
        appendFileSync(args.log, `${JSON.stringify(line)}\n`);
        progress(`${lines.push(line)}: ${line.name}: ${line.verdict} in ${(line.elapsed_ms / 1000).toFixed(1)} s`);
      }
    }
    const byCase = groupBy(lines, ({ name }) => name);
    const rows = cases.flatMap(({ name }) => (byCase.has(name) ? [rowOf(name, byCase.get(name) ?? [])] : []));
    const titles = [
      "Case",
      ">Trials",
      ">Worse",
      ">Better",
      ">Equivalent",
      ">Inconclusive",
      ">Missed the truth",
      ">Median s",
    ];
    await show({ title: "Live trials", blocks: [table(titles, rows)] }, args);
    return Exit.Ok;
  },
});
