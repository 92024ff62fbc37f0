import { test } from "uvu";
import * as assert from "uvu/assert";
import { judgeAgainstFirst } from "../../reports/judge/against_first.ts";
import { between, near } from "../../testing/checks.ts";
import { SimulatedMachine, simulatedSides } from "../../testing/simulated_machine.ts";
import { groupBy } from "../base/group_by.ts";
import { seededRandom } from "../stats/random.ts";
import { Pairing } from "./pairing.ts";

const { signal } = new AbortController();

/** Five times as slow, and mostly compiling, for its first 600 calls. */
const WARMING = {
  costMs: ({ calls, side }) => (calls < 600 ? 5 : 1) * side.params.cost,
  compilingMs: ({ calls }) => (calls < 600 ? 3 : 0),
};

async function paired(model, costs, { selection, options, pairs, ...more } = {}) {
  const machine = new SimulatedMachine(model);
  const sides = simulatedSides(
    costs.map((cost) => ({ cost })),
    selection,
    options,
  );
  const settings = {
    judge: judgeAgainstFirst,
    thresholdPercent: 2,
    jobs: 1,
    random: seededRandom(1),
    machine,
    signal,
    ...more,
  };
  const pairing = await new Pairing(sides, settings).measure({ pairs });
  const measured = machine.forks.filter(({ warmupCalls }) => warmupCalls !== undefined);
  const inPairs = measured.flatMap((fork, at) => (at % 2 ? [[measured[at - 1], fork]] : []));
  return { pairing, machine, measured, inPairs, row: pairing.rows[0][0] };
}

test("every fork is warmed past the compiler's work, however busy the host is", async () => {
  for (const stretch of [1, 8]) {
    const { measured, row } = await paired({ ...WARMING, stretch }, [1, 1.05], { budgetMs: 1e6 });
    assert.ok(measured.every(({ warmupCalls }) => warmupCalls >= 600));
    assert.is(row.verdict, "worse");
    near(row.ratio, 1.05);
    near(row.baseline_score, 1e6, 1e-3);
  }
});

test("a gate stops once a side is not slower, but goes on to prove a gain, and a race waits for both ends", async () => {
  const noisy = { costMs: ({ side, idleObjects }) => side.params.cost * (1 + (idleObjects % 100) / 2500) };
  const outcome = async (cost, gate) => (await paired(noisy, [1, cost], { gate, budgetMs: 1e6 })).pairing;
  const [gated, raced, faster] = [await outcome(0.995, true), await outcome(0.995, false), await outcome(0.96, true)];
  assert.equal(
    [gated, raced, faster].map(({ rows }) => rows[0][0].verdict),
    ["not_slower", "equivalent", "better"],
  );
  assert.ok(gated.pairs < raced.pairs);
});

test("the time that it takes to weigh kept memory costs no pairs", async () => {
  const pairsWith = async (weighingMs) =>
    (await paired({ costMs: () => 1, weighingMs }, [1, 1], { gate: true, budgetMs: 2500 })).pairing.pairs;
  const pairs = await pairsWith(0);
  assert.ok(pairs > 1);
  assert.is(await pairsWith(30_000), pairs);
});

test("a leak stands although the body cannot be called long enough to confirm it", async () => {
  const readings = [30, 0].map((bytes_per_op) => ({ bytes_per_op, at_most_bytes_per_op: bytes_per_op + 1 }));
  const { pairing } = await paired({ costMs: () => 1, keeps: () => readings.shift() }, [1, 1], { gate: true });
  assert.is(pairing.rows[0].find(({ metric }) => metric === "kept_memory")?.verdict, "worse");
});

test("the forks of a pair share their calls, their flags and their core, and each pair has luck of its own", async () => {
  const { inPairs, measured } = await paired({ ...WARMING, cores: [0, 1] }, [1, 1.05]);
  for (const [a, b] of inPairs)
    assert.equal([a.warmupCalls, a.calls, a.nodeArgs, a.core], [b.warmupCalls, b.calls, b.nodeArgs, b.core]);
  assert.equal(
    inPairs.map(([first]) => first.side.params.cost),
    [1, 1.05, 1, 1.05, 1],
  );
  assert.is(new Set(measured.map(({ nodeArgs }) => String(nodeArgs))).size, inPairs.length);
  assert.is(new Set(measured.map(({ warmupCalls }) => warmupCalls)).size, inPairs.length);
  assert.is(new Set(measured.map(({ gapSeed }) => gapSeed)).size, inPairs.length);
  assert.is(new Set(measured.map(({ idleObjects }) => idleObjects)).size, measured.length);
  assert.equal(new Set(measured.map(({ core }) => core)), new Set([0, 1]));
  assert.ok(measured.every(({ nodeArgs }) => nodeArgs.includes("--predictable")));
});

test("sides that are far apart get equal time and not equal counts", async () => {
  const { inPairs, row } = await paired({ costMs: ({ side }) => side.params.cost }, [0.1, 1]);
  const [fast, slow] = inPairs[2].map(({ calls, warmupCalls }) => calls - warmupCalls);
  assert.is(fast, 10 * slow);
  near(row.ratio, 10);
});

