// For each system that Prometheus may scrape: the names of its metrics, and how their values make a snapshot.

import { groupBy } from "../base/group_by.ts";
import type { OperatorInput, SnapshotInput } from "../formats/recording.ts";
import { sumKnown } from "../stats/estimate.ts";
import { flinkKind, realTime } from "./flink.ts";

export interface Reading {
  labels: Record<string, string>;
  /** Null where it was not scraped at this time, or was NaN. */
  value: number | null;
  /** Since the snapshot before. */
  rise: number | null;
}

/** `perSecond` gauges are added up over time, and so become counters. */
export type Names = Record<string, [metric: string, type: "counter" | "gauge" | "perSecond"]>;
type Readings<Table> = (key: keyof Table, labels?: Record<string, string>) => Reading[];

export interface System {
  name: SnapshotInput["system"];
  names: Names;
  /** The label that `--job` selects by. */
  jobLabel: string;
  snapshot(read: Readings<Names>): Omit<SnapshotInput, "time_ms" | "system">;
}

/** A sum with a part missing would read as a reset, and then as a leap. */
const totalOf = (readings: Reading[]): number | null =>
  readings.some(({ value }) => value === null) ? null : sumKnown(readings.map(({ value }) => value));
const distinct = (readings: Reading[], label: string): string[] =>
  [...groupBy(readings, ({ labels }) => labels[label] ?? "").keys()]
    .filter(Boolean)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
const scaled = (value: number | null, factor: number): number | null => value && value * factor;

const TASK = "flink_taskmanager_job_task_";
const FLINK = {
  rows_in: [`${TASK}numRecordsIn`, "counter"],
  rows_out: [`${TASK}numRecordsOut`, "counter"],
  busy_ms: [`${TASK}busyTimeMsPerSecond`, "perSecond"],
  idle_ms: [`${TASK}idleTimeMsPerSecond`, "perSecond"],
  backpressured_ms: [`${TASK}backPressuredTimeMsPerSecond`, "perSecond"],
  watermark_ms: [`${TASK}currentInputWatermark`, "gauge"],
  pending: [`${TASK}operator_pendingRecords`, "gauge"],
  checkpointMs: ["flink_jobmanager_job_lastCheckpointDuration", "gauge"],
  completed: ["flink_jobmanager_job_numberOfCompletedCheckpoints", "gauge"],
  failed: ["flink_jobmanager_job_numberOfFailedCheckpoints", "gauge"],
  inFlight: ["flink_jobmanager_job_numberOfInProgressCheckpoints", "gauge"],
  restarts: ["flink_jobmanager_job_numRestarts", "gauge"],
} satisfies Names;

function flinkSnapshot(all: Readings<typeof FLINK>): ReturnType<System["snapshot"]> {
  // A restarted task is a new series, beside the old one that has gone stale.
  const read: typeof all = (key, labels) => all(key, labels).filter(({ value }) => value !== null);
  const tasks = [...read("rows_in"), ...read("rows_out"), ...read("busy_ms")];
  const operators = distinct(tasks, "task_name").map((task_name): OperatorInput => {
    const fields = ["rows_in", "rows_out", "busy_ms", "idle_ms", "backpressured_ms", "watermark_ms"] as const;
    const subtasks = distinct(
      tasks.filter(({ labels }) => labels.task_name === task_name),
      "subtask_index",
    ).map((subtask_index) =>
      Object.fromEntries(fields.map((field) => [field, realTime(totalOf(read(field, { task_name, subtask_index })))])),
    );
    // The reporter turns every odd character of a name into an underscore.
    const kind = flinkKind(
      task_name
        .replaceAll("____", " -> ")
        .replace(/^(Source|Sink)_/, "$1 ")
        .replace(/:_Writer$/, ": Writer"),
    );
    return { name: task_name, chain: task_name, kind, subtasks, lag_rows: totalOf(read("pending", { task_name })) };
  });
  const [completed, failed, barriers_in_flight, barrier_latency_ms, restarts] = (
    ["completed", "failed", "inFlight", "checkpointMs", "restarts"] as const
  ).map((key) => totalOf(read(key)));
  operators.sort((a, b) => Number(b.kind === "source") - Number(a.kind === "source"));
  return {
    job: tasks[0]?.labels.job_name ?? "flink",
    operators,
    restarts,
    checkpoints: { completed, failed, barriers_in_flight, barrier_latency_ms },
  };
}

