import type { PipelineSample } from "../../engine/formats/pipeline_sample.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { total } from "../diagnose/intervals.ts";
import { type Block, type Document, table } from "../render/document.ts";
import { formatBytes, formatDurationMs, formatNumber, formatQuantity } from "../render/numbers.ts";
import { sampleDocument } from "./sample_document.ts";

/** How a job that has ended went. */
export function jobDocument(
  sample: PipelineSample,
  { job, operators, checkpoints, processes: [engine] }: Snapshot,
): Document {
  const { memory_used_bytes: used, memory_total_bytes: budget, resident_bytes } = engine;
  const timed = operators.some((one) => total(one, "busy_ms") !== null);
  const clocks = timed ? (["busy_ms", "idle_ms", "backpressured_ms"] as const) : [];
  const rows = operators.map((one) => [
    one.name,
    ...(["rows_in", "rows_out"] as const).map((field) => formatNumber(total(one, field))),
    ...clocks.map((field) => formatDurationMs(total(one, field))),
  ]);
  const facts = [
    sample.input_rows_per_second !== undefined &&
      `Throughput counts the rows that came out, from the first to the last. Input throughput: ${formatQuantity(sample.input_rows_per_second, "rows/s")}, counting the rows that were read, over the whole run.`,
    // A sink that sums no field leaves it at 0.
    sample.checksum && `Checksum ${sample.checksum}.`,
    checkpoints.completed !== null &&
      `${checkpoints.completed} checkpoints completed, and ${checkpoints.failed} failed.`,
    budget !== null &&
      `State and caches hold ${formatBytes(used)} of a budget of ${formatBytes(budget)}; the process has ${formatBytes(resident_bytes)}.`,
  ];
  const { title, blocks } = sampleDocument(job, sample);
  const own: Block[] = [
    table(["Operator", ">Rows in", ">Rows out", ...(timed ? [">Busy", ">Idle", ">Backpressured"] : [])], rows),
    { type: "text", text: facts.filter(Boolean).join(" ") },
  ];
  return { title, blocks: [...blocks, ...own] };
}
