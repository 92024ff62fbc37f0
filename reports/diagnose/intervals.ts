// Turns counters into what happened between snapshots. Resets, gaps and stale replies end here, so no rule meets them.

import { median } from "simple-statistics";
import type { OperatorSnapshot, Snapshot, SubtaskSnapshot } from "../../engine/formats/recording.ts";
import { sumKnown } from "../../engine/stats/estimate.ts";

export type Known = number | null;

/** Shares run from 0 to 1. */
export interface SubtaskLoad {
  rowsIn: Known;
  rowsOut: Known;
  busy: Known;
  /** The part of `busy` for which a Node stage held the thread. */
  cpu: Known;
  idle: Known;
  backpressured: Known;
  /** The share for which its thread was at work, for it or for a fused neighbour. */
  working: Known;
}

/** Rows are summed over its subtasks, and shares averaged. */
export interface OperatorLoad extends SubtaskLoad {
  before: OperatorSnapshot;
  after: OperatorSnapshot;
  name: string;
  /** The time that its counters cover. */
  ms: number;
  parallelism: number;
  subtasks: SubtaskLoad[];
}

export interface Period {
  before: Snapshot;
  after: Snapshot;
  ms: number;
  operators: OperatorLoad[];
}

/** A pause this many times the usual one means that the source was away. */
const GAP_FACTOR = 5;
export const LAG_MS = 250;

export function meanKnown(values: Known[]): Known {
  return ratio(sumKnown(values), values.filter((value) => value !== null).length);
}

export function ratio(part: Known, whole: Known): Known {
  return part === null || !whole ? null : part / whole;
}

/** How far a counter rose. One that fell was reset, and says nothing. */
export function rise(before: Known | undefined, after: Known | undefined): Known {
  return typeof before !== "number" || typeof after !== "number" || after < before ? null : after - before;
}

export function total(operator: OperatorSnapshot, field: keyof SubtaskSnapshot): Known {
  return sumKnown(operator.subtasks.map((subtask) => subtask[field]));
}

/** A counter's rise over all subtasks. Each is taken alone, so that one which was missing before adds nothing. */
export function riseOf({ before, after }: OperatorLoad, field: keyof SubtaskSnapshot): Known {
  return sumKnown(after.subtasks.map((subtask, at) => rise(before.subtasks[at][field], subtask[field])));
}

export function operatorIn(interval: Period, name: string): OperatorLoad | undefined {
  return interval.operators.find((operator) => operator.name === name);
}

export function isSource(operator: OperatorLoad): boolean {
  const { kind, lag_ms, lag_rows } = operator.after;
  return kind === "source" || lag_ms !== null || lag_rows !== null;
}

/** How far behind a source is: as it says, or else the time that its overdue rows will take at the present rate. */
export function lagMs(source: OperatorLoad, interval: Period): Known {
  const { lag_ms, lag_rows } = source.after;
  return lag_ms ?? ratio(lag_rows, ratio(source.rowsOut, source.ms || interval.ms));
}

/** So far behind that it need not fall further to be in trouble. */
export function isFarBehind(source: OperatorLoad, interval: Period): boolean {
  return (
    (lagMs(source, interval) ?? (source.after.lag_rows && source.rowsOut === 0 ? Number.POSITIVE_INFINITY : 0)) >=
    20 * LAG_MS
  );
}

export const lagOf = ({ lag_ms, lag_rows }: OperatorSnapshot): Known => lag_ms ?? lag_rows;

/** Behind, and not catching up. A small steady lag is only the rows on their way. */
export function isLagging(source: OperatorLoad, interval: Period): boolean {
  const growth = (lagOf(source.after) ?? 0) - (lagOf(source.before) ?? 0);
  return isFarBehind(source, interval) ? growth >= 0 : (lagMs(source, interval) ?? 0) >= LAG_MS && growth > 0;
}

export function chainOf({ after }: OperatorLoad, { operators }: Period): OperatorLoad[] {
  return operators.filter((other) => other.after.chain === after.chain);
}

/** Flink times a chain as a whole, so what its clocks say is said of the chain. */
export function timedName(operator: OperatorLoad, interval: Period): string {
  const isWholeChain = interval.after.system === "flink" && chainOf(operator, interval).length > 1;
  return isWholeChain ? operator.after.chain : operator.name;
}

/** The cores that a process, or one of its threads, used in an interval. */
export function coresUsed({ before, after, ms }: Period, process: string, thread?: string): Known {
  const [first, last] = [before, after].map(({ processes }) => {
    const found = processes.find(({ name }) => name === process);
    return (thread === undefined ? found : found?.threads.find(({ name }) => name === thread))?.cpu_ms;
  });
  return ratio(rise(first, last), ms);
}

function subtaskLoad(before: SubtaskSnapshot, after: SubtaskSnapshot, wallMs: number, ownClock: boolean): SubtaskLoad {
  const [busyMs, idleMs, blockedMs] = (["busy_ms", "idle_ms", "backpressured_ms"] as const).map((field) => {
    const first = before[field];
    const last = after[field];
    // Clocks that are read one after another can step back a little.
    return first === null || last === null ? null : Math.max(0, last - first);
  });
  const complete = busyMs !== null && idleMs !== null && blockedMs !== null;
  const clockMs = ownClock && complete ? busyMs + idleMs + blockedMs : wallMs;
  const [busy, idle, backpressured] = [busyMs, idleMs, blockedMs].map((ms) =>
    ms === null || clockMs === 0 ? null : Math.min(1, ms / clockMs),
  );
  return {
    rowsIn: rise(before.rows_in, after.rows_in),
    rowsOut: rise(before.rows_out, after.rows_out),
    busy,
    cpu: ratio(rise(before.cpu_ms, after.cpu_ms), wallMs),
    idle,
    backpressured,
    working: idle === null || backpressured === null ? busy : Math.max(0, 1 - idle - backpressured),
  };
}

