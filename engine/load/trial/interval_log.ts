// A trial over time: rates and latencies for its page, and HdrHistogram's interval log for other tools.
import hdr from "hdr-histogram-js";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { createCounts } from "../latency_counts.ts";
import { inNanoseconds, percentileMs, toHistogram } from "../latency_histogram.ts";
import type { Progress } from "./progress.ts";

/** An interval lasts at least this long, and longer where a trial would otherwise have more than so many. */
const INTERVALS = { leastUs: 200_000, most: 1000 };

export class IntervalLog {
  readonly timeline: NonNullable<PipelineSample["timeline"]> = [];
  readonly #lines: string[] = [];
  readonly #leastUs: number;
  #startMs = Date.now();
  #before = { elapsedUs: 0, sent: 0, rows: 0, failed: 0, cpuMs: 0, counts: createCounts() };

  constructor(durationMs: number | null) {
    const durationUs = (durationMs ?? 0) * 1000;
    this.#leastUs = Math.max(INTERVALS.leastUs, durationUs / INTERVALS.most);
  }

  add(progress: Progress, last: boolean): void {
    const {
      elapsedUs,
      counts: { sent },
      arrivals: { rows, halves },
      failures,
      usage,
      owesAll,
      backlogRows,
    } = progress;
    const before = this.#before;
    const spanUs = elapsedUs - before.elapsedUs;
    if (spanUs <= 0 || (last ? rows === before.rows : spanUs < this.#leastUs)) return;
    const counts = halves[0].map((count, at) => count + halves[1][at]);
    const fresh = counts.map((count, at) => count - before.counts[at]);
    const histogram = toHistogram(fresh);
    const p50_ms = percentileMs(histogram, 50);
    const p99_ms = percentileMs(histogram, 99);
    const max_ms = percentileMs(histogram, 100);
    const perSecond = (count: number): number => Math.round((count * 1e6) / spanUs);
    this.timeline.push({
      end_ms: Math.round(elapsedUs / 1000),
      sent_rows_per_second: perSecond(sent - before.sent),
      processed_rows_per_second: perSecond(rows - before.rows),
      p50_ms,
      p99_ms,
      max_ms,
      failed_rows_per_second: perSecond(failures.rows - before.failed),
      backlog_rows: owesAll ? backlogRows : undefined,
      target_cpu_cores: usage.cpuMs === null ? null : ((usage.cpuMs - before.cpuMs) * 1000) / spanUs,
      target_resident_bytes: usage.residentBytes,
    });
    const times = [before.elapsedUs / 1e6, spanUs / 1e6, max_ms ?? 0].map((value) => value.toFixed(3));
    // Readers of this format take its values for nanoseconds.
    this.#lines.push(`${times.join(",")},${hdr.encodeIntoCompressedBase64(inNanoseconds(fresh))}\n`);
    this.#startMs = Date.now() - elapsedUs / 1000;
    this.#before = { elapsedUs, sent, rows, failed: failures.rows, cpuMs: usage.cpuMs ?? 0, counts };
  }

  toString(): string {
    const start = `#[StartTime: ${(this.#startMs / 1000).toFixed(3)} (seconds since epoch), ${new Date(this.#startMs).toISOString()}]`;
    const legend = '"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"';
    return `#[Histogram log format version 1.3]\n${start}\n${legend}\n${this.#lines.join("")}`;
  }
}
