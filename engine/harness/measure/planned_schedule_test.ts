import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { SimulatedMachine, simulatedSides } from "../../../testing/simulated_machine.ts";
import { compilerWorkIn } from "../fork/compiler_log.ts";
import { usableCores } from "../result/environment.ts";
import { resultOf } from "../result/result.ts";
import { warningsOf } from "../result/warnings.ts";
import { measure } from "./measure.ts";
import { plannedSchedule } from "./planned_schedule.ts";

async function benched(model, plan = {}, signal = undefined) {
  const machine = new SimulatedMachine(model);
  const [run] = await measure(simulatedSides([{}], { plan }), plannedSchedule, signal, machine);
  const result = resultOf(run);
  const codes = (await warningsOf(run, result)).map(({ code }) => code).filter((code) => code !== "busy_host");
  return { result, codes, forks: machine.forks };
}

const LATE = { costMs: ({ calls }) => (calls < 1000 ? 4 : 1), compilingMs: ({ calls }) => (calls < 1000 ? 2 : 0) };

test("steady code gets the default plan, and code that is still being compiled is warmed on", async () => {
  const steady = await benched({ costMs: () => 1 });
  assert.equal([steady.forks.map(({ warmupCalls }) => warmupCalls), steady.codes], [[1500, 1500, 1500], []]);
  const { result, forks } = await benched(LATE);
  between(forks[0].warmupCalls, 1500, 2500);
  assert.equal(result.forks, Array(3).fill(Array(5).fill(1e6)));
});

test("a warm-up that is set is kept to, and code that is still warming is warned of", async () => {
  const { forks, codes } = await benched({ costMs: ({ calls }) => 1 + 500 / (calls + 100) }, { warmupIterations: 0 });
  assert.equal([forks[0].warmupCalls, codes], [0, ["warming_up"]]);
});

test("a cost that keeps growing has not settled, also when it begins only after the warm-up", async () => {
  for (const from of [0, 1500]) {
    const { result, codes } = await benched({ costMs: ({ calls }) => 1 + Math.max(0, calls - from) / 100 });
    assert.equal([result.interval, codes], [null, ["unsettled"]]);
  }
});

test("a warm-up ends although the code turns far slower, and one long first call does not use its time up", async () => {
  const { forks, codes } = await benched({ costMs: ({ calls }) => (calls < 50_000 ? 0.001 : 20) });
  assert.equal([forks[0].warmupCalls < 51_000, codes], [true, ["unsettled"]]);
  assert.equal((await benched({ costMs: ({ calls }) => (calls === 0 ? 15_000 : 1) })).codes, []);
});

test("forks in two groups, and too few forks, are warned of", async () => {
  const lucky = new Map();
  const costMs = (fork) => lucky.get(fork) ?? lucky.set(fork, 1 + (lucky.size % 2)).get(fork);
  assert.equal((await benched({ costMs }, { forks: 4 })).codes, ["two_groups"]);
  assert.equal((await benched({ costMs: () => 1 }, { forks: 2 })).codes, ["too_few_samples"]);
});

test("more threads than cores are warned of only when they keep the cores busy", async () => {
  const codesAt = async (share) => {
    const model = { costMs: () => 1, workers: 1000, stretch: 1 / (share * usableCores()) };
    return (await benched(model)).codes;
  };
  assert.equal([await codesAt(0.9), await codesAt(0.4)], [["too_many_threads"], []]);
});

test("an interrupt starts no further fork", async () => {
  const interrupt = new AbortController();
  const { forks } = await benched({ costMs: () => interrupt.abort() ?? 1 }, {}, interrupt.signal);
  assert.is(forks.length, 1);
});

test("the compiler's log is summed, and a function that is compiled for ever stops counting", () => {
  const line = (name) =>
    `[completed compiling 0x1 <JSFunction ${name}(sfi = 0x2)> (target TURBOFAN) - took 0.25, 1.5, 0.25 ms]\n`;
  const trace = `${line("parse ")}${line("")}[bailout (kind: deopt-eager)]\n`;
  assert.equal(compilerWorkIn(trace), { compilingMs: 4, deoptimisations: 1 });
  assert.is(compilerWorkIn(line("a ").repeat(100)).compilingMs, compilerWorkIn(line("a ").repeat(200)).compilingMs);
});

test.run();
