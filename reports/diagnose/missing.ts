// What a recording does not show. Nothing can be said of such times, and least of all that they were healthy.
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { formatDurationMs, formatMoment } from "../render/numbers.ts";
import { pausesOf } from "./intervals.ts";

const MOST_CAUSES = 5;
const NO_SNAPSHOT = "No snapshot was recorded.";

/** One doubt for each cause, with the times that it covers. */
export function missingData(snapshots: Snapshot[]): Doubt[] {
  const { pausesMs, gapMs } = pausesOf(snapshots);
  const causes = new Map<string, { fromMs: number; toMs: number; ms: number }>();
  for (const [at, { time_ms, missing = [], status }] of snapshots.entries()) {
    const ms = pausesMs[at] ?? 0;
    const isGap = ms > gapMs && status !== "unknown";
    for (const cause of isGap ? [...missing, NO_SNAPSHOT] : missing) {
      const earlier = causes.get(cause);
      causes.set(cause, { fromMs: earlier?.fromMs ?? time_ms, toMs: time_ms + ms, ms: (earlier?.ms ?? 0) + ms });
    }
  }
  const lines = [...causes].map(
    ([cause, { fromMs, toMs, ms }]) =>
      `${formatDurationMs(ms)} between ${formatMoment(fromMs)} and ${formatMoment(toMs)} UTC. ${cause}`,
  );
  const others = lines.length - MOST_CAUSES;
  const shown = others > 0 ? [...lines.slice(0, MOST_CAUSES), `${others} more reasons.`] : lines;
  return shown.map((extent) => doubt("missing_data", extent));
}
