// The library's histogram of counted latencies. It is apart, so that a thread which only counts need not load the library.
import hdr from "hdr-histogram-js";
import { type LatencyCounts, lowestUsOf, MAX_LATENCY_US } from "./latency_counts.ts";

/** In microseconds. Rows past the range stand at its end. */
export function toHistogram(...parts: LatencyCounts[]): hdr.Histogram {
  return scaledHistogram(parts, 1);
}

export function inNanoseconds(counts: LatencyCounts): hdr.Histogram {
  return scaledHistogram([counts], 1000);
}

function scaledHistogram(parts: LatencyCounts[], scale: number): hdr.Histogram {
  const histogram = hdr.build({ bitBucketSize: 64, highestTrackableValue: MAX_LATENCY_US * scale });
  for (const counts of parts) {
    for (let bucket = 0; bucket < counts.length; bucket++) {
      if (counts[bucket] === 0) continue;
      histogram.recordValueWithCount(Math.min(lowestUsOf(bucket), MAX_LATENCY_US) * scale, counts[bucket]);
    }
  }
  return histogram;
}

/** Null for an empty histogram. A bucket's upper edge can lie past the slowest row, so `maxUs` caps it. */
export function percentileMs(histogram: hdr.Histogram, percentile: number, maxUs = MAX_LATENCY_US): number | null {
  if (histogram.totalCount === 0) return null;
  return Math.min(histogram.getValueAtPercentile(percentile), maxUs, MAX_LATENCY_US) / 1000;
}