/**
 * Flink answers with counters of some earlier moment, which may differ from task to task.
 * But a task's three clocks add up to its age at that moment. This gives the age of each chain.
 */
function agesOf({ system, operators }: Snapshot): Map<string, number> {
  const ages = new Map<string, number>();
  for (const { chain, subtasks } of system === "flink" ? operators : []) {
    for (const { busy_ms, idle_ms, backpressured_ms } of subtasks) {
      if (busy_ms === null || idle_ms === null || backpressured_ms === null) continue;
      ages.set(chain, Math.max(ages.get(chain) ?? 0, busy_ms + idle_ms + backpressured_ms));
    }
  }
  return ages;
}

function intervalOf(before: Snapshot, after: Snapshot): Period {
  const from = agesOf(before);
  const to = agesOf(after);
  const oldestFrom = Math.max(0, ...from.values());
  const oldestTo = Math.max(0, ...to.values());
  const ms = oldestFrom && oldestTo ? oldestTo - oldestFrom : after.time_ms - before.time_ms;
  const operators = after.operators.map((operator, index): OperatorLoad => {
    const earlier = before.operators[index];
    const subtasks = operator.subtasks.map((subtask, at) =>
      subtaskLoad(earlier.subtasks[at], subtask, ms, after.system === "flink"),
    );
    const each = (field: keyof SubtaskLoad): Known[] => subtasks.map((subtask) => subtask[field]);
    return {
      before: earlier,
      after: operator,
      name: operator.name,
      ms: rise(from.get(operator.chain), to.get(operator.chain)) ?? ms,
      parallelism: operator.parallelism ?? subtasks.length,
      subtasks,
      rowsIn: sumKnown(each("rowsIn")),
      rowsOut: sumKnown(each("rowsOut")),
      busy: meanKnown(each("busy")),
      cpu: meanKnown(each("cpu")),
      idle: meanKnown(each("idle")),
      backpressured: meanKnown(each("backpressured")),
      working: meanKnown(each("working")),
    };
  });
  return { before, after, ms, operators };
}

function everySubtask(
  before: Snapshot,
  after: Snapshot,
  holds: (first: SubtaskSnapshot, last: SubtaskSnapshot) => boolean,
): boolean {
  return after.operators.every(({ subtasks }, index) =>
    subtasks.every((subtask, at) => holds(before.operators[index].subtasks[at], subtask)),
  );
}

/** Whether both snapshots are of one unbroken run of one graph. */
function continues(before: Snapshot, after: Snapshot): boolean {
  const sameGraph =
    before.operators.length === after.operators.length &&
    after.operators.every(({ name, subtasks }, index) => {
      return name === before.operators[index].name && subtasks.length === before.operators[index].subtasks.length;
    });
  const fell = (first: Known, last: Known): boolean => first !== null && last !== null && last < first;
  return (
    sameGraph &&
    before.status === "running" &&
    after.status === "running" &&
    !rise(before.restarts, after.restarts) &&
    everySubtask(before, after, (a, b) => !fell(a.rows_in, b.rows_in) && !fell(a.rows_out, b.rows_out))
  );
}

/** A task is always busy, idle or backpressured: if none of those clocks moved, the reply is an old one. */
function isStale(before: Snapshot, after: Snapshot): boolean {
  const timed = after.operators.some(({ subtasks }) => subtasks.some(({ idle_ms }) => idle_ms !== null));
  const same = (a: SubtaskSnapshot, b: SubtaskSnapshot): boolean =>
    a.busy_ms === b.busy_ms && a.idle_ms === b.idle_ms && a.backpressured_ms === b.backpressured_ms;
  return timed && everySubtask(before, after, (a, b) => same(a, b) && a.rows_out === b.rows_out);
}

/** The pause before each snapshot but the first, and the longest one that is no gap. */
export function pausesOf(snapshots: Snapshot[]): { pausesMs: number[]; gapMs: number } {
  const pausesMs = snapshots.slice(1).map((snapshot, at) => snapshot.time_ms - snapshots[at].time_ms);
  return { pausesMs, gapMs: GAP_FACTOR * Math.max(1000, pausesMs.length > 0 ? median(pausesMs) : 0) };
}

export function intervalsOf(snapshots: Snapshot[]): Period[] {
  const { pausesMs, gapMs } = pausesOf(snapshots);
  const intervals: Period[] = [];
  let before = snapshots[0];
  for (const [at, after] of snapshots.slice(1).entries()) {
    if (after.time_ms === before.time_ms) continue;
    if (after.time_ms > before.time_ms && pausesMs[at] <= gapMs && continues(before, after)) {
      const interval = intervalOf(before, after);
      if (interval.ms === 0 || isStale(before, after)) continue;
      // Flink's first answer is from whenever it was last asked, which may be hours ago.
      const longestMs = after.time_ms - before.time_ms + gapMs;
      if (interval.ms > 0 && interval.operators.every(({ ms }) => ms <= longestMs)) intervals.push(interval);
    }
    before = after;
  }
  return intervals;
}
