// On replies that are written here. The integration tests have a real Flink.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { flinkReader } from "./flink.ts";

const FLINK = {
  "/jobs/overview": {
    jobs: [
      { jid: "j1", name: "orders", state: "RUNNING" },
      { jid: "j0", name: "old", state: "FINISHED" },
    ],
  },
  "/jobs/j1": {
    name: "orders",
    state: "RUNNING",
    vertices: [
      { id: "a", name: "Source: in", parallelism: 1 },
      { id: "b", name: "out: Writer", parallelism: 2 },
    ],
    plan: { nodes: [{ id: "a" }, { id: "b", inputs: [{ id: "a" }] }] },
  },
  "/jobs/j1/metrics": [{ id: "numRestarts", value: "2" }],
  "/jobs/j1/exceptions": { exceptionHistory: { entries: [{ stacktrace: "OutOfMemoryError\n\tat a.B" }] } },
  "/jobs/j1/checkpoints": { counts: { completed: 4, failed: 1 }, latest: { completed: { end_to_end_duration: 35 } } },
  "/jobs/j1/vertices/a/metrics": [
    { id: "0.numRecordsOut", value: "90" },
    { id: "0.in.pendingRecords", value: "7" },
  ],
  "/jobs/j1/vertices/b/metrics": [
    { id: "0.numRecordsIn", value: "60" },
    { id: "1.numRecordsIn", value: "NaN" },
    { id: "0.currentInputWatermark", value: "-9223372036854775808" },
  ],
  "/taskmanagers": { taskmanagers: [{ id: "t", hardware: { cpuCores: 4 } }] },
  "/taskmanagers/t/metrics": [{ id: "Status.JVM.CPU.Time", value: "3000000" }],
};
const flink = { address: "flink", get: async (path) => FLINK[path] };

test("Flink's tasks become operators, and what it does not know stays unknown", async () => {
  const [{ operators, restarts, failure, checkpoints, processes }] = await (await flinkReader(flink, undefined))();
  assert.equal(
    operators.map(({ kind, inputs, lag_rows }) => [kind, inputs, lag_rows]),
    [
      ["source", [], 7],
      ["sink", ["Source: in"], null],
    ],
  );
  assert.equal(
    operators[1].subtasks.map(({ rows_in, watermark_ms }) => [rows_in, watermark_ms]),
    [
      [60, null],
      [null, null],
    ],
  );
  assert.equal(
    [restarts, failure, checkpoints.barrier_latency_ms, processes[0].cpu_ms],
    [2, "OutOfMemoryError", 35, 3],
  );
  assert.match(await refusalOf(() => flinkReader(flink, "other")), "--job: orders (j1)");
});

test("a job that waits for resources has no plan, and a task may have no parallelism yet", async () => {
  const snapshotWith = async (changes) => {
    const replies = { ...FLINK, "/jobs/j1": { ...FLINK["/jobs/j1"], ...changes } };
    return (await (await flinkReader({ address: "flink", get: async (path) => replies[path] }, undefined))())[0];
  };
  const vertices = FLINK["/jobs/j1"].vertices.map((vertex) => ({ ...vertex, parallelism: -1 }));
  const waiting = await snapshotWith({ state: "CREATED", plan: {}, vertices });
  assert.equal([waiting.status, waiting.operators], ["restarting", []]);
  assert.is((await snapshotWith({ vertices })).operators.length, 2);
});

test.run();
