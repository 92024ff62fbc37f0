import { formatCount } from "../../engine/base/count.ts";
import { onlyAccepts, type PipelineSample } from "../../engine/formats/pipeline_sample.ts";
import { type Block, type Document, section, table } from "../render/document.ts";
import { formatBytes, formatDurationMs, formatNumber, formatQuantity, formatShare } from "../render/numbers.ts";
import { doubtNote } from "./doubt_notes.ts";
import { sampleCharts } from "./sample_charts.ts";

function reservationOf({ latency_inferred, short_for_cycle }: PipelineSample): string {
  if (latency_inferred) return ", but the tail of its latency is not known";
  return short_for_cycle ? ", but the trial was too short to show a backlog" : "";
}

function verdictOf(sample: PipelineSample, load: string): Block[] {
  const { keeps_up, reason, failure, driver_limited } = sample;
  if (failure) return [{ type: "note", level: "alarm", text: `The target failed: ${failure}` }];
  if (driver_limited || keeps_up === null) return [];
  if (!keeps_up)
    return [{ type: "note", level: "alarm", text: `It does not keep up with ${load}${reason ? `: ${reason}` : ""}.` }];
  const text = onlyAccepts(sample)
    ? `It accepts ${load}, but the end of the work was not seen.`
    : `It keeps up with ${load}${reservationOf(sample)}.`;
  return [{ type: "text", text }];
}

function figuresOf(sample: PipelineSample): string[][] {
  const known = (
    label: string,
    value: number | null | undefined,
    format: (value: number) => string = formatNumber,
  ): string[][] => (typeof value === "number" ? [[label, format(value)]] : []);
  return [
    ...known("Throughput", sample.throughput_rows_per_second, (rate) => formatQuantity(rate, "rows/s")),
    ...(["p50", "p95", "p99", "max"] as const).flatMap((name) =>
      known(
        `Latency, ${name}${sample.latency_inferred ? " (inferred)" : ""}`,
        sample[`event_time_latency_${name}_ms`],
        formatDurationMs,
      ),
    ),
    ...known("Backlog growth", sample.backlog_growth_ms_per_second, (growth) => `${growth.toFixed(1)} ms/s`),
    ...known("Backlog, at most", sample.peak_backlog_rows, (rows) => formatCount(rows, "row")),
    ...known("Rows sent", sample.sent_rows),
    ...known("Rows received", sample.processed_rows),
    ...known("Rows failed", sample.failed_rows || null),
    ...Object.entries(sample.statuses ?? {}).flatMap(([status, count]) =>
      known(`Replies with status ${status}`, count),
    ),
    ...(["lost", "duplicated", "reordered"] as const).flatMap((name) => known(`Rows ${name}`, sample[`${name}_rows`])),
    ...known("Rows still on their way", sample.unfinished_rows || null),
    ...known("CPU time per row", sample.cpu_time_ns_per_row, (ns) => formatDurationMs(ns / 1e6)),
    ...known("CPU", sample.target_cpu_cores, (cores) => `${cores.toFixed(2)} cores`),
    ...known("Memory, at most", sample.target_resident_bytes, formatBytes),
    ...known("Memory growth", sample.memory_growth_bytes_per_second, (bytes) => `${formatBytes(bytes)}/s`),
    ...known("Event-loop delay, p99", sample.target_event_loop_delay_p99_ms, formatDurationMs),
    ...known("Lateness from Weir's work, p99", sample.driver_lateness_p99_ms, formatDurationMs),
    ...known("Longest wait for a connection", sample.connection_wait_max_ms, formatDurationMs),
  ];
}

function failuresOf({ failures_by_cause = {}, sent_rows = 0 }: PipelineSample): Block[] {
  const rows = Object.entries(failures_by_cause).map(([cause, count]) => [
    cause,
    formatNumber(count),
    formatShare(count / sent_rows),
  ]);
  return section("Failed rows", [table(["Cause", ">Rows", ">Of those sent"], rows)]);
}

/** One route is the whole, which has its own table. */
export function routesOf({ routes = [] }: PipelineSample, heading = "Routes"): Block[] {
  const rows = routes.map((route) => [
    route.route,
    formatNumber(route.rate_rows_per_second, 3),
    formatNumber(route.failed_rows),
    ...[route.p50_ms, route.p99_ms, route.max_ms].map(formatDurationMs),
    route.reason ?? (route.keeps_up ? "keeps up" : "too few to tell"),
  ]);
  const details = routes.map(({ keeps_up }) => ({ verdict: keeps_up === false ? ("worse" as const) : null }));
  return section(
    heading,
    rows.length > 1 ? [table(["Route", ">Sent/s", ">Failed", ">p50", ">p99", ">Max?", "Outcome"], rows, details)] : [],
  );
}

/** What a load is counted in. */
export function rateUnitOf({ routes = [] }: PipelineSample): string {
  return routes.length > 1 ? "requests/s" : "rows/s";
}

function stepsOf({ steps = [] }: PipelineSample): Block[] {
  const rows = steps.map((step) => [
    formatDurationMs(step.start_ms),
    formatNumber(step.offered_rate_rows_per_second),
    formatNumber(step.throughput_rows_per_second),
    formatNumber(step.failed_rows),
    ...[step.p50_ms, step.p99_ms, step.max_ms].map(formatDurationMs),
  ]);
  return section("Steps", [table([">From", ">Offered/s", ">Results/s", ">Failed", ">p50", ">p99", ">Max"], rows)]);
}

function recoveryOf(sample: PipelineSample): Block[] {
  const { recovery_ms: recoveryMs, recovered_at_ms: atMs, peak_backlog_rows: peak, failure } = sample;
  if (recoveryMs === undefined || failure) return [];
  if (atMs !== undefined) {
    const text = `Rows met the latency objective again ${formatDurationMs(atMs)} into the trial, after an outage of about ${formatDurationMs(recoveryMs)}.`;
    return [{ type: "text", text }];
  }
  const backlog = typeof peak === "number" ? ` Its backlog peaked at ${formatCount(peak, "row")}.` : "";
  if (recoveryMs === null)
    return [
      {
        type: "note",
        level: "warning",
        text: `It had not recovered from the overload when the load ended. Add or lengthen a calm last step.${backlog}`,
      },
    ];
  const when =
    recoveryMs === 0
      ? "as soon as the highest load ended"
      : `again ${formatDurationMs(recoveryMs)} after the overload ended`;
  return [{ type: "text", text: `Rows met the latency objective ${when}.${backlog}` }];
}

/** `steady` is false for a ramp or a replay, whose mean rate is not what was borne. */
export function sampleDocument(title: string, sample: PipelineSample, steady = true): Document {
  const rate = `${formatNumber(sample.offered_rate_rows_per_second)} ${rateUnitOf(sample)}`;
  return {
    title,
    blocks: [
      ...verdictOf(sample, steady ? rate : `this varying load (${rate} on average)`),
      ...recoveryOf(sample),
      ...(sample.warnings ?? []).map(doubtNote),
      ...sampleCharts(sample),
      table(["Figure", ">Value"], figuresOf(sample)),
      ...routesOf(sample),
      ...stepsOf(sample),
      ...failuresOf(sample),
    ],
  };
}
