// One run of a pipeline, drawn.
import type { PipelineSample } from "../../engine/formats/pipeline_sample.ts";
import type { Axis, Block, Rule, Series } from "../render/document.ts";
import { formatDurationMs } from "../render/numbers.ts";

const ELAPSED: Axis = { label: "elapsed", unit: "ms", shared: true };

function momentsOf({ overload_end_ms: endMs, recovery_ms, recovered_at_ms }: PipelineSample): Rule[] {
  const recoveredMs = recovered_at_ms ?? (endMs && recovery_ms ? endMs + recovery_ms : undefined);
  const moments = { "the overload ends": endMs, recovered: recoveredMs };
  return Object.entries(moments).flatMap(([label, at]) => (at === undefined ? [] : { axis: "x", at, label }));
}

export function sampleCharts(sample: PipelineSample): Block[] {
  const { timeline = [], latency_percentiles, failed_rows, sent_rows, p99_limit_ms: limitMs } = sample;
  const moments = momentsOf(sample);
  type Point = (typeof timeline)[number];

  function line(name: string, field: keyof Point): Series {
    const points = timeline.map(({ end_ms, [field]: value }) => ({
      x: end_ms,
      y: typeof value === "number" ? value : null,
    }));
    return { name, mark: "line", points };
  }

  /** Nothing where no point is known. */
  function chart(title: string, y: Axis, series: Series[], x = ELAPSED, own: Rule[] = []): Block[] {
    const rules = x === ELAPSED ? [...moments, ...own] : [];
    const known = series.some(({ points }) => points.some((point) => point.y !== null));
    return known ? [{ type: "chart", title, chart: { form: "xy", x, y, series, rules } }] : [];
  }

  if (timeline.length === 0 && sent_rows === undefined) return [];
  const rates = [line("sent", "sent_rows_per_second"), line("received", "processed_rows_per_second")];
  if (failed_rows) rates.push(line("failed", "failed_rows_per_second"));
  // An objective that is far above the latency would flatten its lines.
  const isNear = limitMs !== undefined && timeline.some(({ max_ms }) => Number(max_ms) > limitMs / 10);
  const objective: Rule[] = isNear
    ? [{ axis: "y", at: limitMs, label: `objective: ${formatDurationMs(limitMs)}` }]
    : [];
  const tail: Series = {
    name: "latency",
    mark: "line",
    points: latency_percentiles.map(({ percentile, latency_ms }) => ({ x: `p${percentile}`, y: latency_ms })),
  };
  return [
    ...chart("Rate over time", { unit: "rows/s" }, rates),
    // On a linear axis, a growing backlog is a straight line.
    ...chart(
      "Latency over time",
      { unit: "ms" },
      [line("p50", "p50_ms"), line("p99", "p99_ms"), line("max", "max_ms")],
      ELAPSED,
      objective,
    ),
    ...chart("Backlog over time", { unit: "rows" }, [line("due and not done", "backlog_rows")]),
    ...chart("Latency by percentile", { unit: "ms", scale: "log" }, [tail], { scale: "category" }),
    ...chart("Memory over time", { unit: "B" }, [line("resident", "target_resident_bytes")]),
    ...chart("CPU over time", { unit: "cores" }, [line("CPU", "target_cpu_cores")]),
  ];
}
