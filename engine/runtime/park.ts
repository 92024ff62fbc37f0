// The one place where a thread of the engine blocks. Profiles tell waiting from work by these functions' names.

/** A counter in shared memory. Whoever gives a thread something to do rings its doorbell. */
export type Doorbell = Int32Array;

const RINGS = 0;
const SLEEPERS = 1;

export function createDoorbell(): Doorbell {
  return new Int32Array(new SharedArrayBuffer(8));
}

/** Read this before looking for work, and hand it to `park`: a ring in between is then not lost. */
export function ringCount(doorbell: Doorbell): number {
  return Atomics.load(doorbell, RINGS);
}

export function ring(doorbell: Doorbell): void {
  Atomics.add(doorbell, RINGS, 1);
  if (Atomics.load(doorbell, SLEEPERS) > 0) Atomics.notify(doorbell, RINGS);
}

/** Blocks until the doorbell has rung since `seenCount`, or the time is up. For a full or empty channel. */
export function park(doorbell: Doorbell, seenCount: number, timeoutMs: number = Number.POSITIVE_INFINITY): void {
  Atomics.add(doorbell, SLEEPERS, 1);
  Atomics.wait(doorbell, RINGS, seenCount, timeoutMs);
  Atomics.sub(doorbell, SLEEPERS, 1);
}

/** Parks until a row falls due. It has a name of its own because a lock profile must not count pacing as contention. */
export function parkUntilDue(doorbell: Doorbell, seenCount: number, timeoutMs: number): void {
  park(doorbell, seenCount, timeoutMs);
}
