// What a trial is asked.
import type { Step } from "../timetable.ts";

export const DEFAULT_MAX_ERROR_SHARE = 0.001;

/** An earlier trial's backlog gets so many timeouts to drain. */
export const TIMEOUTS_FOR_LEFTOVERS = 5;

/** A shard that begins later than this has not offered its part of one load. */
export const LATEST_START_MS = 100;

/** Rows a second, at a trial's start and at its end. */
export type Rates = [from: number, to: number];

export interface TrialPlan {
  paced: boolean;
  /** Null for as long as the feed lasts. */
  durationMs: number | null;
  /** Every row is to come back, once. */
  expectsAll: boolean;
  p99LimitMs: number;
  /** When its warm-up and its measuring begin, in milliseconds since 1970. */
  start?: { warmupAtMs: number; atMs: number };
  /** The routes that have an objective of their own. */
  routeLimitsMs?: Map<string, number>;
  /** A target does not keep up when more of its rows fail. */
  maxErrorShare: number;
  /** For a load of several steps, each of which gets figures of its own. */
  steps?: Step[];
  /** The process whose CPU time and memory are the target's, where the user names one. */
  pid?: number;
  /** How long a target may be silent. */
  timeoutMs: number;
  /** How much longer it may take while it works off an earlier trial's backlog. */
  leftoversMs?: number;
  /** How far behind its schedule the offer may fall, and how long the last rows may take. */
  giveUpMs: number;
  drainMs: number;
  /** Also gives up once one result in a hundred is that late, or too many rows have failed. */
  stopEarly: boolean;
}

/** A benchmark's trial, which waits long for every row. Without a duration it is unpaced. */
export function benchmarkPlan(durationMs: number | null = null, expectsAll = true): TrialPlan {
  const limits = { p99LimitMs: 1000, timeoutMs: 10_000, giveUpMs: 30_000, drainMs: 30_000, stopEarly: false };
  const leftoversMs = TIMEOUTS_FOR_LEFTOVERS * limits.timeoutMs;
  return {
    ...limits,
    leftoversMs,
    maxErrorShare: DEFAULT_MAX_ERROR_SHARE,
    paced: durationMs !== null,
    durationMs,
    expectsAll,
  };
}

export function tooManyFailed(failedRows: number, rows: number, maxErrorShare: number): boolean {
  return failedRows > maxErrorShare * rows;
}

/** No row is expected to take longer. */
export function loosestLimitMs({ p99LimitMs, routeLimitsMs }: Pick<TrialPlan, "p99LimitMs" | "routeLimitsMs">): number {
  return Math.max(p99LimitMs, ...(routeLimitsMs?.values() ?? []));
}
