// What the rules share: a recording as they see it, and the search for the times at which something held.

import { max, median, min } from "simple-statistics";
import type { Finding } from "../../engine/formats/diagnosis.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { sumKnown } from "../../engine/stats/estimate.ts";
import { intervalsOf, type Known, meanKnown, type Period } from "./intervals.ts";

export const MIN_INTERVALS = 3;
export const MIN_EPISODE_MS = 2000;
const MAX_REQUIRED_MS = 30_000;
/** An episode survives this many intervals in a row in which it does not hold. */
const MAX_LULL = 2;

/** Anything that swings with a shorter period than this is not seen to climb. */
const CLIMB_MS = 60_000;

/** The systems that run a graph of operators. */
export type JobSystem = Exclude<Snapshot["system"], "node" | "kafka" | "program">;

export interface Timeline<System = Snapshot["system"]> {
  system: System;
  snapshots: Snapshot[];
  intervals: Period[];
  observedMs: number;
}

/** What the advice sizes for. */
export interface Goal {
  /** How busy it means to leave a subtask, from 0 to 1. */
  utilisation: number;
  /** A load to come, in place of the one that is offered. */
  needRowsPerSecond?: number;
}

export type Rule<System = JobSystem> = (timeline: Timeline<System>, goal: Goal) => Finding[];

/** All the intervals in which something held for one subject, with what was seen in each. */
export interface Trouble<Seen> {
  subject: string;
  intervals: Period[];
  seen: Seen[];
  episodes: number;
}

export function timelineOf(snapshots: Snapshot[]): Timeline {
  const intervals = intervalsOf(snapshots);
  return { system: snapshots[0]?.system ?? "weir", snapshots, intervals, observedMs: durationMs(intervals) };
}

export function durationMs(intervals: Period[]): number {
  return intervals.reduce((sum, { ms }) => sum + ms, 0);
}

/** Splits rising numbers wherever two neighbours are more than `step` apart. */
export function clusters<Item>(items: Item[], position: (item: Item) => number, step: number): Item[][] {
  const groups: Item[][] = [];
  for (const [at, item] of items.entries()) {
    if (at === 0 || position(item) - position(items[at - 1]) > step) groups.push([]);
    groups[groups.length - 1].push(item);
  }
  return groups;
}

/**
 * Judges each interval alone, so that what comes and goes is not averaged away. `look` names the subjects in trouble.
 * A long recording is allowed a few hiccups: the episodes must add up to 1% of it, or to half a minute.
 */
export function troubles<Seen>(
  { intervals, observedMs }: Timeline,
  look: (interval: Period) => [subject: string, seen: Seen][],
): Trouble<Seen>[] {
  type Hit = { at: number; seen: Seen };
  const hits = new Map<string, Hit[]>();
  for (const [at, interval] of intervals.entries()) {
    for (const [subject, seen] of look(interval)) {
      if (!hits.has(subject)) hits.set(subject, []);
      hits.get(subject)?.push({ at, seen });
    }
  }
  const spanned = (some: Hit[]): Period[] => some.map(({ at }) => intervals[at]);
  const requiredMs = Math.min(MAX_REQUIRED_MS, Math.max(MIN_EPISODE_MS, observedMs / 100));
  return [...hits]
    .map(([subject, all]) => {
      const episodes = clusters(all, ({ at }) => at, MAX_LULL + 1).filter(({ length }) => length >= MIN_INTERVALS);
      const kept = episodes.flat();
      return { subject, intervals: spanned(kept), seen: kept.map(({ seen }) => seen), episodes: episodes.length };
    })
    .filter((trouble) => durationMs(trouble.intervals) >= requiredMs)
    .sort((a, b) => durationMs(b.intervals) - durationMs(a.intervals));
}

/** Each third lies above the one before, and the last wholly above the first. Returns the levels at the two ends. */
export function climb(values: Known[], leastSize = 2): [from: number, to: number] | undefined {
  const known = values.filter((value) => value !== null);
  const size = Math.floor(known.length / 3);
  if (size < leastSize) return undefined;
  const first = known.slice(0, size);
  const final = known.slice(-size);
  const from = median(first);
  const middle = median(known.slice(size, -size));
  const to = median(final);
  return from < middle && middle < to && min(final) > max(first) ? [from, to] : undefined;
}

/** The whole recording, and then ever shorter stretches of it, the latest first. */
export function* stretchesOf({ intervals, observedMs }: Timeline): Generator<Period[]> {
  const shortest = Math.ceil(intervals.length * Math.min(1, CLIMB_MS / observedMs));
  for (let length = intervals.length; length >= 6; length = Math.max(shortest, length >> 1)) {
    for (let end = intervals.length; end >= length; end -= Math.ceil(length / 4))
      yield intervals.slice(end - length, end);
    if (length === shortest) return;
  }
}

/** Whether a level climbs within one of a trouble's episodes. One that only wavers rises in every second interval too. */
export function climbsDuring(
  timeline: Timeline,
  { intervals }: Trouble<unknown>,
  read: (at: Period) => Known,
): boolean {
  const places = new Map(timeline.intervals.map((interval, at) => [interval, at]));
  const episodes = clusters(
    intervals.map((interval) => places.get(interval) ?? 0),
    (at) => at,
    MAX_LULL + 1,
  );
  const spans = episodes.map((episode) => timeline.intervals.slice(episode[0], last(episode) + 1));
  const climbing = spans.filter((span) => climb(span.map(read), 1));
  return durationMs(climbing.flat()) >= Math.max(MIN_EPISODE_MS, durationMs(spans.flat()) / 2);
}

export function average<Seen>({ seen }: Trouble<Seen>, pick: (seen: Seen) => Known): Known {
  return meanKnown(seen.map(pick));
}

export function perSecond<Seen>({ seen, intervals }: Trouble<Seen>, pick: (seen: Seen) => Known): number {
  return ((sumKnown(seen.map(pick)) ?? 0) * 1000) / durationMs(intervals);
}

export function last<Item>(items: Item[]): Item {
  return items[items.length - 1];
}

export function findingOf(
  rule: string,
  { subject, intervals, episodes = 1 }: { subject: string; intervals: Period[]; episodes?: number },
  said: Pick<Finding, "evidence" | "advice"> & Partial<Finding>,
): Finding {
  const seconds = Math.round(durationMs(intervals) / 1000);
  const recurring = episodes > 1 ? ` It came and went ${episodes} times, for ${seconds} s in all.` : "";
  return {
    rule,
    severity: "alarm",
    subject,
    from_ms: intervals[0]?.before.time_ms ?? null,
    to_ms: intervals.at(-1)?.after.time_ms ?? null,
    verification: null,
    ...said,
    evidence: said.evidence + recurring,
  };
}
