// Measures sides against the first of them, in turns, until the judge has a verdict on each or the time is spent.

import { doubtsOfMatches } from "../../reports/judge/gate.ts";
import { judge, type Match } from "../../reports/judge/judge.ts";
import { judgedMetrics, keyOf } from "../../reports/judge/metrics.ts";
import { type ResultsReader, resultsOfSides } from "../../tools/bench/commands.ts";
import { option } from "../../tools/cli/arguments.ts";
import { accepting, type Doubt } from "../base/doubt.ts";
import { groupBy } from "../base/group_by.ts";
import { parseDurationMs, wholeNumber } from "../base/quantity.ts";
import type { ComparisonRow } from "../formats/comparison.ts";
import { type Result, unsettledIn } from "../formats/report.ts";
import type { Side } from "../harness/define/side.ts";
import { type Machine, THIS_MACHINE } from "../harness/measure/machine.ts";
import { measureOn, type Schedule } from "../harness/measure/measure.ts";
import { PairedSchedule, type ScheduleOptions } from "../harness/measure/paired_schedule.ts";
import { newRun, type Run } from "../harness/measure/run.ts";
import { usableCores } from "../harness/result/environment.ts";
import { sum } from "../stats/estimate.ts";
import type { Random } from "../stats/random.ts";
import { isDecided, looksWorse } from "../stats/stopping_rule.ts";

/** More lanes than this would start more pairs at once than most verdicts need. */
const MAX_DEFAULT_JOBS = 8;
/** Past its budget, a benchmark that looks worse goes on up to this many pairs. */
const MAX_PAIRS_PAST_BUDGET = 30;
/** Code that seems not to settle gets this many pairs at least. Among fewer, the host's changes of speed can pass for a drift. */
const PAIRS_OF_UNSETTLED = 10;

/** What a progress bar takes a verdict to need, until it has seen one. */
export const USUAL_VERDICT_MS = 20_000;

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
  readResults?: ResultsReader;
  /** How many rows of other benchmarks are judged together with this one's. */
  rowsElsewhere?(): number;
  /** Goes on until each main interval is no wider than this, in percent, also when the verdict is clear. */
  widthPercent?: number;
  /** A gate rests on it, so a side that looks worse is measured past the budget until it has a verdict. */
  gate?: boolean;
  /** The codes of doubts that are to note only. */
  accept?: string[];
  signal: AbortSignal;
}

/** A side that gives several results has them matched by name, without the parameter that names its command. */
function matchesOf(first: Result[], other: Result[], { command, name }: Side): Match[] {
  if (command?.results === undefined || other[0].benchmark === name)
    return [{ baseline: first[0], candidate: other[0], named: other[0] }];
  const nameOf = (result: Result): string => keyOf({ ...result, params: { ...result.params, command: "" } });
  const byName = new Map(first.map((result) => [nameOf(result), result]));
  return other.map((named) => ({ baseline: byName.get(nameOf(named)), candidate: named, named }));
}

function againstFirst(
  [first, ...others]: Result[][],
  sides: Side[],
  { thresholdPercent, accept, rowsElsewhere }: PairedOptions,
): { rows: ComparisonRow[][]; doubts: Doubt[] } {
  const matches = others.map((other, at) => matchesOf(first, other, sides[at + 1]));
  const rowsOfFirst = sum(first.map((result) => judgedMetrics(result).size));
  const rowsJudged = others.length * rowsOfFirst + (rowsElsewhere?.() ?? 0);
  const groups = judge(matches.flat(), { method: "paired", thresholdPercent, rowsJudged, accept });
  const doubts = accepting(doubtsOfMatches(matches.flat(), groups, accept), accept);
  return { rows: matches.map(({ length }) => groups.splice(0, length).flat()), doubts };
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

  get unsettled(): boolean {
    return unsettledIn(this.results) !== undefined;
  }

  /** Whether more pairs would tell nothing that is asked. */
  get decided(): boolean {
    if (this.runs.filter(({ failure }) => failure === null).length < 2) return true;
    if (this.unsettled && this.pairs < PAIRS_OF_UNSETTLED) return false;
    const byBenchmark = this.rows.flatMap((rows) => [...groupBy(rows, keyOf).values()]);
    return this.pairs > 0 && byBenchmark.every((rows) => isDecided(rows, this.#options.widthPercent));
  }

  /** Whether it goes on although its time is spent. */
  get isOwedPairs(): boolean {
    return this.#options.gate === true && this.pairs < MAX_PAIRS_PAST_BUDGET && this.rows.flat().some(looksWorse);
  }

  judge(): void {
    this.resultsBySide = resultsOfSides(this.runs, this.#options.readResults, this.schedule.threaded);
    const sides = this.runs.map(({ side }) => side);
    const { rows, doubts } = againstFirst(this.resultsBySide, sides, this.#options);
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
      const pairMs = this.pairs > 1 ? (this.elapsedMs * this.lanes) / (this.pairs + 1) : 0;
      const endsAtMs = this.#machine.nowMs() + pairMs;
      const hasBudget = endsAtMs < fromMs + this.schedule.budgetMs || started < this.schedule.leastPairs;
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
