// The rounds of a live comparison: their luck, how long they are warmed and measured, and on which cores they run.
import { median } from "simple-statistics";
import { mean } from "../../stats/estimate.ts";
import type { Random } from "../../stats/random.ts";
import { planOf, type Side, warmsByEvidence } from "../define/side.ts";
import { drawLuck, refusesPredictable } from "./luck.ts";
import { evenOut, gauge, hasBegun, usesThreads, warmUntilSteady, warmupCountOf } from "./pilot.ts";
import type { Phase, Round, Warmups } from "./round.ts";
import { type Iteration, isPipeline, newRun, nsPerInvocation, ownMs, partsOf, type Run, slicesOf } from "./run.ts";
import { untilSteady } from "./steadiness.ts";
import { Work } from "./work.ts";

const BUDGET_MS = { body: 60_000, pipeline: 120_000, service: 80_000 };
/** Long enough to meet what happens once a second. */
const LONG_FORK_MS = 1200;
/** Two forks of the same code differ by a percent or two however long they run, so many short ones are best. */
const SHORT_FORK_MS = { pinned: 250, threaded: 500 };
/** A fork that is costly to warm up is worth measuring for longer. */
const MEASURED_SHARE_OF_WARMUP = 1 / 4;
/** In longer turns, a change in the core's speed falls on one side. In shorter ones, cold caches weigh more. */
const SLICE_MS = { pinned: 2, threaded: 20 };
/** The largest shares of the budget that one side of a pair gets. */
const BUDGET_SHARE = { measured: 1 / 12, declaredWarmup: 1 / 30 };
/** For a warm-up of which only the number of iterations is set. */
const WARMUP_ITERATION_MS = 150;
const LEAST_PAIRS_OF_COMMAND = 10;
const SEGMENTS = 8;

/** How far the whole of a pair differs from its typical part: a cost that comes rarely shows here. */
function unevenness(baseline: Iteration, candidate: Iteration): number {
  if (Math.min(baseline.slices.length, candidate.slices.length) < SEGMENTS) return 0;
  const logRatios = (parts: number): number[] => {
    const [before, after] = [baseline, candidate].map(({ slices, pinned }) =>
      partsOf(slices, parts).map((part) => nsPerInvocation(part, pinned)),
    );
    return after.map((ns, at) => Math.log(ns / before[at]));
  };
  const [whole] = logRatios(1);
  return whole - median(logRatios(SEGMENTS));
}

export interface ScheduleOptions {
  budgetMs?: number;
  thresholdPercent: number;
  /** How many pairs may run side by side, each on a core of its own. */
  jobs: number;
  /** Those that a fork can be pinned to. */
  cores: number[];
  /** Single shots of all sides run at once on one core, threads and all. For bodies that report their CPU time. */
  atOnce?: boolean;
  /** Keeps each fork's measured time within this, as a large suite needs. */
  longestForkMs?: number;
  /** A gate rests on it, so kept memory is judged too. */
  gate?: boolean;
  random?: Random;
}

export class PairedSchedule {
  /** Whether some side works on several threads, so that it needs all the cores and its CPU time is judged too. */
  threaded = false;
  /** Whether its forks cannot live side by side, as when they want one port or lock. */
  oneAtATime = false;
  readonly #options: ScheduleOptions;
  readonly #sides: Side[];
  /** The one whose plan counts: the candidate. */
  readonly #side: Side;
  readonly #random: Random;
  readonly #cores: number[];
  readonly #coreOf = new WeakMap<Round, number | undefined>();
  #work = new Work();
  #predictable: boolean;
  #pipeline = false;
  /** Whether the first pair has warmed up. */
  #piloted = false;
  /** The longest that a side of the first pair took to become steady. */
  #warmupMs = 0;
  #short = false;
  #fixedForkMs: number | undefined;

  constructor(sides: Side[], options: ScheduleOptions) {
    this.#sides = sides;
    this.#side = sides[sides.length - 1];
    this.#random = options.random ?? Math.random;
    this.#options = options;
    this.#cores = options.cores.toReversed();
    this.threaded = sides.some(({ background, command }) => background || command);
    // A predictable V8 collects on the main thread, which would show in a single call's latency.
    const timesEachCall = sides.some(({ mode }) => mode === "ss" || mode === "sample");
    this.#predictable = !this.threaded && !timesEachCall && !sides.some(({ nodeArgs }) => refusesPredictable(nodeArgs));
  }

