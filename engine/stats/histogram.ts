// Values that come with counts, as sample mode stores them.
import type { Moments } from "./difference.ts";
import { sum } from "./estimate.ts";

export type Histogram = readonly (readonly [value: number, count: number])[];

export function histogramMoments(histogram: Histogram): Moments {
  const count = sum(histogram.map(([, times]) => times));
  const mean = sum(histogram.map(([value, times]) => value * times)) / count;
  return { count, mean, variance: sum(histogram.map(([value, times]) => times * (value - mean) ** 2)) / (count - 1) };
}

/** As JMH takes them: at rank p × (n + 1), between the two nearest values. The histogram must not be empty. */
export function percentiles(histogram: Histogram, percents: readonly number[]): number[] {
  const sorted = histogram.toSorted(([a], [b]) => a - b);
  const total = sum(sorted.map(([, count]) => count));
  const valueAt = (rank: number): number => {
    let seen = 0;
    for (const [value, count] of sorted) {
      seen += count;
      if (seen >= rank) return value;
    }
    return sorted[sorted.length - 1][0];
  };
  return percents.map((percent) => {
    const rank = (percent / 100) * (total + 1);
    const below = valueAt(Math.floor(rank));
    return below + (rank % 1) * (valueAt(Math.floor(rank) + 1) - below);
  });
}
