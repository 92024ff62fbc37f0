// performance.now() starts anew in each thread and process; this puts it on the machine's monotonic clock.

const READINGS = 5;

/**
 * What to add to a thread's own clock to get the machine's. A thread that is held up between reading the two would be
 * behind by that long for good. A delay can only lower the difference, so the highest of several is the truest.
 */
export function offsetUs(machineUs: () => number, ownUs: () => number): number {
  return Math.max(...Array.from({ length: READINGS }, () => machineUs() - ownUs()));
}

const originUs = offsetUs(
  () => Number(process.hrtime.bigint() / 1000n),
  () => performance.now() * 1000,
);

/** Microseconds on a monotonic clock that all threads and processes of this machine share. */
export function nowUs(): number {
  return originUs + performance.now() * 1000;
}
