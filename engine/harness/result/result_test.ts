import { test } from "uvu";
import * as assert from "uvu/assert";
import { near } from "../../../testing/checks.ts";
import { SimulatedMachine, simulatedSides } from "../../../testing/simulated_machine.ts";
import { measure } from "../measure/measure.ts";
import { plannedSchedule } from "../measure/planned_schedule.ts";
import { resultOf } from "./result.ts";
import { warningsOf } from "./warnings.ts";

async function measured(model, selection) {
  const machine = new SimulatedMachine(model);
  const [run] = await measure(simulatedSides([{}], selection), plannedSchedule, undefined, machine);
  const result = resultOf(run);
  // The host's load is the real one.
  const codes = (await warningsOf(run, result)).map(({ code }) => code).filter((code) => code !== "busy_host");
  return { result, codes };
}

test("a score is the planted cost in the unit asked for, with a value for each iteration of each fork", async () => {
  const { result, codes } = await measured(
    { costMs: () => 2 },
    { modes: ["thrpt"], timeUnit: "s", plan: { forks: 4, iterations: 3 } },
  );
  near(result.score, 500, 1e-6);
  assert.equal([result.unit, result.forks.map(({ length }) => length), codes], ["ops/s", [3, 3, 3, 3], []]);
});

test("a failure has its place and no score", async () => {
  const { result } = await measured({ costMs: () => 2, fails: () => true });
  assert.equal([result.score, result.failure], [null, { cause: "boom", location: "a_bench.ts:1" }]);
});

test("forks in two groups, too few forks and a warm-up that is too short are each doubted", async () => {
  const forks = [];
  const placeOf = (fork) => (forks.includes(fork) ? forks.indexOf(fork) : forks.push(fork) - 1);
  assert.equal((await measured({ costMs: (fork) => 2 + (placeOf(fork) % 2) }, { plan: { forks: 4 } })).codes, [
    "two_groups",
  ]);
  assert.equal((await measured({ costMs: () => 2 }, { plan: { forks: 2 } })).codes, ["too_few_samples"]);
  const warming = { costMs: ({ calls }) => 2 + 1000 / (100 + calls) };
  assert.equal((await measured(warming, { plan: { warmupIterations: 0 } })).codes, ["warming_up"]);
});

test.run();
