// What a stream says of its event time.

export type Watermark =
  /** No later row will be earlier than this. Infinity is the stream's end. */
  | { kind: "time"; timeMs: number }
  /** Do not wait for this stream. It has not ended, and may yet go on. */
  | { kind: "quiet" };

export const QUIET: Watermark = { kind: "quiet" };

export function watermarkAt(timeMs: number): Watermark {
  return { kind: "time", timeMs };
}

export const NOTHING_YET = watermarkAt(Number.NEGATIVE_INFINITY);
export const ENDED = watermarkAt(Number.POSITIVE_INFINITY);

export function isSame(a: Watermark, b: Watermark): boolean {
  return a.kind === "time" && b.kind === "time" ? a.timeMs === b.timeMs : a.kind === b.kind;
}

/** The least among the inputs that are not quiet. While one is quiet, the others' end is not the end. */
export function leastWatermark(watermarks: Watermark[]): Watermark {
  let leastMs = Number.POSITIVE_INFINITY;
  let someQuiet = false;
  for (const watermark of watermarks) {
    if (watermark.kind === "quiet") someQuiet = true;
    else leastMs = Math.min(leastMs, watermark.timeMs);
  }
  return someQuiet && leastMs === Number.POSITIVE_INFINITY ? QUIET : watermarkAt(leastMs);
}