const RISINGWAVE = {
  barrierSeconds: ["meta_barrier_duration_seconds_sum", "counter"],
  barriers: ["meta_barrier_duration_seconds_count", "counter"],
  outstanding: ["all_barrier_nums", "gauge"],
  inFlight: ["in_flight_barrier_nums", "gauge"],
  joinLookups: ["stream_join_lookup_total_count", "counter"],
  joinMisses: ["stream_join_lookup_miss_count", "counter"],
  aggregateLookups: ["stream_agg_lookup_total_count", "counter"],
  aggregateMisses: ["stream_agg_lookup_miss_count", "counter"],
  blocks: ["state_store_sst_store_block_request_counts", "counter"],
  pending: ["storage_compact_pending_bytes", "gauge"],
  cpuSeconds: ["process_cpu_seconds_total", "counter"],
  cores: ["process_cpu_core_num", "gauge"],
  resident: ["process_resident_memory_bytes", "gauge"],
  sourceRows: ["stream_source_output_rows_counts", "counter"],
  blockedNs: ["stream_actor_output_buffer_blocking_duration_ns", "counter"],
  actors: ["stream_actor_count", "gauge"],
} satisfies Names;

function fragmentOf(read: Readings<typeof RISINGWAVE>, fragment_id: string): OperatorInput {
  const own = { fragment_id };
  const actorsOf = (id: string): number => totalOf(read("actors", { fragment_id: id })) || 1;
  // One series may stand for all of a fragment's actors, so it is divided by their number.
  const blockedMs = (from: string, labels = {}): number | null =>
    scaled(totalOf(read("blockedNs", { fragment_id: from, ...labels })), 1e-6 / actorsOf(from));
  const inputs = distinct(read("blockedNs", { downstream_fragment_id: fragment_id }), "fragment_id");
  const [cache_lookups, cache_misses] = (["Lookups", "Misses"] as const).map((what) =>
    totalOf([...read(`join${what}`, own), ...read(`aggregate${what}`, own)]),
  );
  const name = `fragment ${fragment_id}`;
  return {
    name,
    chain: name,
    kind: read("sourceRows", own).length > 0 ? "source" : "fragment",
    parallelism: actorsOf(fragment_id),
    inputs: inputs.map((id) => `fragment ${id}`),
    blocking_ms: sumKnown(inputs.map((from) => blockedMs(from, { downstream_fragment_id: fragment_id }))),
    subtasks: [
      {
        rows_out: totalOf(read("sourceRows", own)),
        backpressured_ms: blockedMs(fragment_id),
        cache_lookups,
        cache_misses,
      },
    ],
  };
}

function risingWaveSnapshot(read: Readings<typeof RISINGWAVE>): ReturnType<System["snapshot"]> {
  const sources = (["actors", "sourceRows", "blockedNs", "joinLookups", "aggregateLookups"] as const).flatMap((key) =>
    read(key),
  );
  const fragments = new Set([
    ...distinct(sources, "fragment_id"),
    ...distinct(read("blockedNs"), "downstream_fragment_id"),
  ]);
  const [seconds, barriers] = (["barrierSeconds", "barriers"] as const).map((key) =>
    sumKnown(read(key).map(({ rise }) => rise)),
  );
  // Only RisingWave's own processes say how many cores they have.
  const processes = read("cores").map(({ labels: { __name__, ...labels }, value: cores }) => {
    const words = Object.values(labels).join(" ");
    const role = /compactor/.test(words) ? "compaction" : /meta|frontend/.test(words) ? "other" : "compute";
    return {
      name: [labels.job, labels.instance].join(" "),
      role,
      cores,
      cpu_ms: scaled(totalOf(read("cpuSeconds", labels)), 1000),
      resident_bytes: totalOf(read("resident", labels)),
    } as const;
  });
  const [block_lookups, block_misses, meta_lookups, meta_misses] = [
    "data_total",
    "data_miss",
    "meta_total",
    "meta_miss",
  ].map((type) => totalOf(read("blocks", { type })));
  const compaction_cores = sumKnown(processes.filter(({ role }) => role === "compaction").map(({ cores }) => cores));
  return {
    job: "risingwave",
    processes,
    operators: [...fragments].map((id) => fragmentOf(read, id)),
    checkpoints: {
      completed: totalOf(read("barriers")),
      barriers_in_flight: totalOf(read("outstanding")) ?? totalOf(read("inFlight")),
      barrier_latency_ms: barriers ? scaled(seconds, 1000 / barriers) : null,
    },
    storage: {
      block_lookups,
      block_misses,
      meta_lookups,
      meta_misses,
      compaction_cores,
      pending_compaction_bytes: totalOf(read("pending")),
    },
  };
}

export const SYSTEMS: System[] = [
  { name: "flink", names: FLINK, jobLabel: "job_name", snapshot: flinkSnapshot },
  { name: "risingwave", names: RISINGWAVE, jobLabel: "job", snapshot: risingWaveSnapshot },
];
