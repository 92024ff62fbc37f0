// How fast does the engine run a real job on a real file, beside a loop, and how fast is the file replayed?
// Timed: from the job's text to the last result, with the file's first rows read for their types.
// Not timed: starting threads. Checked: the count and the sum of the results, or the rows fed.
import { createReadStream } from "node:fs";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { benchmark } from "../../engine/mod.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import { prepareTrial } from "../../engine/targets/request.ts";
import { runJob, startEngine, stopEngine } from "../parts/environment.ts";
import { ORDERS, type Order, ordersFile, ordersJob, outcomeOf, trueOutcome } from "./orders_file.ts";

interface Runner {
  run(): Promise<string>;
  stop?(): unknown;
}

async function engine(): Promise<Runner> {
  const content = ordersJob("ndjson", ordersFile("ndjson"));
  const bench = await startEngine(content);
  return {
    async run() {
      const { sample } = await runJob({ ...bench, job: await jobFrom(content) });
      return `${sample.processed_rows} ${sample.checksum}`;
    },
    stop: () => stopEngine(bench),
  };
}

async function parseLoop(): Promise<string> {
  const results: number[] = [];
  const revenues = new Map<string, number>();
  let minute = 0;
  let unfinished = "";
  for await (const text of createReadStream(ordersFile("ndjson"), "utf8")) {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      const { created, country, quantity, price, status }: Order = JSON.parse(line);
      if (status !== "paid") continue;
      const own = Math.floor(Date.parse(created) / 60_000);
      if (own !== minute) {
        results.push(...revenues.values());
        revenues.clear();
        minute = own;
      }
      revenues.set(country, (revenues.get(country) ?? 0) + Math.round(price * 100) * quantity);
    }
  }
  return outcomeOf([...results, ...revenues.values()]);
}

async function* passOn(rows: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const row of rows) yield row;
}

async function fed(path?: string): Promise<Runner> {
  const plan = benchmarkPlan();
  const from = path === undefined ? undefined : { path, options: {} };
  const request = { target: passOn, params: {}, plan, rowCount: ORDERS, warmupMs: 0, payloadSize: 256, from };
  const trial = await prepareTrial({ ...request, rates: [0, 0] });
  return { run: async () => String((await new TrialRun(plan, trial).run(trial.open)).counts.unique) };
}

function race(name: string, contenders: Record<string, () => Runner | Promise<Runner>>, truth = trueOutcome): void {
  benchmark(`Orders.${name}`, {
    unit: "rows/s",
    params: { contender: Object.keys(contenders) },
    timeoutMs: 120_000,
    warmupTimeMs: 700,
    operationsPerInvocation: ORDERS,
    setup: async ({ contender }) => ({ ...(await contenders[contender]()), expected: truth() }),
    run: ({ run }) => run(),
    check: (outcome, { expected }) => outcome === expected,
    teardown: ({ stop }) => stop?.(),
  });
}

race("ndjson", { loop: () => ({ run: parseLoop }), engine });
race("feed", { generated: () => fed(), file: () => fed(ordersFile("csv")) }, () => String(ORDERS));