  get budgetMs(): number {
    if (this.#side.command?.serves) return this.#options.budgetMs ?? BUDGET_MS.service;
    return this.#options.budgetMs ?? (this.#pipeline ? BUDGET_MS.pipeline : BUDGET_MS.body);
  }

  /** One run of a command may take minutes, so the default budget does not end it before a verdict can come. */
  get leastPairs(): number {
    return this.#side.command !== undefined && this.#options.budgetMs === undefined ? LEAST_PAIRS_OF_COMMAND : 0;
  }

  /** How many pairs can run at once, as far as is known. */
  get lanes(): number {
    return this.#piloted && !this.threaded && !this.oneAtATime
      ? Math.max(1, Math.min(this.#options.jobs, this.#cores.length))
      : 1;
  }

  /**
   * Forgets the first pair where it ran in a way that does not suit the code: predictably or on one core although it
   * uses threads, or predictably when it failed, as forks do that draw the same "random" port or file name.
   * Forgets all pairs where a fork may have failed because of another, and goes on with one fork at a time.
   */
  review(runs: Run[]): void {
    const [first] = runs.map(({ forks }) => forks[0]?.iterations);
    const failedEarly = runs.some(({ forks, failure }) => failure !== null && forks.length === 0);
    if (first !== undefined && !failedEarly && !this.#piloted) {
      // With no warm-up, only now is there anything to learn from.
      this.#learnThreads(new Map(runs.map(({ side, forks }) => [side, forks[0].iterations])));
      this.#piloted = true;
      if (this.threaded && first[0].pinned) for (const run of runs) run.forks = [];
    }
    const mayBeClash = !this.oneAtATime && !this.#side.background && runs.some(({ failure }) => failure?.mayBeClash);
    const isUnsuited = this.#predictable && (failedEarly || this.threaded);
    if (!isUnsuited && !mayBeClash) return;
    this.oneAtATime ||= !isUnsuited;
    this.#predictable = false;
    this.#piloted = false;
    for (const run of runs) Object.assign(run, newRun(run.side));
  }

  /** A schedule for sides that stand in for these, such as profiled ones. It begins with what this one has learned. */
  repeatedWith(sides: Side[], forkMs: number): PairedSchedule {
    const repeated = new PairedSchedule(sides, this.#options);
    repeated.threaded = this.threaded;
    repeated.oneAtATime = this.oneAtATime;
    repeated.#predictable = this.#predictable;
    repeated.#pipeline = this.#pipeline;
    repeated.#piloted = true;
    repeated.#fixedForkMs = forkMs;
    repeated.#work = this.#work.handedTo(sides, this.#sides);
    return repeated;
  }

  /** The next round, where there is room for one. Whether it is wanted is the caller's business. */
  next(runs: Run[], playing: Round[]): Round | undefined {
    const alive = runs.filter(({ failure }) => failure === null);
    if (playing.length >= this.lanes || alive.length < 2) return undefined;
    const pairs = alive[0].forks.length;
    if (pairs > 0) {
      this.#short ||= !this.#isUneven(alive);
      for (const { side, forks } of alive) {
        const measured = forks.flatMap(({ iterations }) => iterations);
        this.#work.learnCost(side, measured);
      }
    }
    const taken = playing.map((round) => this.#coreOf.get(round));
    const free = this.#cores.filter((core) => !taken.includes(core));
    // With one lane, pairs move from core to core, in twos so that each order of the sides meets each core.
    const core: number | undefined = free[(pairs >> 1) % free.length];
    const round = this.#piloted ? this.#follower(core) : this.#pilot(core);
    round.oneAtATime = this.oneAtATime;
    round.listFiles = pairs === 0 && playing.length === 0;
    if (round.listFiles && this.#options.gate && this.#fixedForkMs === undefined) round.weighed = this.#side;
    this.#coreOf.set(round, core);
    return round;
  }

  /** Forks stay long for as long as the long ones show that short ones would miss something. */
  #isUneven([baseline, ...others]: Run[]): boolean {
    const limit = Math.max(0.01, this.#options.thresholdPercent / 200) * (this.threaded ? 3 : 1);
    return others.some(({ forks }) => {
      const excesses = forks.map((fork, at) => unevenness(baseline.forks[at].iterations[0], fork.iterations[0]));
      return Math.abs(mean(excesses)) > limit;
    });
  }

  #learnThreads(warmups: Warmups): void {
    const sides = [...warmups.values()];
    this.#pipeline ||= sides.some(isPipeline);
    this.threaded ||= this.#pipeline || sides.some((iterations) => usesThreads(iterations, this.#predictable));
  }

  #pilot(core: number | undefined): Round {
    const byEvidence = warmsByEvidence(this.#side);
    const isInVain = (warmups: Warmups): boolean =>
      this.#predictable && (this.threaded || warmups.size < this.#sides.length);
    let stage: "warming" | "gauging" | "ready" = "warming";
    return {
      luck: drawLuck(this.#random, this.#predictable, 1),
      warmsUntilSteady: byEvidence,
      avoidsCompiler: byEvidence && !this.#pipeline,
      warmup: (warmups) => {
        if (!hasBegun(warmups)) {
          stage = "warming";
          return byEvidence ? warmUntilSteady(warmups, false) : this.#setWarmup();
        }
        if (stage === "gauging") {
          stage = "ready";
          for (const [side, iterations] of warmups) this.#work.learnCost(side, iterations.slice(-1));
          return this.#work.isShared ? evenOut(warmups, this.#work.invocationMs(this.#side)) : undefined;
        }
        if (stage === "ready") return undefined;
        this.#learnThreads(warmups);
        if (isInVain(warmups) || this.#side.mode === "ss") return undefined;
        const step = byEvidence ? warmUntilSteady(warmups, !this.threaded) : undefined;
        if (step !== undefined) return step;
        for (const [side, iterations] of warmups) {
          this.#warmupMs = Math.max(this.#warmupMs, ownMs(slicesOf(untilSteady(iterations) ?? [])));
          this.#work.learnWarmup(side, warmupCountOf(iterations, byEvidence));
          this.#work.learnCost(side, iterations.slice(-1));
        }
        stage = "gauging";
        return this.threaded ? undefined : gauge(core);
      },
      measured: (warmups) => {
        if (isInVain(warmups)) return undefined;
        this.#piloted = hasBegun(warmups);
        return this.#measured(warmups, core);
      },
    };
  }

  #follower(core: number | undefined): Round {
    const share = this.#random();
    // V8's tiering budget goes from a half to one and a half times its default, and the warm-up grows with it.
    const luck = drawLuck(this.#random, this.#predictable, 0.5 + share);
    return {
      luck,
      avoidsCompiler: warmsByEvidence(this.#side) && !this.#pipeline,
      warmup: (warmups) => {
        if (hasBegun(warmups)) return undefined;
        if (!this.#work.isKnown || this.#side.mode === "ss") return this.#setWarmup();
        // Beside other pairs, it keeps to its own core. Alone, its forks warm up on all.
        const placed = { together: !this.threaded, core: this.lanes > 1 ? core : undefined };
        return { ...this.#countedWarmup(warmups, share), ...placed };
      },
      measured: (warmups) => this.#measured(warmups, core),
    };
  }

  /** The whole warm-up, where the mode, a flag or the benchmark has set it. */
  #setWarmup(): Phase | undefined {
    const side = this.#side;
    const { warmupIterations = 1, warmupTimeMs = WARMUP_ITERATION_MS } = side.plan;
    if (warmupIterations === 0) return undefined;
    if (side.mode === "ss") return { iterations: planOf(side).warmupIterations, pace: { kind: "single" } };
    // A plan that was written for `bench` must not use the whole budget up on warming.
    const mostMs = Math.max(WARMUP_ITERATION_MS, this.budgetMs * BUDGET_SHARE.declaredWarmup);
    const timeMs = Math.min(warmupIterations * warmupTimeMs, side.warmupByFlag ? Number.POSITIVE_INFINITY : mostMs);
    return { iterations: 1, pace: { kind: "timed", timeMs, sliceMs: Math.min(timeMs, SLICE_MS.threaded) } };
  }

  /**
   * The first pair's count, and a `share` of a margin. Without that, a cost that comes every so many calls would
   * fall inside the measured time of every pair, or of none.
   */
  #countedWarmup(warmups: Warmups, share: number): Phase {
    const invocations = (side: Side): number => {
      const count = this.#work.warmupInvocations(side);
      const byEvidence = warmsByEvidence(side) && !this.#pipeline;
      const margin = byEvidence ? Math.max(count / 2, this.#forkMs / this.#work.invocationMs(side)) : count / 4;
      return count + Math.floor(share * margin);
    };
    const timeMs = Math.max(...[...warmups.keys()].map((side) => invocations(side) * this.#work.invocationMs(side)));
    return { iterations: 1, pace: { kind: "counted", timeMs, turns: 1, invocations } };
  }

  /** How long each side of a pair is measured. A pipeline's forks take seconds to start, so it gets long ones. */
  get #forkMs(): number {
    const leastMs = this.threaded ? SHORT_FORK_MS.threaded : SHORT_FORK_MS.pinned;
    const shortMs = Math.min(LONG_FORK_MS, Math.max(leastMs, MEASURED_SHARE_OF_WARMUP * this.#warmupMs));
    const timeMs = this.#short && !this.#pipeline ? shortMs : LONG_FORK_MS;
    const { longestForkMs = timeMs } = this.#options;
    return this.#fixedForkMs ?? Math.min(timeMs, longestForkMs, this.budgetMs * BUDGET_SHARE.measured);
  }

  #measured(warmups: Warmups, ownCore: number | undefined): Phase {
    const { atOnce } = this.#options;
    const core = this.threaded && !atOnce ? undefined : ownCore;
    if (this.#side.mode === "ss")
      return { iterations: planOf(this.#side).iterations, pace: { kind: "single" }, core, together: atOnce };
    const timeMs = this.#forkMs;
    const sliceMs = this.#side.background ? timeMs : SLICE_MS[this.threaded ? "threaded" : "pinned"];
    if (!hasBegun(warmups)) return { iterations: 1, pace: { kind: "timed", timeMs, sliceMs }, core };
    return { iterations: 1, pace: this.#work.paceOf([...warmups.keys()], timeMs, sliceMs), core };
  }
}
