// The rounds of a live comparison: how long forks are warmed and measured, whether they share a core, when to stop.
import { availableParallelism } from "node:os";
import { median } from "simple-statistics";
import { mean } from "../stats/estimate.ts";
import type { Phase, Round, Schedule } from "./measure.ts";
import { helperCpuNs, type Iteration, nsPerInvocation, type Run, samplesIn, total } from "./run.ts";
import { planOf, type Side } from "./side.ts";

const BUDGET_MS = 30_000;
const PIPELINE_BUDGET_MS = 120_000;
const WARMUP_MS = 150;
/** Long enough to meet what happens once a second. */
const LONG_FORK_MS = 1200;
const SEGMENTS = 8;

function usesThreads({ workers, childrenCpuMs, slices, loop }: Iteration): boolean {
  // The compiler's threads are busy early on, and the collector's help any body that allocates.
  const late = slices.slice(slices.length >> 1);
  const helperShare = helperCpuNs(late) / total(late, ({ wallNs }) => wallNs);
  const waits = loop === "async" || total(late, ({ main }) => main?.blockedNs ?? 0) > helperCpuNs(late) / 2;
  return workers > 0 || childrenCpuMs > 0 || helperShare > (waits ? 0.25 : 0.75);
}

/** How far the whole of a pair differs from its typical part: a cost that comes rarely shows here. */
function unevenness(baseline: Iteration, candidate: Iteration): number {
  const count = baseline.slices.length;
  if (count < SEGMENTS || candidate.slices.length !== count) return 0;
  const logRatio = (from: number, to: number): number => {
    const [a, b] = [baseline, candidate].map(({ slices, pinned }) => nsPerInvocation(slices.slice(from, to), pinned));
    return Math.log(b / a);
  };
  const edge = (segment: number): number => Math.round((segment * count) / SEGMENTS);
  return logRatio(0, count) - median(Array.from({ length: SEGMENTS }, (_, at) => logRatio(edge(at), edge(at + 1))));
}

export interface PairedOptions {
  budgetMs?: number;
  thresholdPercent: number;
  isSettled(runs: Run[]): boolean;
}

export class PairedSchedule {
  /** Whether some side works on several threads, so that it needs all the cores and its CPU time is judged too. */
  threaded = false;
  readonly #options: PairedOptions;
  readonly #startMs = performance.now();
  #roundStartMs = this.#startMs;
  #pipeline = false;
  #longPairs = 0;
  #sides = 0;

  constructor(options: PairedOptions) {
    this.#options = options;
  }

  get budgetMs(): number {
    return this.#options.budgetMs ?? (this.#pipeline ? PIPELINE_BUDGET_MS : BUDGET_MS);
  }

  readonly next: Schedule = (runs) => {
    const alive = runs.filter(({ failure }) => failure === null);
    if (alive.length < 2) return undefined;
    this.#sides = alive.length;
    const pairs = alive[0].forks.length;
    const nowMs = performance.now();
    const lastRoundMs = nowMs - this.#roundStartMs;
    this.#roundStartMs = nowMs;
    const long = pairs === this.#longPairs && (pairs === 0 || this.#isUneven(alive));
    const savedMs = pairs === this.#longPairs && !long && !this.threaded ? this.#longMs() * alive.length : 0;
    const overBudget = nowMs - this.#startMs + lastRoundMs - savedMs > this.budgetMs;
    if (pairs > 0 && (overBudget || this.#options.isSettled(runs))) return undefined;
    if (long) this.#longPairs++;
    return this.#round(alive[alive.length - 1].side, pairs, long);
  };

  #longMs(): number {
    return Math.min(LONG_FORK_MS, this.budgetMs / 12);
  }

  /** Forks stay long for as long as the long ones show that short ones would miss something. */
  #isUneven([baseline, ...others]: Run[]): boolean {
    const limit = Math.max(0.01, this.#options.thresholdPercent / 200) * (this.threaded ? 3 : 1);
    return others.some(({ forks }) => {
      const excesses = forks.map((fork, at) => unevenness(baseline.forks[at].iterations[0], fork.iterations[0]));
      return Math.abs(mean(excesses)) > limit;
    });
  }

  #round(side: Side, pairs: number, long: boolean): Round {
    const single = (iterations: number): Phase => ({ iterations, timeMs: 0, sliceMs: 0 });
    const { warmupIterations = 1, warmupTimeMs = WARMUP_MS } = side.plan;
    // The first warm-up must show whether the body uses threads.
    const together = pairs > 0 && !this.threaded && this.#sides <= availableParallelism();
    // A plan that was written for `bench` must not use the whole budget up on warming.
    const warmupMs = Math.min(warmupIterations * warmupTimeMs, Math.max(WARMUP_MS, this.budgetMs / 30));
    const warmup = {
      iterations: warmupIterations === 0 ? 0 : 1,
      timeMs: warmupMs,
      sliceMs: Math.min(25, warmupMs),
      together,
    };
    return {
      listFiles: pairs === 0,
      warmup: side.mode === "ss" ? single(planOf(side).warmupIterations) : warmup,
      measured: (warmups) => {
        if (pairs === 0) {
          this.#pipeline ||= warmups.flat().some((iteration) => samplesIn(iteration).length > 0);
          // With no warm-up, nothing is known about its threads.
          this.threaded ||= this.#pipeline || side.background || warmups.flat().length === 0;
          this.threaded ||= warmups.flat().some(usesThreads);
        }
        const pin = !this.threaded;
        if (side.mode === "ss") return { ...single(planOf(side).iterations), pin };
        // Two forks of the same code differ by a percent or two however long they run, so many short ones are best.
        // A pipeline's forks take seconds to start, and its unpinned cores are noisier, so it gets long ones.
        const shortMs = this.#pipeline ? LONG_FORK_MS : this.threaded ? 500 : 150;
        const timeMs = long ? this.#longMs() : Math.min(shortMs, this.#longMs());
        return { iterations: 1, timeMs, sliceMs: side.background ? timeMs : pin ? 2 : 20, pin };
      },
    };
  }
}
