// Due times come from the row's index, not from the clock: a stall must show as latency, not as fewer rows.

/** Times are microseconds after the start of the run. Rows count from 0, and row 0 is due at once. */
export interface Timetable {
  dueUs(index: number): number;
  /** How many rows have fallen due by this time. */
  rowsDue(elapsedUs: number): number;
}

/** A rate of 0 is unpaced: every row is due at the start. */
export function fixedRate(rowsPerSecond: number): Timetable {
  if (rowsPerSecond === 0) return { dueUs: () => 0, rowsDue: () => Number.POSITIVE_INFINITY };
  const periodUs = 1e6 / rowsPerSecond;
  return {
    dueUs: (index) => index * periodUs,
    rowsDue: (elapsedUs) => (elapsedUs < 0 ? 0 : Math.floor(elapsedUs / periodUs) + 1),
  };
}

/** A rate that moves in a straight line. It is defined up to `durationUs`. */
export function ramp(fromRowsPerSecond: number, toRowsPerSecond: number, durationUs: number): Timetable {
  const initial = fromRowsPerSecond / 1e6;
  const slope = (toRowsPerSecond - fromRowsPerSecond) / 1e6 / durationUs;
  return {
    // The root of index = initial × t + slope × t² ÷ 2, in the form that also holds for a slope of 0.
    dueUs: (index) => index && (2 * index) / (initial + Math.sqrt(Math.max(0, initial ** 2 + 2 * slope * index))),
    rowsDue(elapsedUs) {
      const spanUs = Math.min(elapsedUs, durationUs);
      return spanUs < 0 ? 0 : Math.floor(spanUs * (initial + (slope * spanUs) / 2)) + 1;
    },
  };
}
