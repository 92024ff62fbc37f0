import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { changePoints, movesIn } from "../engine/stats/change_points.ts";
import { normal, seededRandom } from "../engine/stats/random.ts";
import { between, ended } from "../testing/checks.ts";
import { readJson, SAMPLES, scratch, testWithSamples, weir } from "../testing/project.ts";

const shiftsOf = async (folder, ...args) => {
  ended(await weir(folder, "trend", ...args, "--json", "t.json"), 0);
  return readJson(folder, "t.json").shifts.map(({ index, commit, verdict }) => [index, commit, verdict]);
};
const report = (at, score, runtime, more = {}) =>
  JSON.stringify({
    ...{
      kind: "report",
      version: 1,
      commit: `c${at}`,
      created_at: new Date(at * 1e6).toISOString(),
      environment: { runtime },
      ...more,
    },
    results: [
      {
        benchmark: "A",
        params: {},
        mode: "avgt",
        unit: "ns/op",
        direction: "lower",
        score: score + (at % 3),
        forks: [[score]],
      },
    ],
  });

test("planted shifts are found where they are, and noise and outliers are not", () => {
  const random = seededRandom(1);
  let [found, invented] = [0, 0];
  for (let run = 0; run < 200; run++) {
    const noise = Array.from({ length: 100 }, (_, at) => 0.02 * normal(random) + (at === 20 || at === 99 ? 0.5 : 0));
    invented += changePoints(noise, 0.05).length;
    const cuts = changePoints(
      noise.map((value, at) => value + (at >= 40 && at < 55 ? 0.12 : 0)),
      0.05,
    );
    found += Number(cuts.length === 2 && Math.abs(cuts[0] - 40) <= 1 && Math.abs(cuts[1] - 55) <= 1);
  }
  between(invented, 0, 2);
  between(found, 190, 200);
});

test("scores that flicker between whole numbers have no shift, and exact counts keep each of theirs", () => {
  const random = seededRandom(1);
  const rounded = (levelAt) =>
    Array.from({ length: 60 }, (_, at) => Math.log(Math.round(levelAt(at) + 0.3 * normal(random))));
  let [found, invented] = [0, 0];
  for (let run = 0; run < 200; run++) {
    const steady = rounded(() => 5.3);
    const shifted = rounded((at) => (at < 30 ? 5.3 : 7.4));
    invented += changePoints(steady, 0.05).length;
    found += Number(changePoints(shifted, 0.05).join() === "30");
  }
  between(invented, 0, 4);
  between(found, 180, 200);
  assert.equal(changePoints([9, 9, 9, 10, 10, 10, 90, 90, 90].map(Math.log), 0.05), [3, 6]);
  assert.equal(changePoints([5, 5, 5, 5, 50, 5, 5, 5, 5, 5, 10, 10, 10].map(Math.log), 0.05), [10]);
});

test("a new runtime and a run marked as the host's are not blamed on a commit", async () => {
  const reports = Array.from({ length: 24 }, (_, at) => {
    const marked = at >= 2 && at < 5;
    return [
      `h/${99 - at}.report.json`,
      report(
        at,
        marked ? 500 : at < 10 ? 100 : at < 17 ? 200 : 260,
        at < 10 ? "node 20" : "node 22",
        marked ? { warnings: [{ code: "host_shift", message: "" }] } : {},
      ),
    ];
  });
  assert.equal(await shiftsOf(scratch(Object.fromEntries(reports)), "h"), [[17, "c17", "worse"]]);
});

test("a spreadsheet's history, newest first, gives the same shift", async () => {
  const rows = Array.from(
    { length: 14 },
    (_, at) => `${at + 13}.01.2024;${1234500 + at};${at < 8 ? 10 : 8},${at % 3}`,
  ).reverse();
  const folder = scratch({
    "h.csv": `\uFEFFNightly runs;;\r\n\r\nDate;Commit;Value\r\n${rows.join("\r\n")}\r\n;;\r\n`,
  });
  assert.equal(await shiftsOf(folder, "h.csv", "--better", "higher"), [[8, "1234508", "worse"]]);
});

test("one cell that is no number is named, and does not hide its column", async () => {
  const rows = Array.from({ length: 12 }, (_, at) => `c${at},${at === 4 ? "#DIV/0!" : 10.5},3`);
  ended(
    await weir(scratch({ "h.csv": `commit,decode,encode\n${rows.join("\n")}` }), "trend", "h.csv"),
    2,
    'row 5: decode is "#DIV/0!"',
  );
});

testWithSamples("a real history has its two published shifts", async () => {
  assert.equal(
    (await shiftsOf(scratch(), join(SAMPLES, "history/tigerbeetle.csv"))).map(([index]) => index),
    [15, 71],
  );
});

test("a shift along with the reference loop is the host's in a time, and the code's in bytes", async () => {
  const shiftsIn = (unit) => {
    const reports = Array.from({ length: 20 }, (_, at) => {
      const level = at < 10 ? 1 : 1.3;
      const stored = JSON.parse(report(at, 1000 * level, "node 20"));
      stored.environment.reference_loop_ns = level;
      stored.results[0].unit = unit;
      return [`h/${at}.report.json`, JSON.stringify(stored)];
    });
    return shiftsOf(scratch(Object.fromEntries(reports)), "h");
  };
  assert.equal([await shiftsIn("ns/op"), await shiftsIn("B/op")], [[], [[10, "c10", "worse"]]]);
});