test("pairs run side by side on cores of their own, but not when the body uses threads", async () => {
  const alone = await paired({ ...WARMING, cores: [0, 1, 2, 3] }, [1, 1], { jobs: 3 });
  assert.is(alone.machine.mostAlive, 6);
  const firstThree = [...groupBy(alone.measured, ({ nodeArgs }) => String(nodeArgs)).values()].slice(0, 3);
  assert.equal(
    firstThree.map((pair) => pair.map(({ core }) => core)),
    [
      [3, 3],
      [2, 2],
      [1, 1],
    ],
  );
  const { machine, measured, pairing } = await paired({ ...WARMING, cores: [0, 1], workers: 1 }, [1, 1], { jobs: 2 });
  assert.is(machine.mostAlive, 2);
  assert.ok(measured.every(({ core, nodeArgs }) => core === undefined && !nodeArgs.includes("--predictable")));
  assert.equal(
    pairing.rows[0].map(({ metric }) => metric),
    ["score", "cpu_time"],
  );
  assert.equal(
    alone.pairing.rows[0].map(({ metric }) => metric),
    ["score"],
  );
});

test("a flag sets the warm-up, and a benchmark's own plan gets only a share of the budget", async () => {
  const steady = { costMs: () => 1 };
  const firstWarmup = async (more) => (await paired(steady, [1, 1], { pairs: 1, ...more })).measured[0].warmupCalls;
  between(await firstWarmup({ selection: { plan: { warmupTimeMs: 5000 } } }), 5000, 5100);
  between(await firstWarmup({ options: { warmupTimeMs: 5000 } }), 2000, 2100);
  assert.is(await firstWarmup({ selection: { plan: { warmupIterations: 0 } } }), 0);
});

test("a cost that comes every thousand calls counts in full", async () => {
  const costMs = ({ calls, side }) => 1 + (calls % 1000 === 999 ? 100 * side.params.cost : 0);
  // No interval is that narrow, not even that of five pairs which are exactly alike.
  const { row, pairing } = await paired({ costMs }, [0, 1], { pairs: 40, widthPercent: -1, budgetMs: 1e6 });
  assert.is(pairing.pairs, 40);
  between(row.ratio, 1.085, 1.115);
});

test("a burst of compiling inside the measured time is left to the warm-up", async () => {
  const burst = ({ calls, side }) => (side.params.cost === 2 && calls >= 800 && calls < 810 ? 30 : 0);
  const { pairing } = await paired({ costMs: (fork) => 1 + burst(fork), compilingMs: burst }, [1, 2]);
  assert.equal(new Set(pairing.results[1].forks.flat()), new Set([1e6]));
});

test("code that never settles does the same work on both sides, and gets a weak verdict at 10%", async () => {
  const growing = { costMs: ({ calls, side }) => side.params.cost * (0.1 + calls / 100) };
  const same = await paired(growing, [1, 1.05], { budgetMs: 1e6 });
  assert.equal([same.row.verdict, same.row.weak], ["equivalent", true]);
  assert.match(same.row.reason, "did not settle");
  const { row, pairing } = await paired(growing, [1, 1.2], { budgetMs: 1e6 });
  assert.is(pairing.pairs, 10);
  assert.equal([row.verdict, row.weak], ["worse", true]);
});

test("the budget ends a comparison, unless it is a gate's and looks worse", async () => {
  const verdictOf = async (cost, gate) => (await paired(WARMING, [1, cost], { budgetMs: 3000, gate })).row.verdict;
  assert.equal(
    [await verdictOf(1.2, false), await verdictOf(1.2, true), await verdictOf(0.8, true), await verdictOf(1, true)],
    ["inconclusive", "worse", "inconclusive", "inconclusive"],
  );
});

test("a failure under shared seeds is tried once without them, and no fork is left", async () => {
  const clash = ({ nodeArgs, side }) => side.params.cost > 1 && nodeArgs.includes("--predictable");
  assert.is((await paired({ ...WARMING, fails: clash }, [1, 1.1])).row.verdict, "worse");
  const { row, machine } = await paired({ ...WARMING, fails: ({ side }) => side.params.cost > 1 }, [1, 1.1]);
  assert.equal([row.verdict, row.reason, machine.forks.length], ["failed", "boom at a_bench.ts:1", 4]);
  assert.ok(machine.forks.every(({ stopped }) => stopped));
});

test("a body that works in the background has one fork alive at a time", async () => {
  const { machine, row } = await paired(WARMING, [1, 1.1], { options: { background: true }, jobs: 4 });
  assert.equal([machine.mostAlive, row.verdict], [1, "worse"]);
});

test("a host that gets steadily slower favours neither side, even within one pair", async () => {
  let calls = 0;
  const { row } = await paired({ costMs: () => 1 + calls++ / 1000 }, [1, 1], {
    pairs: 1,
    selection: { plan: { warmupTimeMs: 10 } },
  });
  near(row.ratio, 1);
});

test.run();
