// Does the target's memory climb? A collector makes it rise and fall, and a young process grows until its heap has
// its size. So only the troughs count, the first part is left out, and a climb must go on at one pace to the end.
import { linearRegression, linearRegressionLine, rSquared } from "simple-statistics";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";

const SETTLING_SHARE = 1 / 4;
/** The rest is cut into so many windows, each of which gives its lowest reading. */
const WINDOWS = 12;
/** A climb is steady if each third of the windows rises at no less than this share of the whole pace. */
const STEADY_SHARE = 0.5;
/** And if a line explains this share of how the windows vary. */
const STRAIGHT = 0.9;
/** Less than this says nothing about a leak. */
const LEAST = { spanMs: 6000, bytes: 4 * 2 ** 20 };

export interface MemoryGrowth {
  /** Null where the memory is not known, or the trial is too short. */
  bytesPerSecond: number | null;
  steady: boolean;
}

type Reading = [seconds: number, bytes: number];

const slopeOf = (readings: Reading[]): number => linearRegression(readings).m;

export function memoryGrowthOf(timeline: NonNullable<PipelineSample["timeline"]>, offeredMs: number): MemoryGrowth {
  const all = timeline.flatMap(({ end_ms, target_resident_bytes: bytes }): Reading[] =>
    typeof bytes === "number" && end_ms <= offeredMs ? [[end_ms / 1000, bytes]] : [],
  );
  const readings = all.slice(Math.floor(all.length * SETTLING_SHARE));
  if (readings.length < WINDOWS) return { bytesPerSecond: null, steady: false };
  const troughs = Array.from({ length: WINDOWS }, (_, at) => {
    const window = readings.slice(
      Math.floor((at * readings.length) / WINDOWS),
      Math.floor(((at + 1) * readings.length) / WINDOWS),
    );
    return window.reduce((lowest, reading) => (reading[1] < lowest[1] ? reading : lowest));
  });
  const bytesPerSecond = slopeOf(troughs);
  const spanSeconds = readings[readings.length - 1][0] - readings[0][0];
  const thirds = [0, 1, 2].map((third) => slopeOf(troughs.slice((third * WINDOWS) / 3, ((third + 1) * WINDOWS) / 3)));
  const steady =
    spanSeconds * 1000 >= LEAST.spanMs &&
    bytesPerSecond * spanSeconds >= LEAST.bytes &&
    rSquared(troughs, linearRegressionLine(linearRegression(troughs))) >= STRAIGHT &&
    thirds.every((slope) => slope >= STEADY_SHARE * bytesPerSecond);
  return { bytesPerSecond, steady };
}
