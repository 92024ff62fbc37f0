// The snapshot that every watched system gives. A recording is a header line and then one snapshot a line.
// Counters run from the job's start, so that any two snapshots give a rate and nobody has to reset anything.

import * as v from "valibot";
import { formatCount } from "../base/count.ts";
import { type Doubt, doubt } from "../base/doubt.ts";
import { sum } from "../stats/estimate.ts";
import { programSchema } from "./program.ts";
import { header } from "./stored.ts";

/** Left out, NaN or infinite all mean that the system did not say. */
const measure = v.pipe(
  v.nullish(v.union([v.number(), v.nan()], "a number or null is needed"), null),
  v.transform((value) => (Number.isFinite(value) ? value : null)),
);
const words = v.nullish(v.string(), null);

const subtask = v.object({
  rows_in: measure,
  rows_out: measure,
  /** Counter: wall time in this operator's own code, awaited promises included, fused neighbours not. */
  busy_ms: measure,
  /** Counter, of a Node stage: the part of `busy_ms` in which it held the thread. For the rest it waited on its own I/O. */
  cpu_ms: measure,
  /** Counters of the thread, the same for all operators fused on it: waiting for input, and for room downstream. */
  idle_ms: measure,
  backpressured_ms: measure,
  /** Rows in its state or buffers now, and rows waiting in its input channels. */
  held_rows: measure,
  queued_rows: measure,
  state_bytes: measure,
  /** Event time, for operators that keep it. */
  watermark_ms: measure,
  late_rows: measure,
  cache_lookups: measure,
  cache_misses: measure,
});

const operator = v.object({
  name: v.string(),
  /** "source", "sink", "stage", "merge", "join" and "gather" mean something to the rules. Any other is only shown. */
  kind: v.string(),
  inputs: v.optional(v.array(v.string()), []),
  /** Operators that share their threads share this name. Flink times a chain whole: its first operator has `busy_ms`. */
  chain: v.string(),
  /** What its input is partitioned by. */
  key: words,
  /** Counters, in the order of `inputs`. Needed only where there are several. */
  rows_by_input: v.nullish(v.array(measure), null),
  /** Of a paced source: how long ago its next row fell due, the rows overdue, and the rate asked of it. */
  lag_ms: measure,
  lag_rows: measure,
  offered_rows_per_second: measure,
  /** Counter: how long its inputs waited for room in it, where the system tells that apart from their other outputs. */
  blocking_ms: measure,
  /** The system's own count, where `subtasks` holds only their sum. */
  parallelism: measure,
  /** The most subtasks that the system would let it have. */
  max_parallelism: v.optional(measure),
  /** Of a Node stage: the rows that it takes before it gives any of them. */
  batch_rows: v.optional(v.number()),
  /** Of a Node stage that computes: where a profile found it most often, and in what share of its samples. */
  hottest: v.optional(v.object({ function: v.string(), file: v.string(), line: v.number(), share: v.number() })),
  subtasks: v.array(subtask),
});

const checkpoints = v.object({
  completed: measure,
  failed: measure,
  /** The cause of the latest failure. */
  failure: words,
  barriers_in_flight: measure,
  /** Of the latest complete checkpoint, or the age of the oldest in flight if that is greater. */
  barrier_latency_ms: measure,
  /** The phases and size of the latest complete checkpoint. */
  travel_ms: measure,
  alignment_ms: measure,
  snapshot_ms: measure,
  persistence_ms: measure,
  size_bytes: measure,
});

const process = v.object({
  name: v.string(),
  role: v.optional(v.picklist(["compute", "compaction", "other"]), "compute"),
  /** Counter, over all its threads. */
  cpu_ms: measure,
  cores: measure,
  resident_bytes: measure,
  /** What counts against its memory, and that memory whole, before 30% is reserved. */
  memory_used_bytes: measure,
  memory_total_bytes: measure,
  threads: v.optional(v.array(v.object({ name: v.string(), cpu_ms: measure })), []),
});

/** Of state on disk, summed over all stores. Meta is index and filter blocks. */
const storage = v.object({
  block_lookups: measure,
  block_misses: measure,
  meta_lookups: measure,
  meta_misses: measure,
  pending_compaction_bytes: measure,
  compaction_cores: measure,
});

/** A traced row's way from its due time to the sink. Each stage has the time since the stage before. */
const trace = v.object({ row: v.number(), stages: v.array(v.object({ name: v.string(), ms: v.number() })) });

export const snapshotSchema = v.object({
  /** Milliseconds since 1970 at which the counters were read. */
  time_ms: v.pipe(v.number(), v.minValue(0), v.maxValue(8e15)),
  system: v.picklist(["weir", "flink", "risingwave", "node", "kafka", "program"]),
  job: v.string(),
  status: v.optional(v.picklist(["running", "restarting", "finished", "failed", "unknown"]), "running"),
  /** What the reader knows that it could not see. With the status "unknown", it saw nothing until the next snapshot. */
  missing: v.optional(v.array(v.string())),
  restarts: measure,
  /** The cause of the latest restart or failure. */
  failure: words,
  /** Upstream first. */
  operators: v.array(operator),
  /** From due time to sink, over about the last second. */
  latency_p50_ms: measure,
  latency_p99_ms: measure,
  checkpoints: v.optional(checkpoints, {}),
  processes: v.optional(v.array(process), []),
  storage: v.optional(storage, {}),
  program: v.optional(programSchema),
  /** The latest hundred or so. Successive snapshots may repeat a row. */
  traces: v.optional(v.array(trace), []),
});

export const recordingHeaderSchema = v.object({ ...header("recording", 1), source: v.string() });

export type Snapshot = v.InferOutput<typeof snapshotSchema>;
export type OperatorSnapshot = Snapshot["operators"][number];
export type SubtaskSnapshot = OperatorSnapshot["subtasks"][number];

/** A snapshot in which whatever is unknown may be left out. */
export type SnapshotInput = v.InferInput<typeof snapshotSchema>;
export type OperatorInput = SnapshotInput["operators"][number];
export type SubtaskInput = OperatorInput["subtasks"][number];

/** Puts null wherever the system said nothing. */
export function completeSnapshot(input: SnapshotInput): Snapshot {
  return v.parse(snapshotSchema, input);
}

/** Marks the time from which nothing is known of a job. */
export function blankSnapshot(
  { system, job }: Pick<Snapshot, "system" | "job">,
  timeMs: number,
  why: string,
): Snapshot {
  return completeSnapshot({ time_ms: timeMs, system, job, status: "unknown", missing: [why], operators: [] });
}

/** The share of a budget of memory that state may fill. The rest is for the runtime, channels and rows in flight. */
export const USABLE_SHARE = 0.7;

export function lateRowDoubts(operators: OperatorSnapshot[]): Doubt[] {
  return operators.flatMap(({ name, subtasks }) => {
    const count = sum(subtasks.map(({ late_rows }) => late_rows ?? 0));
    return count > 0 ? [{ ...doubt("late_rows", name, formatCount(count, "late row")), count }] : [];
  });
}

/** Of a job on the embedded engine, from its last snapshot. */
export function doubtsOfJob({ operators, processes: [engine] }: Snapshot): Doubt[] {
  const { memory_used_bytes: used, memory_total_bytes: budget } = engine;
  const isOver = budget !== null && (used ?? 0) > USABLE_SHARE * budget;
  return [...lateRowDoubts(operators), ...(isOver ? [doubt("over_memory")] : [])];
}
