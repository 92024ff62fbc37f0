import { countLatency, createCounts } from "./latency_counts.ts";
import { percentileMs, toHistogram } from "./latency_histogram.ts";

/** Sampled latencies of the last while, for a live view. They are counted as a whole run's are. */
export class RecentLatencies {
  readonly #spanUs: number;
  #batches: { atUs: number; latenciesUs: number[] }[] = [];

  constructor(spanUs: number) {
    this.#spanUs = spanUs;
  }

  add(latenciesUs: number[], atUs: number): void {
    this.#forgetBefore(atUs - this.#spanUs);
    this.#batches.push({ atUs, latenciesUs });
  }

  /** Each is null when no row came in that time. */
  percentilesMs(percentiles: number[], atUs: number): (number | null)[] {
    this.#forgetBefore(atUs - this.#spanUs);
    const counts = createCounts();
    for (const { latenciesUs } of this.#batches) for (const latencyUs of latenciesUs) countLatency(counts, latencyUs);
    const histogram = toHistogram(counts);
    return percentiles.map((percentile) => percentileMs(histogram, percentile));
  }

  #forgetBefore(fromUs: number): void {
    this.#batches = this.#batches.filter(({ atUs }) => atUs > fromUs);
  }
}
