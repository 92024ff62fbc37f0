// Shares the time of a comparison among its benchmarks.

import type { ComparisonRow } from "../formats/comparison.ts";
import { THIS_MACHINE } from "../harness/measure/machine.ts";
import { isSettled } from "../stats/stopping_rule.ts";
import { MIN_PAIRS } from "../stats/thresholds.ts";
import type { Pairing } from "./pairing.ts";

/** The share of a total budget that goes to first looks, where they can be kept that short. */
const FIRST_LOOKS_SHARE = 0.4;
/** A look takes as long as this many forks are measured: two of them, and as long again to warm up. */
const FORKS_IN_A_LOOK = 4;
const SHORTEST_FORK_MS = 100;
/** After its first look, a benchmark gets this many pairs on each lane, and then the worst is chosen anew. */
const PAIRS_OF_A_TURN = 2;

export interface SuiteOptions {
  /** On the clock of `nowMs`. Without it, each benchmark has its own budget and no more. */
  untilMs?: number;
  nowMs?(): number;
  beforeTurn(one: Pairing): void;
  /** After a first look. True if the sides were built anew for it, so that it must start again. */
  rebuildFor?(one: Pairing): Promise<boolean>;
  afterTurn(one: Pairing): Promise<void>;
  signal: AbortSignal;
}

function lowest(rows: ComparisonRow[][], read: (row: ComparisonRow) => number): number {
  return Math.min(...rows.flat().flatMap((row) => (isSettled(row) ? [] : [read(row)])));
}

/** Those that look worse come first. Then come those that could be worst, by the bad end of their intervals. */
function mostSuspectFirst(a: Pairing, b: Pairing): number {
  const badEnd = ({ rows }: Pairing): number =>
    lowest(rows, (row) => (row.interval_percent?.[0] ?? -Number.MAX_VALUE) + row.threshold_percent);
  const change = ({ rows }: Pairing): number => lowest(rows, (row) => row.change_percent ?? 0);
  return Number(b.isOwedPairs) - Number(a.isOwedPairs) || badEnd(a) - badEnd(b) || change(a) - change(b);
}

/** How long a fork may be measured, so that the first looks fit their share of the total budget. */
export function longestForkMs(totalBudgetMs: number | undefined, benchmarks: number): number | undefined {
  if (totalBudgetMs === undefined) return undefined;
  return Math.max(SHORTEST_FORK_MS, (FIRST_LOOKS_SHARE * totalBudgetMs) / benchmarks / FORKS_IN_A_LOOK);
}

export async function measureSuite(suite: Pairing[], options: SuiteOptions): Promise<void> {
  const { untilMs, signal, nowMs = THIS_MACHINE.nowMs } = options;
  const lookMs = untilMs === undefined ? 0 : (FIRST_LOOKS_SHARE * (untilMs - nowMs())) / suite.length;
  for (const one of suite) {
    if (signal.aborted) return;
    options.beforeTurn(one);
    const look = (): Promise<unknown> =>
      one.measure(untilMs === undefined ? {} : { untilMs: nowMs() + lookMs, pairs: MIN_PAIRS });
    await look();
    while (!signal.aborted && (await options.rebuildFor?.(one))) {
      one.restart();
      await look();
    }
    await options.afterTurn(one);
  }
  // Only now is the number of rows known, and a verdict that stood among fewer may need another pair.
  for (const one of suite) one.judge();
  const open = new Set(suite);
  while (!signal.aborted) {
    const [one] = [...open].filter(({ decided }) => !decided).sort(mostSuspectFirst);
    if (one === undefined) return;
    const { pairs } = one;
    await one.measure({ untilMs, pairs: Math.max(MIN_PAIRS, pairs + PAIRS_OF_A_TURN * one.lanes) });
    if (one.pairs > pairs || one.decided) await options.afterTurn(one);
    if (one.pairs <= pairs) open.delete(one);
  }
}
