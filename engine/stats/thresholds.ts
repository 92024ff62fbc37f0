// Every number that decides a verdict. Those that only shape the measuring, such as a slice's length, lie with it.

/** The chance of any false alarm among all the rows of a comparison, and of a false shift or drift in a history. */
export const ALPHA = {
  stored: 0.05,
  paired: 0.01,
  history: 0.01,
  drift: { hinted: 0.2, atCut: 0.02, whole: 0.001 },
} as const;

/** The smallest change that matters, unless the user or the benchmark says otherwise. */
export const DEFAULT_THRESHOLD_PERCENT = { stored: 5, paired: 2, service: 5 } as const;
/** Without the spread between steady processes, a smaller change could be one process's luck. */
export const WEAK_THRESHOLD_PERCENT = 10;
/** A percentile must change by both: a pipeline's `p50` and `p99`, and the `p0.99` of single calls. */
export const PERCENTILE_THRESHOLDS = new Map([
  ["p50", { percent: 10, ms: 1 }],
  ["p99", { percent: 25, ms: 1 }],
  ["p0.99", { percent: 25, ms: 0 }],
]);
export const KEEPS_UP_THRESHOLD_PERCENT = 25;

/** A live row that has no verdict passes once this slowdown is ruled out. Code that never settles is judged at it. */
export function largeSlowdownPercent(thresholdPercent: number): number {
  return Math.max(10, 2 * thresholdPercent);
}

/** A sample is a stray when it lies this far from its fork's median, by both measures. */
export const STRAY = { share: 0.25, deviations: 10 };

/** No work takes under the first, which an empty loop does, and no honest change gets there from the second. */
export const NO_WORK_NS = { under: 0.5, from: 2 };

/** A stored row or a further metric may stay undecided until it reads worse by this factor. */
export const GROSS_FACTOR = 1.5;

/** On each side: the forks for a firm verdict, and the samples for a weak one. */
export const MIN_FORKS = 3;
export const MIN_SAMPLES = 3;
/** Fewer pairs say too little about their own spread when it is not normal. */
export const MIN_PAIRS = 5;
/** Code that seems not to settle gets this many at least. Among fewer, the host's changes of speed pass for a drift. */
export const MIN_PAIRS_OF_UNSETTLED = 10;
/** Past its budget, a benchmark that looks worse goes on up to this many pairs. */
export const MAX_PAIRS_PAST_BUDGET = 30;
/** The effects to which the sequential test is most sensitive, in standard deviations of one pair. */
export const PRIOR_SCALE = 3;
/**
 * A live row is not slower once the slow end of this interval lies within its threshold. Every row must pass, so this
 * needs no correction for their number. The prior is narrower, since the effect to rule out is as small as the noise.
 */
export const NOT_SLOWER = { alpha: 0.05, priorScale: 1 };
/** Lists and tables grow in steps, so two readings of one leak can differ by up to this factor. */
export const KEPT_MEMORY_FACTOR = 2;

/** A level of a history must hold for this many points: one or two that stray are outliers. */
export const MIN_LEVEL_POINTS = 3;
export const MIN_DRIFT_POINTS = 10;
/** In standard deviations of a history's noise: a point that strays, and a step that needs no test. */
export const OUTLIER = 3;
export const PLAIN_STEP = 8;

/** When a change between two stored runs is put down to their host. */
export const HOST = {
  /** Everything has moved at once when this share of at least this many benchmarks has. */
  nearlyAll: 0.8,
  leastBenchmarks: 3,
  /** The reference loop has held steady within this share. */
  steadyLoop: 0.05,
  /** The share of a change that the loop must have made to explain it: of a weak verdict, and of a history's shift. */
  loopsShare: { verdict: 0.5, shift: 0.7 },
  /** The largest factor that each sign explains. A real change can also move every score, so that counts least. */
  largestFactor: { bothWays: 5, busy: 2, allAlike: 1.5 },
  /** Scores that moved both ways explain a change of up to this many times the largest one in the other direction. */
  timesTheOpposite: 2,
};

/** A pipeline whose backlog grows this fast does not keep up. An overload of 1% adds 10 ms of latency each second. */
export const BACKLOG_LIMIT_MS_PER_SECOND = 10;

/**
 * A route needs `leastRows` to show a backlog, and may have one once `mayQueue` of its requests overlap on average. A
 * climb that is not steady must rise by `longClimb` times the route's quickest row.
 */
export const ROUTE = { leastRows: 8, mayQueue: 0.4, longClimb: 4 };
