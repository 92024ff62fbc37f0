// Measures sides against the first of them, in turns, until the judge has a verdict on each or the time is spent.

import type { Doubt } from "../base/doubt.ts";
import { groupBy } from "../base/group_by.ts";
import type { ComparisonRow } from "../formats/comparison.ts";
import { keyOf, type Result, unsettledIn } from "../formats/report.ts";
import type { Side } from "../harness/define/side.ts";
import { type Machine, THIS_MACHINE } from "../harness/measure/machine.ts";
import { measureOn, type Schedule } from "../harness/measure/measure.ts";
import { PairedSchedule, type ScheduleOptions } from "../harness/measure/paired_schedule.ts";
import { newRun, type Run } from "../harness/measure/run.ts";
import { usableCores } from "../harness/result/environment.ts";
import { resultOf } from "../harness/result/result.ts";
import { sum } from "../stats/estimate.ts";
import type { Random } from "../stats/random.ts";
import { hasFailed, isDecided, looksWorse, rulesOutLargeSlowdown } from "../stats/stopping_rule.ts";
import { MAX_PAIRS_PAST_BUDGET, MIN_PAIRS_OF_UNSETTLED } from "../stats/thresholds.ts";

/** More lanes than this would start more pairs at once than most verdicts need. */
export const MAX_DEFAULT_JOBS = 8;

/** What a progress bar takes a verdict to need, until it has seen one. */
export const USUAL_VERDICT_MS = 20_000;

function defaultJobs(): number {
  return Math.max(1, Math.min(MAX_DEFAULT_JOBS, Math.floor(usableCores())));
}

/** Gives each side but the first its rows against the first. `byName` says that the sides have several results. */
export type Judge = (
  resultsBySide: Result[][],
  terms: { thresholdPercent: number; accept: string[]; rowsElsewhere: number; byName: boolean; gate?: boolean },
) => { rows: ComparisonRow[][]; doubts: Doubt[] };

export interface PairedOptions {
  judge: Judge;
  thresholdPercent: number;
  budgetMs?: number;
  jobs?: number;
  longestForkMs?: number;
  atOnce?: ScheduleOptions["atOnce"];
  machine?: Machine;
  random?: Random;
  /** Gives the results that a side's command wrote, where it wrote any. */
  readResults?(run: Run): Result[] | undefined;
  /** How many rows of other benchmarks are judged together with this one's. */
  rowsElsewhere?(): number;
  /** Goes on until each main interval is no wider than this, in percent, also when the verdict is clear. */
  widthPercent?: number;
  /** A gate rests on it: a side that is not slower is done, and one that looks worse is measured past the budget. */
  gate?: boolean;
  /** No slowdown is allowed, so a service is left once one of its routes is worse. */
  failsFast?: boolean;
  /** The codes of doubts that are to note only. */
  accept?: string[];
  signal: AbortSignal;
}

/** Where a turn of measuring ends, if no verdict comes first. */
export interface Turn {
  /** On the machine's clock. */
  untilMs?: number;
  /** In all, with those of earlier turns. */
  pairs?: number;
}

/** One live comparison, which can be left and taken up again. */
export class Pairing {
  runs: Run[];
  /** For each side, its one result, or those that its command wrote. */
  resultsBySide: Result[][] = [];
  /** For each side but the first, its rows against the first, the main metric's first. */
  rows: ComparisonRow[][] = [];
  doubts: Doubt[] = [];
  elapsedMs = 0;
  schedule: PairedSchedule;
  readonly #options: PairedOptions;
  readonly #machine: Machine;

  constructor(sides: Side[], options: PairedOptions) {
    this.runs = sides.map(newRun);
    this.#options = options;
    this.#machine = options.machine ?? THIS_MACHINE;
    this.schedule = this.#newSchedule();
  }

