// The first pair of a live comparison warms up until its code is steady. What it finds sets the work of all pairs.

import type { Side } from "../define/side.ts";
import type { Phase, Warmups } from "./round.ts";
import { helperCpuNs, type Iteration, invocationsIn, ownMs, slicesOf, total } from "./run.ts";
import { isWarm, steadyAfter, untilSteady } from "./steadiness.ts";

/** A step of the warm-up is at least this long, and grows with the warm-up so far. */
const STEP = { ms: 80, growth: 0.12, sliceMs: 10 };
/** Code that did not settle is warmed in later pairs for this share of the invocations that it was given. */
const UNSETTLED_SHARE = 0.1;
const GAUGE = { ms: 40, sliceMs: 2 };
/** The end of a warm-up, which shows the warm code, begins after this share of its slices. */
const LATE_FROM = 0.7;
/** A body uses threads when they do this much beside its own time. */
const HELPER_SHARE = 0.25;

export function hasBegun(warmups: Warmups): boolean {
  return [...warmups.values()].some(({ length }) => length > 0);
}

/** The next step of the warm-up, until every side is warm. */
export function warmUntilSteady(warmups: Warmups, together: boolean): Phase | undefined {
  const sides = [...warmups.values()];
  if (sides.every(isWarm)) return undefined;
  const soFarMs = Math.max(...sides.map((iterations) => total(slicesOf(iterations), ({ wallNs }) => wallNs) / 1e6));
  const timeMs = Math.max(STEP.ms, STEP.growth * soFarMs);
  return { iterations: 1, pace: { kind: "timed", timeMs, sliceMs: STEP.sliceMs }, together };
}

/** `predictable` says that V8's own helper threads were off, so that all work on other threads is the body's. */
export function usesThreads(iterations: Iteration[], predictable: boolean): boolean {
  if (iterations.some(({ workers, childrenCpuMs }) => workers > 0 || childrenCpuMs !== 0)) return true;
  const slices = slicesOf(iterations);
  const late = slices.slice(Math.floor(slices.length * LATE_FROM));
  const enoughNs = HELPER_SHARE * ownMs(late) * 1e6;
  const waits = iterations.some(({ awaited }) => awaited) || total(late, ({ main }) => main?.blockedNs ?? 0) > enoughNs;
  // A body that never waits has had no help but the compiler's and the collector's.
  return (predictable || waits) && helperCpuNs(late) > enoughNs;
}

/** The invocations with which later forks of this side are warmed. */
export function warmupCountOf(warmups: Iteration[], byEvidence: boolean): number {
  const invocations = invocationsIn(slicesOf(warmups));
  if (!byEvidence) return invocations;
  return steadyAfter(untilSteady(warmups) ?? []) ?? Math.ceil(UNSETTLED_SHARE * invocations);
}

/** A few turns on one core show how the sides' costs compare. Apart, one core can be twice as fast as the other. */
export function gauge(core: number | undefined): Phase {
  return { iterations: 1, pace: { kind: "timed", timeMs: GAUGE.ms, sliceMs: GAUGE.sliceMs }, core };
}

/** Brings the sides to the same count of invocations. */
export function evenOut(warmups: Warmups, invocationMs: number): Phase {
  const made = (side: Side): number => invocationsIn(slicesOf(warmups.get(side) ?? []));
  const counts = [...warmups.keys()].map(made);
  // An iteration cannot be empty, so even the side that leads makes one more.
  const goal = Math.max(...counts) + 1;
  const timeMs = (goal - Math.min(...counts)) * invocationMs;
  return { iterations: 1, pace: { kind: "counted", timeMs, turns: 1, invocations: (side) => goal - made(side) } };
}
