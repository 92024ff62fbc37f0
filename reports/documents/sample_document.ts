import type { PipelineSample } from "../../engine/formats/pipeline_sample.ts";
import { type Block, type Document, type Series, table } from "../render/document.ts";
import { formatBytes, formatDurationMs, formatNumber, formatQuantity } from "../render/numbers.ts";

const BUFFERS =
  "The target buffers its output: its last rows came only when its input was closed. Its latency is that buffer's, not a lack of speed. Make it flush each row, as python3 -u or stdbuf -oL do.";

export const SHORT_FOR_CYCLE =
  "The trial is short for the target's cycle: latency rose and fell too few times to show whether a backlog grows, so the verdict rests on p99 alone. Raise --duration to several times the time between its flushes or commits.";

function verdictOf({ keeps_up, reason, failure, driver_limited }: PipelineSample, load: string): Block[] {
  if (failure) return [{ type: "note", level: "alarm", text: `The target failed: ${failure}` }];
  if (driver_limited) return [{ type: "note", level: "warning", text: `driver_limited at ${load}: ${reason}.` }];
  if (keeps_up === null) return [];
  return [
    keeps_up
      ? { type: "text", text: `It keeps up with ${load}.` }
      : { type: "note", level: "alarm", text: `It does not keep up with ${load}${reason ? `: ${reason}` : ""}.` },
  ];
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
      known(`Latency, ${name}`, sample[`event_time_latency_${name}_ms`], formatDurationMs),
    ),
    ...known("Backlog growth", sample.backlog_growth_ms_per_second, (growth) => `${growth.toFixed(1)} ms/s`),
    ...known("Rows sent", sample.sent_rows),
    ...known("Rows received", sample.processed_rows),
    ...(["lost", "duplicated", "reordered"] as const).flatMap((name) => known(`Rows ${name}`, sample[`${name}_rows`])),
    ...known("Rows still on their way", sample.unfinished_rows || null),
    ...known("CPU time per row", sample.cpu_time_ns_per_row, (ns) => formatDurationMs(ns / 1e6)),
    ...known("CPU", sample.target_cpu_cores, (cores) => `${cores.toFixed(2)} cores`),
    ...known("Memory, at most", sample.target_resident_bytes, formatBytes),
    ...known("Event-loop delay, p99", sample.target_event_loop_delay_p99_ms, formatDurationMs),
    ...known("Lateness from Weir's work, p99", sample.driver_lateness_p99_ms, formatDurationMs),
  ];
}

function chartsOf({ timeline = [], latency_percentiles }: PipelineSample): Block[] {
  type Point = (typeof timeline)[number];
  const line = (name: string, field: keyof Point): Series => ({
    name,
    mark: "line",
    points: timeline.map((point) => ({ x: point.end_ms / 1000, y: point[field] ?? null })),
  });
  const x = { label: "seconds" };
  const latency = { label: "ms", scale: "log" } as const;
  const tail: Series = {
    name: "latency",
    mark: "line",
    points: latency_percentiles.map(({ percentile, latency_ms }) => ({ x: `p${percentile}`, y: latency_ms })),
  };
  const charts: Block[] = [
    {
      type: "chart",
      title: "Rate over time",
      chart: {
        form: "xy",
        x,
        y: { label: "rows/s" },
        series: [line("sent", "sent_rows_per_second"), line("received", "processed_rows_per_second")],
      },
    },
    {
      type: "chart",
      title: "Latency over time",
      chart: {
        form: "xy",
        x,
        y: latency,
        series: [line("p50", "p50_ms"), line("p99", "p99_ms"), line("max", "max_ms")],
      },
    },
    {
      type: "chart",
      title: "Latency by percentile",
      chart: { form: "xy", x: { label: "percentile", scale: "category" }, y: latency, series: [tail] },
    },
  ];
  return timeline.length > 0 && latency_percentiles.length > 0 ? charts : [];
}

/** `steady` is false for a ramp or a replay, whose mean rate is not what was borne. */
export function sampleDocument(title: string, sample: PipelineSample, notes: string[], steady = true): Document {
  const rate = `${formatNumber(sample.offered_rate_rows_per_second)} rows/s`;
  const ofInput = (sample.warnings ?? []).map(({ message }) => message);
  const warnings = [
    ...(sample.buffers_output && !sample.failure ? [BUFFERS] : []),
    ...(sample.short_for_cycle && sample.keeps_up ? [SHORT_FOR_CYCLE] : []),
    ...ofInput,
    ...notes,
  ].map((text): Block => ({ type: "note", level: "warning", text }));
  return {
    title,
    blocks: [
      ...verdictOf(sample, steady ? rate : `this varying load (${rate} on average)`),
      ...warnings,
      table(["Figure", ">Value"], figuresOf(sample)),
      ...chartsOf(sample),
    ],
  };
}