  #newSchedule(): PairedSchedule {
    const sides = this.runs.map(({ side }) => side);
    const jobs = this.#options.jobs ?? defaultJobs();
    return new PairedSchedule(sides, { ...this.#options, jobs, cores: this.#machine.cores() });
  }

  /** Forgets all that was measured, as when the sides have been built anew. */
  restart(): void {
    this.runs = this.runs.map(({ side }) => newRun(side));
    this.schedule = this.#newSchedule();
    this.elapsedMs = 0;
    this.judge();
  }

  get results(): Result[] {
    return this.resultsBySide.flat();
  }

  get pairs(): number {
    return Math.max(...this.runs.map(({ forks }) => forks.length));
  }

  get lanes(): number {
    return this.schedule.lanes;
  }

  /** Whether its pairs were to share a core, and the machine would not have it. */
  get isUnpinned(): boolean {
    const measured = this.runs.flatMap(({ forks }) => forks.flatMap(({ iterations }) => iterations));
    return !this.schedule.threaded && this.#machine.cores().length > 0 && measured.some(({ pinned }) => !pinned);
  }

  get unsettled(): boolean {
    return unsettledIn(this.results) !== undefined;
  }

  /** Whether more pairs would tell nothing that is asked. */
  get decided(): boolean {
    if (this.runs.filter(({ failure }) => failure === null).length < 2) return true;
    if (this.unsettled && this.pairs < MIN_PAIRS_OF_UNSETTLED) return false;
    if (this.#options.failsFast && this.runs[0].side.command?.serves && hasFailed(this.rows.flat())) return true;
    const byBenchmark = this.rows.flatMap((rows) => [...groupBy(rows, keyOf).values()]);
    return this.pairs > 0 && byBenchmark.every((rows) => isDecided(rows, this.#options.widthPercent));
  }

  /** Whether it goes on although its time is spent. */
  get isOwedPairs(): boolean {
    if (!this.#options.gate || this.pairs >= MAX_PAIRS_PAST_BUDGET) return false;
    const rows = this.rows.flat();
    // A service's quickest route is its noisiest, and would often end the default budget with "could not tell".
    const mayGoOn = this.runs[0].side.command?.serves && this.#options.budgetMs === undefined;
    const open = mayGoOn ? rows.filter(({ metric, verdict }) => metric === "score" && verdict === "inconclusive") : [];
    return rows.some(looksWorse) || !open.every(rulesOutLargeSlowdown);
  }

  judge(): void {
    const { judge, readResults, thresholdPercent, accept = [], rowsElsewhere, gate } = this.#options;
    const written = this.runs.map((run) => readResults?.(run));
    // Where one side has none to read, all stand under their own names.
    const byName = written.every((results) => results !== undefined);
    this.resultsBySide = byName ? written : this.runs.map((run) => [resultOf(run, this.schedule.threaded)]);
    const terms = { thresholdPercent, accept, rowsElsewhere: rowsElsewhere?.() ?? 0, byName, gate };
    const { rows, doubts } = judge(this.resultsBySide, terms);
    this.rows = rows;
    this.doubts = doubts;
  }

  async measure({ untilMs = Number.POSITIVE_INFINITY, pairs = Number.POSITIVE_INFINITY }: Turn = {}): Promise<this> {
    const fromMs = this.#machine.nowMs() - this.elapsedMs;
    const next: Schedule = (runs, playing) => {
      this.elapsedMs = this.#machine.nowMs() - fromMs;
      if (playing.length === 0) this.schedule.review(runs);
      this.judge();
      const started = this.pairs + playing.length;
      // The budget is for timing, so a cache that takes long to fill costs no pairs.
      const weighingMs = sum(runs.flatMap(({ forks }) => forks.map((fork) => fork.weighingMs ?? 0)));
      const pairMs = this.pairs > 1 ? (this.elapsedMs * this.lanes - weighingMs) / (this.pairs + 1) : 0;
      const endsAtMs = this.#machine.nowMs() + pairMs;
      const hasBudget = endsAtMs < fromMs + weighingMs + this.schedule.budgetMs || started < this.schedule.leastPairs;
      const hasTime = hasBudget && endsAtMs < untilMs;
      const wanted = started === 0 || (started < pairs && (hasTime || this.isOwedPairs));
      return wanted && !this.decided ? this.schedule.next(runs, playing) : undefined;
    };
    await measureOn(this.runs, next, this.#options.signal, this.#machine);
    this.judge();
    return this;
  }
}

export function measurePaired(sides: Side[], options: PairedOptions): Promise<Pairing> {
  return new Pairing(sides, options).measure();
}
