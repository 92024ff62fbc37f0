// Collects what a body reports, and the durations of sample mode, for one iteration at a time.
import type { Probe } from "../define/definition.ts";
import type { IterationEnd, Reading } from "./protocol.ts";

/** Durations within half a percent of each other share a bucket, which keeps their mean. */
const BUCKETS_PER_E = 200;

function finite(value: number, call: string): number {
  if (Number.isFinite(value)) return value;
  throw new Error(`probe.${call} needs a finite number, not ${value}`);
}

export class Recorder implements Probe {
  /** The loop reads and clears these two. */
  reportedNs = 0;
  reports = 0;
  #metrics = new Map<string, Reading & { count: number }>();
  #counts = new Map<string, number>();
  #files: IterationEnd["files"] = [];
  #buckets = new Map<number, { totalNs: number; count: number }>();
  #longestNs = -1;

  // Arrow functions, so that a body may take them apart: `run(state, { duration })`.
  duration = (nanoseconds: number): void => {
    if (finite(nanoseconds, "duration") < 0) throw new Error(`probe.duration needs 0 or more, not ${nanoseconds}`);
    this.reportedNs += nanoseconds;
    this.reports++;
  };

  metric = (name: string, value: number, unit: string, direction: Reading["direction"] = "lower"): void => {
    const metric = this.#metrics.get(name) ?? { value: 0, unit: String(unit ?? ""), direction, count: 0 };
    metric.value += (finite(value, "metric") - metric.value) / ++metric.count;
    this.#metrics.set(name, metric);
  };

  count = (noun: string, amount: number): void => {
    this.#counts.set(noun, (this.#counts.get(noun) ?? 0) + finite(amount, "count"));
  };

  file = (folder: string, content: object): void => {
    if (!/^\w[\w-]*$/.test(folder)) throw new Error(`probe.file needs a plain folder name, not "${folder}"`);
    this.#files.push({ folder, content });
  };

  /** The longest duration stays out of the buckets, so that the maximum is exact. */
  sample(nanoseconds: number): void {
    const shorterNs = Math.min(nanoseconds, this.#longestNs);
    this.#longestNs = Math.max(nanoseconds, this.#longestNs);
    if (shorterNs < 0) return;
    const key = Math.round(Math.log1p(shorterNs) * BUCKETS_PER_E);
    const bucket = this.#buckets.get(key) ?? { totalNs: 0, count: 0 };
    bucket.totalNs += shorterNs;
    if (bucket.count++ === 0) this.#buckets.set(key, bucket);
  }

  take(): Pick<IterationEnd, "metrics" | "counts" | "files" | "histogram"> {
    const histogram = [...this.#buckets.values()].map(({ totalNs, count }): [number, number] => [
      totalNs / count,
      count,
    ]);
    histogram.sort(([a], [b]) => a - b);
    if (this.#longestNs >= 0) histogram.push([this.#longestNs, 1]);
    const taken = {
      metrics: Object.fromEntries(this.#metrics),
      counts: Object.fromEntries(this.#counts),
      files: this.#files.splice(0),
      histogram,
    };
    for (const map of [this.#metrics, this.#counts, this.#buckets]) map.clear();
    this.#longestNs = -1;
    return taken;
  }
}
