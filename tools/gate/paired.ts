// Measures sides against the first of them, in turns, until the judge has a verdict on each or the time is spent.

import { parseDurationMs, wholeNumber } from "../../engine/base/quantity.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { type Result, unsettledIn } from "../../engine/formats/report.ts";
import type { Side } from "../../engine/harness/define/side.ts";
import { type Machine, THIS_MACHINE } from "../../engine/harness/measure/machine.ts";
import { measureOn, type Schedule } from "../../engine/harness/measure/measure.ts";
import { PairedSchedule, type ScheduleOptions } from "../../engine/harness/measure/paired_schedule.ts";
import { newRun, type Run } from "../../engine/harness/measure/run.ts";
import { usableCores } from "../../engine/harness/result/environment.ts";
import { resultOf } from "../../engine/harness/result/result.ts";
import type { Random } from "../../engine/stats/random.ts";
import { isDecided, looksWorse } from "../../engine/stats/stopping_rule.ts";
import { judge } from "../../reports/judge/judge.ts";
import { judgedMetrics } from "../../reports/judge/metrics.ts";
import { option } from "../cli/arguments.ts";

/** More lanes than this would start more pairs at once than most verdicts need. */
const MAX_DEFAULT_JOBS = 8;
/** Past its budget, a benchmark that looks worse goes on up to this many pairs. */
const MAX_PAIRS_PAST_BUDGET = 30;
/** Code that seems not to settle gets this many pairs. Among fewer, the host's changes of speed can pass for a drift. */
const PAIRS_OF_UNSETTLED = 10;

export const budgetFlag = option(
  "The most time for one benchmark (default 60s; 120s for a pipeline)",
  "TIME",
  parseDurationMs,
);

export const jobsFlag = option(
  `Pairs to run side by side, each on its own core (default: one for each core, up to ${MAX_DEFAULT_JOBS})`,
  "N",
  wholeNumber(1),
);

function defaultJobs(): number {
  return Math.max(1, Math.min(MAX_DEFAULT_JOBS, Math.floor(usableCores())));
}

export interface PairedOptions {
  thresholdPercent: number;
  budgetMs?: number;
  jobs?: number;
  longestForkMs?: number;
  atOnce?: ScheduleOptions["atOnce"];
  machine?: Machine;
  random?: Random;
  /** How many rows of other benchmarks are judged together with this one's. */
  rowsElsewhere?(): number;
  /** Goes on until each main interval is no wider than this, in percent, also when the verdict is clear. */
  widthPercent?: number;
  /** A gate rests on it, so a side that looks worse is measured past the budget until it has a verdict. */
  gate?: boolean;
  signal: AbortSignal;
}

function rowsAgainstFirst([first, ...others]: Result[], options: PairedOptions): ComparisonRow[][] {
  const matches = others.map((other) => ({ baseline: first, candidate: other, named: other }));
  const rowsJudged = others.length * judgedMetrics(first).size + (options.rowsElsewhere?.() ?? 0);
  return judge(matches, { method: "paired", thresholdPercent: options.thresholdPercent, rowsJudged });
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
  readonly runs: Run[];
  results: Result[] = [];
  /** For each side but the first, its rows against the first, the main metric's first. */
  rows: ComparisonRow[][] = [];
  elapsedMs = 0;
  readonly schedule: PairedSchedule;
  readonly #options: PairedOptions;
  readonly #machine: Machine;

  constructor(sides: Side[], options: PairedOptions) {
    this.runs = sides.map(newRun);
    this.#options = options;
    this.#machine = options.machine ?? THIS_MACHINE;
    const jobs = options.jobs ?? defaultJobs();
    this.schedule = new PairedSchedule(sides, { ...options, jobs, cores: this.#machine.cores() });
  }

  get pairs(): number {
    return Math.max(...this.runs.map(({ forks }) => forks.length));
  }

  get lanes(): number {
    return this.schedule.lanes;
  }

  get unsettled(): boolean {
    return unsettledIn(this.results) !== undefined;
  }

  /** Whether more pairs would tell nothing that is asked. */
  get decided(): boolean {
    if (this.runs.filter(({ failure }) => failure === null).length < 2) return true;
    if (this.unsettled) return this.pairs >= PAIRS_OF_UNSETTLED;
    return this.pairs > 0 && this.rows.every((rows) => isDecided(rows, this.#options.widthPercent));
  }

  /** Whether it goes on although its time is spent. */
  get owedPairs(): boolean {
    return this.#options.gate === true && this.pairs < MAX_PAIRS_PAST_BUDGET && this.rows.flat().some(looksWorse);
  }

  judge(): void {
    this.results = this.runs.map((run) => resultOf(run, this.schedule.threaded));
    this.rows = rowsAgainstFirst(this.results, this.#options);
  }

  async measure({ untilMs = Number.POSITIVE_INFINITY, pairs = Number.POSITIVE_INFINITY }: Turn = {}): Promise<this> {
    const fromMs = this.#machine.nowMs() - this.elapsedMs;
    const next: Schedule = (runs, playing) => {
      this.elapsedMs = this.#machine.nowMs() - fromMs;
      if (playing.length === 0) this.schedule.review(runs);
      this.judge();
      const started = this.pairs + playing.length;
      const pairMs = this.pairs > 1 ? (this.elapsedMs * this.lanes) / (this.pairs + 1) : 0;
      const endsAtMs = this.#machine.nowMs() + pairMs;
      const hasTime = endsAtMs < Math.min(untilMs, fromMs + this.schedule.budgetMs);
      const wanted = started === 0 || (started < pairs && (hasTime || this.owedPairs));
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