test("a drift is blamed on no point, a step amid one keeps its place, and noise or a plain step has no drift", () => {
  const random = seededRandom(2);
  const howOften = (levelAt, isRight) => {
    const series = () => Array.from({ length: 100 }, (_, at) => levelAt(at) + 0.01 * normal(random));
    return Array.from({ length: 200 }, () => movesIn(series(), 0.05)).filter(isRight).length;
  };
  const isDriftOf = (size) => (moves) =>
    moves.length === 1 && moves[0].kind === "drift" && Math.abs(moves[0].ends[1] - moves[0].ends[0] - size) < 0.025;
  const shiftsIn = (moves) => moves.filter(({ kind }) => kind === "shift").map(({ cut }) => cut);
  for (const slope of [0.001, 0.005, -0.02])
    between(
      howOften((at) => slope * at, isDriftOf(99 * slope)),
      195,
      200,
    );
  between(
    howOften((at) => 0.005 * Math.min(40, Math.max(0, at - 30)), isDriftOf(0.2)),
    180,
    200,
  );
  between(
    howOften(
      (at) => 0.003 * at + (at >= 37 ? 0.15 : 0),
      (moves) => shiftsIn(moves).join() === "37",
    ),
    175,
    200,
  );
  between(
    howOften(
      (at) => (at >= 37 ? 0.08 : 0),
      (moves) => moves.length === 1 && moves[0].cut === 37,
    ),
    195,
    200,
  );
  between(
    howOften(
      (at) => (at >= 50 ? 0.03 : 0),
      (moves) => moves.length === 0,
    ),
    195,
    200,
  );
});

test("machines that take turns give one shift, and its range where their points leave it open", async () => {
  const history = (machineAt, isAffected = () => true) => {
    const rows = Array.from({ length: 30 }, (_, at) => {
      const machine = machineAt(at);
      return `c${at},${machine},${(machine === "x" ? 100 : 170) * (at >= 14 && isAffected(machine) ? 1.4 : 1) + (at % 3)}`;
    });
    return scratch({ "h.csv": `commit,machine,ms\n${rows.join("\n")}\n` });
  };
  const inTurns = (at) => (at % 3 === 0 ? "x" : "y");
  assert.equal(await shiftsOf(history(inTurns), "h.csv"), [[14, "c14", null]]);
  ended(
    await weir(
      history(inTurns, (machine) => machine === "x"),
      "trend",
      "h.csv",
    ),
    0,
    /13 to 15 +c12\.\.c15 +x /,
  );
});

test("cells with units are read and converted, and a unit that is not known is named", async () => {
  const history = (cellAt) =>
    `commit,startup\n${Array.from({ length: 12 }, (_, at) => `c${at},${cellAt(at)}\n`).join("")}`;
  const folder = scratch({
    "units.csv": history((at) => (at < 6 ? `${900 + (at % 3)} ms` : `1.5${at % 3}s`)),
    "odd.csv": history((at) => `${at} parsecs`),
  });
  assert.equal(await shiftsOf(folder, "units.csv"), [[6, "c6", "worse"]]);
  ended(await weir(folder, "trend", "odd.csv"), 2, "left out the column startup");
  const spelled = (runtimeAt) => Array.from({ length: 12 }, (_, at) => `c${at};${runtimeAt(at < 6, at % 3)}`);
  const spellings = [
    (early, digit) => `${early ? "0,90" : "1,20"}${digit} s`,
    (early, digit) => `${early ? "" : "1m"}5${digit}s`,
    (early, digit) => `${early ? 10 : 14}.${digit} ms ± 0.3`,
    (early, digit) => (early ? `1.5${digit} Mops/s` : `70${digit} kops/s`),
  ];
  for (const runtimeAt of spellings) {
    const own = scratch({ "h.csv": ["commit;runtime", ...spelled(runtimeAt)].join("\n") });
    assert.equal(await shiftsOf(own, "h.csv"), [[6, "c6", "worse"]]);
    between(readJson(own, "t.json").shifts[0].ratio, 0.4, 2.3);
  }
});

test("columns that tell one commit's rows apart make series of their own", async () => {
  const rowsAt = (at) =>
    [1, 8].flatMap((threads) =>
      ["mac", "linux"].map((os) => `c${at},${os},${threads},${threads * os.length * (at < 7 ? 100 : 130) + (at % 3)}`),
    );
  const folder = scratch({
    "h.csv": ["commit,os,threads,value", ...Array.from({ length: 14 }, (_, at) => rowsAt(at)).flat()].join("\n"),
  });
  assert.equal(await shiftsOf(folder, "h.csv"), Array(4).fill([7, "c7", null]));
});

test("a noisy drift, a steep one and one that comes back are seldom blamed on a point", () => {
  const random = seededRandom(3);
  const runs = (levelAt, noise) =>
    Array.from({ length: 200 }, () =>
      movesIn(
        Array.from({ length: 100 }, (_, at) => levelAt(at) + noise * normal(random)),
        0.05,
      ),
    );
  const withOnly = (drifts, all) =>
    all.filter((moves) => moves.length === drifts && moves.every(({ kind }) => kind === "drift")).length;
  between(
    withOnly(
      1,
      runs((at) => 0.0035 * at, 0.03),
    ),
    170,
    200,
  );
  between(
    withOnly(
      1,
      runs((at) => 0.02 * Math.max(0, at - 85), 0.01),
    ),
    170,
    200,
  );
  between(
    withOnly(
      2,
      runs((at) => -0.007 * Math.abs(at - 50), 0.01),
    ),
    170,
    200,
  );
  const stairs = runs((at) => 0.12 * Math.floor(at / 25), 0.02);
  between(stairs.filter((moves) => moves.length === 3 && moves.every(({ kind }) => kind === "shift")).length, 185, 200);
});

test.run();
