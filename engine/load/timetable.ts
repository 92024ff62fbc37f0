// Due times come from the row's index, not from the clock: a stall must show as latency, not as fewer rows.

/** Times are microseconds after the start of the run. Rows count from 0, and row 0 is due at once. */
export interface Timetable {
  dueUs(index: number): number;
  /** How many rows have fallen due by this time. */
  rowsDue(elapsedUs: number): number;
}

/** The first row from `low` up to `high` that is not yet due, or else `high`. */
export function firstNotDue(dueUs: Timetable["dueUs"], elapsedUs: number, low: number, high: number): number {
  if (low >= high) return low;
  const middle = Math.floor((low + high) / 2);
  if (dueUs(middle) <= elapsedUs) return firstNotDue(dueUs, elapsedUs, middle + 1, high);
  return firstNotDue(dueUs, elapsedUs, low, middle);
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

/** A part of a load. Its rate, in rows a second, moves in a straight line. */
export interface Step {
  from: number;
  to: number;
  durationMs: number;
}

export const durationMsOf = (steps: Step[]): number => steps.reduce((sum, { durationMs }) => sum + durationMs, 0);

/** It need not be a whole number. */
export function rowsIn(steps: Step[]): number {
  return steps.reduce((sum, { from, to, durationMs }) => sum + ((from + to) * durationMs) / 2000, 0);
}

/** One step after another. A step at a rate of 0 is a pause. */
export function stepped(steps: Step[]): Timetable {
  const [{ from, to }] = steps;
  if (steps.length === 1 && from === to) return fixedRate(from);
  const parts = steps
    .map((step, at) => ({
      step,
      firstIndex: rowsIn(steps.slice(0, at)),
      startUs: durationMsOf(steps.slice(0, at)) * 1000,
      timetable: ramp(step.from, step.to, step.durationMs * 1000),
    }))
    .filter(({ step }) => rowsIn([step]) > 0);
  return {
    dueUs(index) {
      const part = parts.findLast(({ firstIndex }) => firstIndex <= index) ?? parts[0];
      return part.startUs + part.timetable.dueUs(index - part.firstIndex);
    },
    rowsDue(elapsedUs) {
      const part = parts.findLast(({ startUs }) => startUs <= elapsedUs);
      if (part === undefined) return 0;
      const { step, firstIndex, startUs } = part;
      const share = (elapsedUs - startUs) / 1000 / step.durationMs;
      if (share >= 1) return Math.ceil(firstIndex + rowsIn([step]));
      const soFar = {
        from: step.from,
        to: step.from + (step.to - step.from) * share,
        durationMs: step.durationMs * share,
      };
      return Math.floor(firstIndex + rowsIn([soFar])) + 1;
    },
  };
}

/** So many rows fall due together, with the first of them. The time to fill a batch is then in no latency. */
export function inBatches(timetable: Timetable, rows: number): Timetable {
  if (rows === 1) return timetable;
  return {
    dueUs: (index) => timetable.dueUs(index - (index % rows)),
    rowsDue: (elapsedUs) => Math.ceil(timetable.rowsDue(elapsedUs) / rows) * rows,
  };
}
