// What the rules for a program share: its counters over an interval, a trouble, or all that was watched.
import type { Program, Row } from "../../../engine/formats/program.ts";
import { programSince } from "../../../engine/formats/program_counters.ts";
import { sum } from "../../../engine/stats/estimate.ts";
import { type Goal, last, type Timeline } from "../episodes.ts";
import type { Period } from "../intervals.ts";

/** A longer round trip may be a poll that waits for work. */
export const LONG_TRIP_MS = 900;
const FULL_LOOP = 0.9;
/** Samples are written this long after the time that they are of, at most. */
const SAMPLES_LATE_MS = 1500;

const known = new WeakMap<Period, Program>();

export function programIn(interval: Period): Program {
  if (!known.has(interval)) known.set(interval, programSince(interval.before.program, interval.after.program));
  return known.get(interval) as Program;
}

export function programOver(intervals: Period[]): Program {
  return programSince(intervals[0].before.program, last(intervals).after.program);
}

/** With `fromStart`, also the samples from before these intervals. */
export function samplesOf({ snapshots }: Timeline, intervals: Period[], fromStart = false): Program {
  const toMs = last(intervals).after.time_ms + SAMPLES_LATE_MS;
  const end = snapshots.findLast(({ time_ms, program }) => program && time_ms <= toMs);
  return programSince(fromStart ? undefined : intervals[0].before.program, end?.program);
}

/** The time that the probes' counters cover, which is not quite that between their snapshots. */
export const clockMsOf = ({ loops }: Program): number => Math.max(1, ...loops.map(({ clock_ms }) => clock_ms));

export const loopLoadOf = ({ loops }: Program): number =>
  Math.max(0, ...loops.map(({ busy_ms, clock_ms }) => (clock_ms > 0 ? Math.min(1, busy_ms / clock_ms) : 0)));

/** On a full loop every wait is drawn out, and none is judged. */
export const isLoopFull = (program: Program): boolean => loopLoadOf(program) >= FULL_LOOP;

export const totalOf = <Item>(items: Item[], field: keyof Item): number =>
  sum(items.map((item) => Number(item[field])));

/** The requests a second that are wanted, and how many times what these routes finished that is. Undefined for a script. */
export function demandOf(
  program: Program,
  { needRowsPerSecond }: Goal,
  routes: Row<"routes">[] = program.routes,
): { rate: number; growth: number } | undefined {
  const offered = (1000 * totalOf(program.routes, "started")) / clockMsOf(program);
  if (totalOf(routes, "finished") === 0) return undefined;
  const rate = needRowsPerSecond ?? offered;
  return { rate, growth: ((rate / offered) * totalOf(routes, "started")) / totalOf(routes, "finished") };
}
