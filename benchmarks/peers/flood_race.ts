// Does a target that floods Weir cost its timeout and no more, in memory that does not grow with the flood?
// Timed: one trial, with a timeout of 1 s or 10 s. Checked: it ended by naming the flood.

import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { benchmark } from "../../engine/mod.ts";
import { prepareTrial } from "../../engine/targets/request.ts";

const RATE = 100;
const DURATION_MS = 600_000;

async function* repeatFirst(rows: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const row of rows) for (;;) yield row;
}

const TARGETS = { module: { target: repeatFirst }, program: { exec: 'read row; yes "$row"' } };

benchmark("Scale.flood", {
  params: { target: ["module", "program"] as const, size: ["1x", "10x"] },
  mode: "ss",
  unit: "s/op",
  warmupIterations: 0,
  iterations: 1,
  async setup({ target, size }) {
    const plan = { ...benchmarkPlan(DURATION_MS), timeoutMs: size === "10x" ? 10_000 : 1000 };
    const load = { params: {}, plan, warmupMs: 0, payloadSize: 256 };
    return { plan, trial: await prepareTrial({ ...TARGETS[target], ...load, rates: [RATE, RATE] }) };
  },
  async run({ plan, trial }, probe) {
    const progress = await new TrialRun(plan, trial).run(trial.open);
    probe.metric("peak_memory", process.resourceUsage().maxRSS / 1024, "MiB");
    return progress;
  },
  check: ({ state }) => /^it flooded Weir/.test(state.failure ?? ""),
});
