// Whether code has warmed up, by the evidence that its iterations left. Lengths are counts of invocations and the
// fork's own time, never the clock's, so that a busy host makes a warm-up take longer and not end sooner.

import { median } from "simple-statistics";
import { type Doubt, doubt } from "../../base/doubt.ts";
import { sum } from "../../stats/estimate.ts";
import type { Slice } from "../fork/protocol.ts";
import { type ForkRun, type Iteration, invocationsIn, isPipeline, ownMs, partsOf, slicesOf, total } from "./run.ts";

/** Code that is not steady after this much of its own time has not settled. */
const WARMUP_LIMIT_MS = 10_000;

/** The evidence is the end of the warm-up: at least this share of its invocations, and this much time. */
const EVIDENCE = { share: 1 / 3, ms: 300 };
const MAX_COMPILING_SHARE = 0.04;
const MAX_CHANGE = 0.1;
/** A few long invocations differ by more than any trend, so with fewer slices only the compiler is asked. */
const MIN_SLICES = 8;

/** A drift goes the same way through each part of the measured time, by this much in each step and in all. */
const DRIFT = { forks: 3, parts: 4, step: 0.015, whole: 0.08 };
/** On a host whose speed swings, the forks' median often drifts by chance. So this share must each drift this far. */
const AGREEING = { share: 0.8, whole: 0.04 };

function logCost(slice: Slice): number {
  const costNs = slice.reported ? slice.timedNs : ownMs([slice]) * 1e6 * slice.timedShare;
  return Math.log(Math.max(1, costNs) / slice.invocations);
}

/** The typical cost of an invocation in each of some equal parts of the slices. Medians pass over a rare pause. */
function levelsOf(slices: Slice[], parts: number): number[] {
  return partsOf(slices, parts).map((part) => median(part.map(logCost)));
}

/** Whether the compiler took a share of these iterations that matters. A busy host stretches both alike. */
export function wasCompiling(iterations: Iteration[]): boolean {
  const compilingMs = sum(iterations.map(({ compiler }) => compiler?.compilingMs ?? 0));
  return compilingMs > (MAX_COMPILING_SHARE * total(slicesOf(iterations), ({ wallNs }) => wallNs)) / 1e6;
}

/** The last iterations of a warm-up, once they are enough to judge by. The first is always cold. */
function evidenceIn(warmups: Iteration[]): Iteration[] | undefined {
  const invocations = invocationsIn(slicesOf(warmups));
  for (let from = warmups.length - 1; from > 0; from--) {
    const slices = slicesOf(warmups.slice(from));
    const longEnough = invocationsIn(slices) >= EVIDENCE.share * invocations && ownMs(slices) >= EVIDENCE.ms;
    if (longEnough) return warmups.slice(from);
  }
  return undefined;
}

/** The count of invocations after which the compiler had died down and the cost was flat, if it came to that. */
export function steadyAfter(warmups: Iteration[]): number | undefined {
  const all = slicesOf(warmups);
  // A pipeline's invocation is a whole run, which warms up inside itself.
  if (isPipeline(warmups)) return warmups[0].slices[0].invocations;
  const evidence = evidenceIn(warmups);
  if (evidence === undefined) return undefined;
  const slices = slicesOf(evidence);
  if (wasCompiling(evidence)) return undefined;
  if (slices.length >= MIN_SLICES) {
    const [early, late] = levelsOf(slices, 2);
    if (Math.abs(late - early) > MAX_CHANGE) return undefined;
  }
  return invocationsIn(all) - invocationsIn(slices);
}

/** The warm-up as it stood when it was first steady. It may go on after that, for the other side's sake. */
export function untilSteady(warmups: Iteration[]): Iteration[] | undefined {
  return warmups.map((_, at) => warmups.slice(0, at + 1)).find((soFar) => steadyAfter(soFar) !== undefined);
}

/** Whether to stop warming up: the code is steady, or has had all the time that it gets. */
export function isWarm(warmups: Iteration[]): boolean {
  if (untilSteady(warmups) !== undefined) return true;
  // The first iteration may be one long call that loads or builds something.
  return ownMs(slicesOf(warmups.slice(1))) >= WARMUP_LIMIT_MS;
}

/**
 * How the cost of an invocation changes while it is measured, as a log ratio, where it does so in most forks alike.
 * A change in the host's speed can hide a trend from one warm-up, but does not come back at the same count.
 */
function driftOf(forks: ForkRun[]): number | undefined {
  const measured = forks.map(({ iterations }) => slicesOf(iterations)).filter(({ length }) => length >= MIN_SLICES);
  if (measured.length < DRIFT.forks) return undefined;
  const levels = measured.map((slices) => levelsOf(slices, DRIFT.parts));
  const steps = levels[0].slice(1).map((_, part) => median(levels.map((fork) => fork[part + 1] - fork[part])));
  const whole = sum(steps);
  const oneWay = steps.every((step) => step * Math.sign(whole) >= DRIFT.step);
  if (!oneWay || Math.abs(whole) < DRIFT.whole) return undefined;
  const agreeing = levels.filter((fork) => (fork[DRIFT.parts - 1] - fork[0]) * Math.sign(whole) >= AGREEING.whole);
  return agreeing.length >= AGREEING.share * levels.length ? whole : undefined;
}

/** A warm-up that a flag or the benchmark has set is taken on trust. */
export function unsettledWarning(forks: ForkRun[]): Doubt | undefined {
  const watched = forks.filter(({ warmedUntilSteady }) => warmedUntilSteady);
  if (watched.length === 0) return undefined;
  const drift = driftOf(forks);
  let cause: string;
  if (watched.some(({ warmups }) => untilSteady(warmups) === undefined)) {
    cause = `after ${WARMUP_LIMIT_MS / 1000} s of warming up, it was still being compiled or its speed still changed`;
  } else if (drift !== undefined) {
    cause = `it gets steadily ${drift > 0 ? "slower" : "faster"} while it is measured`;
  } else {
    return undefined;
  }
  return doubt("unsettled", cause);
}
