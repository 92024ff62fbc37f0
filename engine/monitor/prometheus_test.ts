// On replies that are written here. The integration tests have a real Prometheus.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { near, refusalOf } from "../../testing/checks.ts";
import { InputError } from "../base/errors.ts";
import { prometheusReader } from "./prometheus.ts";

const START_S = 1_700_000_000;

const TASK = "flink_taskmanager_job_task_";

/** Each series is a name, its labels, and its value by the second, where it has one. It was scraped every 10 s. */
function replyOf(series, query, startSeconds = START_S) {
  const seconds = Array.from({ length: 20 }, (_, at) => 10 * at - 50);
  const all = series.map(([__name__, labels, valueAt]) => ({
    metric: { __name__, ...labels },
    values: seconds.flatMap((second) =>
      valueAt(second) === undefined ? [] : [[startSeconds + second, String(valueAt(second))]],
    ),
  }));
  return { data: { result: all.filter(({ metric }) => query.includes(metric.__name__)) } };
}

/** `alter` may change each reply after the first. */
async function prometheus(series, { seconds = 20, alter = (reply) => reply } = {}) {
  let replies = 0;
  const get = async (_, { query }) => (replies++ === 0 ? replyOf(series, query) : alter(replyOf(series, query)));
  const period = { sinceMs: (START_S + 5) * 1000, untilMs: (START_S + 5 + seconds) * 1000, intervalMs: 1000 };
  return (await prometheusReader({ address: "prometheus", get }, period))();
}

const rowsOf = (labels, valueAt = (second) => 1000 + 10 * second) => [
  `${TASK}numRecordsIn`,
  { job_name: "orders", task_name: "Map", subtask_index: "0", ...labels },
  valueAt,
];

test("Flink through Prometheus: counters are read between scrapes, and shares add up to counters", async () => {
  const task = { job_name: "orders", task_name: "Source:_in", subtask_index: "0" };
  const snapshots = await prometheus([
    [`${TASK}numRecordsOut`, task, (second) => 1000 + 10 * second],
    [`${TASK}busyTimeMsPerSecond`, task, () => 250],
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

test("Flink's tasks of one name stay apart, and a sink may end in a committer", async () => {
  const [{ operators }] = await prometheus([
    rowsOf({ task_id: "aaaaaaaa" }),
    rowsOf({ task_id: "bbbbbbbb" }, () => 7),
    rowsOf({ task_id: "cccccccc", task_name: "out:_Writer____out:_Committer" }),
  ]);
  assert.equal(
    operators.map(({ name, kind, subtasks }) => [name, kind, subtasks[0].rows_in]),
    [
      ["Map (aaaaaa)", "task", 1050],
      ["Map (bbbbbb)", "task", 7],
      ["out:_Writer____out:_Committer", "sink", 1050],
    ],
  );
});

test("a warning, a failed request and a process that is not scraped are each reported as missing", async () => {
  const missingIn = async (...args) => [...new Set((await prometheus(...args)).flatMap(({ missing = [] }) => missing))];
  const warn = (reply) => ({ ...reply, warnings: ["store b is down"] });
  assert.equal(await missingIn([rowsOf()]), []);
  assert.equal(await missingIn([rowsOf()], { alter: warn }), ["Prometheus warned: store b is down"]);
  const cutOff = () => Promise.reject(new InputError("It was cut off."));
  assert.equal(await missingIn([rowsOf()], { alter: cutOff }), ["It was cut off."]);
  const leaves = rowsOf({ instance: "b", subtask_index: "1" }, (second) => (second < 30 ? second + 50 : undefined));
  assert.equal(await missingIn([rowsOf({ instance: "a" }), leaves], { seconds: 60 }), [
    "Prometheus has no samples from b.",
  ]);
});

test("a live reader waits for samples that come late", async () => {
  const startSeconds = Date.now() / 1000 - 140;
  let lateFrom = 125;
  const late = rowsOf({ instance: "b", subtask_index: "1" }, (second) => (second < lateFrom ? second : undefined));
  const get = async (_, { query }) => replyOf([rowsOf({ instance: "a" }), late], query, startSeconds);
  const read = await prometheusReader({ address: "prometheus", get }, { intervalMs: 1000 });
  assert.equal(await read(), []);
  lateFrom = 200;
  const [{ operators, missing }] = await read();
  near(operators[0].subtasks[1].rows_in, 120, 0.01);
  assert.is(missing, undefined);
});

test("a RisingWave fragment is blocked for as long as on its worst edge", async () => {
  const blocked = (to, share) => [
    "stream_actor_output_buffer_blocking_duration_ns",
    { fragment_id: "1", downstream_fragment_id: to },
    (second) => (second + 50) * share * 1e9,
  ];
  const [first, second] = await prometheus([blocked("2", 0.6), blocked("3", 0.5)]);
  const blockedMs = ({ operators }) => operators[0].subtasks[0].backpressured_ms;
  near(blockedMs(second) - blockedMs(first), 6000, 1e-6);
});

test("a RisingWave node's role is read from its component, and not from its host", async () => {
  const cores = (labels) => ["process_cpu_core_num", labels, () => 2];
  const [{ processes }] = await prometheus([
    ["all_barrier_nums", {}, () => 1],
    cores({ job: "compute", instance: "baremetal-3" }),
    cores({ job: "meta", instance: "compute-1" }),
    cores({ job: "risingwave", risingwave_component: "compactor" }),
  ]);
  assert.equal(
    processes.map(({ role }) => role),
    ["compute", "other", "compaction"],
  );
});

test("two clusters or two jobs in one Prometheus are never merged", async () => {
  const clusters = ["test", "prod"].map((namespace) => ["all_barrier_nums", { namespace }, () => 1]);
  assert.match(await refusalOf(() => prometheus(clusters)), `--selector: 'namespace="test"', 'namespace="prod"'`);
  assert.match(await refusalOf(() => prometheus([rowsOf(), rowsOf({ job_name: "b" })])), "--job: orders, b");
});

test("a Prometheus with neither system is refused", async () => {
  assert.match(await refusalOf(() => prometheus([])), "no metrics of Flink or RisingWave");
});

test.run();
