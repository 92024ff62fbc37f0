import { test } from "uvu";
import * as assert from "uvu/assert";
import { judgeAgainstFirst } from "../../reports/judge/against_first.ts";
import { between } from "../../testing/checks.ts";
import { SimulatedMachine, simulatedSides } from "../../testing/simulated_machine.ts";
import { normal, seededRandom } from "../stats/random.ts";
import { Pairing } from "./pairing.ts";
import { measureSuite } from "./suite.ts";

/** Each benchmark is a slowdown and the spread of its forks. */
async function suiteOf(benchmarks, untilMs, budgetMs, rebuildFor) {
  const random = seededRandom(1);
  const lucks = new Map();
  const costMs = (fork) => {
    const { cost, spread } = fork.side.params;
    if (!lucks.has(fork)) lucks.set(fork, Math.exp(spread * normal(random)));
    return 5 * cost * lucks.get(fork);
  };
  const machine = new SimulatedMachine({ costMs });
  const { signal } = new AbortController();
  const rowsElsewhere = () => benchmarks.length - 1;
  const options = {
    judge: judgeAgainstFirst,
    thresholdPercent: 2,
    gate: true,
    jobs: 1,
    longestForkMs: 100,
    budgetMs,
    rowsElsewhere,
    random,
    machine,
    signal,
  };
  const suite = benchmarks.map(
    ([slowdown, spread]) => new Pairing(simulatedSides([1, slowdown].map((cost) => ({ cost, spread }))), options),
  );
  const turns = [];
  const afterTurn = async (one) => turns.push(suite.indexOf(one));
  await measureSuite(suite, { untilMs, nowMs: machine.nowMs, beforeTurn() {}, rebuildFor, afterTurn, signal });
  return { turns, elapsedMs: machine.nowMs(), verdicts: suite.map(({ rows }) => rows[0][0].verdict), suite };
}

test("a total budget gives each benchmark a look, then serves what looks worst, and is kept", async () => {
  const benchmarks = [
    [1, 0.03],
    [1, 0.001],
    [1, 0.03],
    [1.06, 0.015],
    [1, 0.03],
  ];
  const { turns, verdicts, elapsedMs } = await suiteOf(benchmarks, 40_000);
  assert.equal(turns.slice(0, 5), [0, 1, 2, 3, 4]);
  assert.equal([verdicts[1], verdicts[3]], ["equivalent", "worse"]);
  between(elapsedMs, 38_000, 46_000);
});

test("21 benchmarks that are a fifth slower are all worse, however small the budget", async () => {
  const { verdicts } = await suiteOf(Array(21).fill([1.2, 0.015]), undefined, 1000);
  assert.equal(verdicts, Array(21).fill("worse"));
});

test("a suite that is decided ends before its budget", async () => {
  const { suite } = await suiteOf(
    [
      [1, 0],
      [0.5, 0],
    ],
    600_000,
  );
  assert.equal(
    suite.map(({ pairs }) => pairs),
    [5, 5],
  );
});

test("a benchmark gets its turn and its verdict however often the sides are built anew for it", async () => {
  let builds = 0;
  const { turns, verdicts } = await suiteOf([[1.5, 0.001]], undefined, undefined, async () => builds++ < 3);
  assert.equal([builds, turns, verdicts], [4, [0], ["worse"]]);
});

test.run();
