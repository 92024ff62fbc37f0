// The readers of other systems, on replies that are written here. The integration tests have the real servers.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { near, refusalOf } from "../../testing/checks.ts";
import { flinkReader } from "./flink.ts";
import { prometheusReader } from "./prometheus.ts";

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

const START_S = 1_700_000_000;

/** Each series is a name, its labels, and its value by the second. It was scraped every 10 s. */
function prometheus(series) {
  const seconds = Array.from({ length: 20 }, (_, at) => 10 * at - 50);
  const all = series.map(([__name__, labels, valueAt]) => ({
    metric: { __name__, ...labels },
    values: seconds.map((second) => [START_S + second, String(valueAt(second))]),
  }));
  const get = async (_, { query }) => ({
    data: { result: all.filter(({ metric }) => query.includes(metric.__name__)) },
  });
  const period = { sinceMs: (START_S + 5) * 1000, untilMs: (START_S + 25) * 1000, intervalMs: 1000 };
  return prometheusReader({ address: "prometheus", get }, period).then((read) => read());
}

test("Flink through Prometheus: counters are read between scrapes, and shares add up to counters", async () => {
  const task = { job_name: "orders", task_name: "Source:_in", subtask_index: "0" };
  const snapshots = await prometheus([
    ["flink_taskmanager_job_task_numRecordsOut", task, (second) => 1000 + 10 * second],
    ["flink_taskmanager_job_task_busyTimeMsPerSecond", task, () => 250],
  ]);
  const subtasks = snapshots.map(({ operators }) => operators[0].subtasks[0]);
  assert.equal(
    subtasks.map(({ rows_out, busy_ms }) => [rows_out, busy_ms]),
    [
      [1050, 2500],
      [1150, 5000],
      [1250, 7500],
    ],
  );
  assert.is(snapshots[0].operators[0].kind, "source");
});

test("RisingWave's blocked time is that of one actor, and its barriers' latency that of the last step", async () => {
  const edge = { fragment_id: "1", downstream_fragment_id: "2" };
  const [first, second] = await prometheus([
    ["stream_actor_count", { fragment_id: "1" }, () => 4],
    ["stream_actor_output_buffer_blocking_duration_ns", edge, (at) => (at + 50) * 2e9],
    ["meta_barrier_duration_seconds_sum", {}, (at) => (at + 50) * 0.3],
    ["meta_barrier_duration_seconds_count", {}, (at) => at + 50],
    ["process_cpu_core_num", { job: "compactor" }, () => 2],
  ]);
  near(second.operators[1].blocking_ms - first.operators[1].blocking_ms, 5000, 1e-6);
  near(second.checkpoints.barrier_latency_ms, 300, 1e-6);
  assert.equal([second.operators[1].inputs, second.storage.compaction_cores], [["fragment 1"], 2]);
});

test("a Prometheus with neither system is refused", async () => {
  assert.match(await refusalOf(() => prometheus([])), "no metrics of Flink or RisingWave");
});

test.run();
