// A snapshot in Prometheus's text format. What is not known is left out.
import { Counter, Gauge, Registry } from "prom-client";
import type { Snapshot, SubtaskSnapshot } from "../../../engine/formats/recording.ts";

type Sample = [name: string, help: string, value: number | null, labels?: Record<string, string>];

const SUBTASK_METRICS: [keyof SubtaskSnapshot, string, string][] = [
  ["rows_in", "rows_in_total", "Rows taken."],
  ["rows_out", "rows_out_total", "Rows emitted."],
  ["busy_ms", "busy_seconds_total", "Time in the operator's own code."],
  ["idle_ms", "idle_seconds_total", "Time for which its thread waited for input."],
  ["backpressured_ms", "backpressured_seconds_total", "Time for which its thread waited for room downstream."],
  ["held_rows", "held_rows", "Rows in its state."],
  ["queued_rows", "queued_rows", "Rows in its input channels."],
  ["state_bytes", "state_bytes", "Size of its state."],
  ["watermark_ms", "watermark_seconds", "Its event time."],
  ["late_rows", "late_rows_total", "Rows that came after their window had closed."],
  ["cache_lookups", "cache_lookups_total", "Lookups in its cache."],
  ["cache_misses", "cache_misses_total", "Lookups that went to disk."],
];

function samplesOf({
  operators,
  checkpoints,
  storage,
  processes: [engine],
  latency_p50_ms,
  latency_p99_ms,
}: Snapshot): Sample[] {
  return [
    ...operators.flatMap(({ name: operator, subtasks, lag_ms }): Sample[] => [
      ["source_lag_seconds", "How long ago the source's next row fell due.", lag_ms, { operator }],
      ...subtasks.flatMap((subtask, at) =>
        SUBTASK_METRICS.map(
          ([field, name, help]): Sample => [
            `operator_${name}`,
            help,
            subtask[field],
            { operator, subtask: String(at + 1) },
          ],
        ),
      ),
    ]),
    ["latency_p50_seconds", "Median time from due to sink, over the last second.", latency_p50_ms],
    ["latency_p99_seconds", "99th percentile of the same.", latency_p99_ms],
    ["checkpoints_completed_total", "Checkpoints on disk.", checkpoints.completed],
    ["checkpoints_failed_total", "Checkpoints that failed or timed out.", checkpoints.failed],
    ["barriers_in_flight", "Checkpoints begun and not ended.", checkpoints.barriers_in_flight],
    ["barrier_latency_seconds", "Time that the latest checkpoint took.", checkpoints.barrier_latency_ms],
    ...(["block", "meta"] as const).flatMap((cache): Sample[] => [
      ["storage_cache_lookups_total", "Lookups in RocksDB's cache.", storage[`${cache}_lookups`], { cache }],
      ["storage_cache_misses_total", "Misses in RocksDB's cache.", storage[`${cache}_misses`], { cache }],
    ]),
    ["pending_compaction_bytes", "Bytes that await compaction.", storage.pending_compaction_bytes],
    ["cpu_seconds_total", "CPU time of the process, less that of the thread which serves this.", engine.cpu_ms],
    ["resident_memory_bytes", "The process's real memory.", engine.resident_bytes],
    ["memory_used_bytes", "State and caches in memory.", engine.memory_used_bytes],
    ["memory_budget_bytes", "The job's memory budget.", engine.memory_total_bytes],
  ];
}

export function toPrometheusText(snapshot: Snapshot): Promise<string> {
  const registry = new Registry();
  registry.setDefaultLabels({ job_name: snapshot.job });
  for (const [own, help, value, labels = {}] of samplesOf(snapshot)) {
    if (value === null) continue;
    const name = `weir_${own}`;
    const isCounter = name.endsWith("_total");
    const declared = { name, help, labelNames: Object.keys(labels), registers: [registry] };
    const metric = registry.getSingleMetric(name) ?? (isCounter ? new Counter(declared) : new Gauge(declared));
    const amount = name.includes("_seconds") ? value / 1000 : value;
    // A counter refuses less than 0, which a difference of two clocks can be.
    if (metric instanceof Counter) metric.inc(labels, Math.max(0, amount));
    if (metric instanceof Gauge) metric.set(labels, amount);
  }
  return registry.metrics();
}
