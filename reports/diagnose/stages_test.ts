// Made recordings of a Node pipeline. The integration tests run real ones.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { completeSnapshot } from "../../engine/formats/recording.ts";
import { diagnose } from "./diagnose.ts";
import { timelineOf } from "./episodes.ts";

const OFFERED = 1000;

/** `flow` rows a second get through. A stage has its shares of the time, and `held` rows at each second. */
function diagnosed(flow, stages, { sourceCpu = 0.01, need } = {}) {
  const snapshots = Array.from({ length: 11 }, (_, second) => {
    const subtasksOf = ({ cpu = 0.01, waiting = 0, held = () => 0, rows = flow }) => [
      {
        rows_in: rows * second,
        rows_out: rows * second - held(second),
        held_rows: held(second),
        cpu_ms: 1000 * second * cpu,
        busy_ms: 1000 * second * (cpu + waiting),
        idle_ms: 1000 * second * (1 - cpu - waiting),
        backpressured_ms: 0,
      },
    ];
    const source = {
      name: "source",
      chain: "source",
      kind: "source",
      offered_rows_per_second: OFFERED,
      lag_rows: (OFFERED - flow) * second,
      subtasks: subtasksOf({ cpu: sourceCpu }),
    };
    const names = ["source", ...Object.keys(stages)];
    const others = Object.entries(stages).map(([name, stage], at) => ({
      name,
      chain: name,
      kind: "stage",
      inputs: [names[at]],
      hottest: stage.hottest,
      batch_rows: stage.batch,
      subtasks: subtasksOf(stage),
    }));
    return completeSnapshot({
      time_ms: 1e12 + 1000 * second,
      system: "node",
      job: "p",
      operators: [source, ...others],
    });
  });
  const diagnosis = diagnose(timelineOf(snapshots), [], { utilisation: 0.8, needRowsPerSecond: need });
  return { ...diagnosis, found: diagnosis.findings.map((one) => `${one.severity} ${one.rule} ${one.subject}`) };
}

test("a stage that waits is told its calls in flight, by Little's law", () => {
  // 10 ms a call, at 1,000 rows/s, is 10 in flight, and 13 with the headroom.
  const [one] = diagnosed(100, { parse: {}, enrich: { waiting: 0.99 } }).findings;
  assert.equal([one.subject, one.parallelism], ["enrich", 13]);
  const [four] = diagnosed(400, { enrich: { waiting: 0.99, held: () => 3 } }).findings;
  assert.is(four.parallelism, 13);
});

test("a stage that computes is told its line, and another's wait for the thread is not taken for I/O", () => {
  const hottest = { function: "hash", file: "p.ts", line: 7, share: 0.9 };
  const { found, findings } = diagnosed(500, { sign: { cpu: 0.9, hottest }, save: { waiting: 0.98 } });
  assert.equal(found, ["alarm hot_operator sign"]);
  assert.match(findings[0].advice, /in hash, at p\.ts:7\..* 3 worker threads/);
});

test("a queue that grows without bound is found, and a full buffer is not", () => {
  const holding = (held) => diagnosed(OFFERED, { buffer: { held }, after: {} }).found;
  assert.equal(
    holding((second) => 500 * second),
    ["alarm ignores_backpressure buffer"],
  );
  assert.equal(
    holding((second) => Math.min(900, 500 * second)),
    [],
  );
});

test("a pipeline that keeps up gets a note when it is nearly full, and an alarm for a load that it would not carry", () => {
  const stages = (cpu) => ({ work: { cpu } });
  assert.equal(diagnosed(OFFERED, stages(0.4)).found, []);
  assert.equal(diagnosed(OFFERED, stages(0.85)).found, ["note hot_operator work"]);
  assert.equal(diagnosed(OFFERED, stages(0.4), { need: 5000 }).found, ["alarm hot_operator work"]);
});

test("no stage is blamed for the driver's own limit", () => {
  assert.equal(diagnosed(500, { copy: { cpu: 0.2 } }, { sourceCpu: 0.75 }).found, ["alarm source_bound source"]);
});

test("a stage that no row reaches is pointed out", () => {
  assert.match(diagnosed(OFFERED, { first: { rows: 0 }, last: {} }).warnings[0], 'No row went through "first"');
});

test("the rows of a batch are neither a queue without bound nor calls in flight", () => {
  assert.equal(diagnosed(OFFERED, { insert: { batch: 900, held: (second) => 90 * second } }).found, []);
  const [{ advice }] = diagnosed(500, { lookup: { waiting: 0.99, batch: 100, held: () => 49 } }).findings;
  assert.match(advice, "2.5 × as many calls in flight as now, or work on 3 batches");
});

test.run();
