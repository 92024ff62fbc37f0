// The setting that each piece of advice names, in each system's own words.
import type { JobSystem as System } from "./episodes.ts";

export function setParallelism(system: System, name: string, to: number): string {
  return {
    weir: `Set parallelism: ${to} on "${name}"`,
    flink: `Give ${/->|____/.test(name) ? "each operator of " : ""}"${name}" setParallelism(${to})`,
    risingwave: `Run ALTER MATERIALIZED VIEW … SET PARALLELISM = ${to} on the view that has ${name}`,
  }[system];
}

export const HEARTBEAT: Record<System, (input: string) => string> = {
  weir: (input) => `Put an operator { type: heartbeat, after: 1s } behind "${input}".`,
  flink: (input) =>
    `Give the source behind "${input}" WatermarkStrategy.withIdleness, or set table.exec.source.idle-timeout.`,
  risingwave: (input) => `Send heartbeat rows through "${input}".`,
};

export const MEMORY_SETTING: Record<System, string> = {
  weir: "the job's memory",
  flink: "taskmanager.memory.process.size",
  risingwave: "the compute node's --total-memory-bytes",
};

export const CHECKPOINT_TIMEOUT: Record<System, string> = {
  weir: "checkpoints.timeout",
  flink: "execution.checkpointing.timeout",
  risingwave: "barrier_interval_ms",
};

/** The embedded engine cannot size RocksDB's caches, so there the operators' caches must spare it the reads. */
export function cacheSetting(system: System, cache: "meta" | "block" | "operator"): string {
  if (system === "weir")
    return cache === "operator" ? "its cache" : "the cache of the operators that have state on disk";
  if (system === "flink") return "taskmanager.memory.managed.fraction";
  return cache === "operator" ? MEMORY_SETTING.risingwave : `storage.cache.${cache}_cache_capacity_mb`;
}
