// Where the spread of an unsteady result lies, from what its forks recorded beside their scores.

import { sampleCorrelation } from "simple-statistics";
import { type Doubt, doubt } from "../../../engine/base/doubt.ts";
import type { ForkEvidence, Result } from "../../../engine/formats/report.ts";
import { coefficientOfVariation, mean, sum, variance } from "../../../engine/stats/estimate.ts";
import { formatShare } from "../../render/numbers.ts";

const HIGH_CV = 0.1;

/** A doubt of one row, as a summary shows it. */
export interface RowDoubt extends Doubt {
  /** The same about several rows. Those that have the same are said together. */
  ofSeveral: string;
  /** The command to run on the benchmark that this selects. */
  next?(selector: string): string;
}

interface Suspect {
  /** A value for each iteration of a fork. */
  read(fork: ForkEvidence): (number | null)[];
  /** Whether it varied enough to matter, by its standard deviation and the scores'. */
  matters(deviation: number, cv: number): boolean;
  where: string;
  next(selector: string): string;
}

const perWall = (fork: ForkEvidence, values: (number | null)[]) =>
  values.map((ms, at) => (ms === null ? null : ms / fork.wall_ms[at]));
const busyHost = { where: "in a busy host, whose load a live comparison cancels", next: () => "weir compare main" };

const SUSPECTS: Suspect[] = [
  {
    read: (fork) => perWall(fork, fork.gc_ms),
    matters: (deviation, cv) => deviation > cv / 4,
    where: "in collections",
    next: (it) => `weir profile gc --benchmark ${it}`,
  },
  {
    read: (fork) => fork.deoptimisations,
    matters: (deviation) => deviation > 0,
    where: "in deoptimisations",
    next: (it) => `weir profile_benchmarks capture trace --benchmark ${it}`,
  },
  { read: (fork) => perWall(fork, fork.run_queue_ms), matters: (deviation, cv) => deviation > cv / 4, ...busyHost },
  { read: (fork) => fork.other_load_cores, matters: (deviation) => deviation > 0.2, ...busyHost },
];

/** The share of the variance of `costs` that moves along with `values`, or 0 where they pull apart. */
function explainedBy(values: (number | null)[], costs: number[]): number {
  if (values.length !== costs.length || values.includes(null)) return 0;
  return Math.max(0, sampleCorrelation(values as number[], costs) || 0) ** 2;
}

function likeliestCause({ forks, direction, evidence }: Result, cv: number) {
  const costs = forks.map((fork) => fork.map((score) => Math.log(score) * (direction === "higher" ? -1 : 1)));
  const within = costs.map((fork) => fork.map((cost) => cost - mean(fork)));
  const withinShare =
    sum(within.flat().map((cost) => cost ** 2)) / (variance(costs.flat()) * (costs.flat().length - 1));
  const order = within.flatMap((fork) => fork.map((_, at) => at));
  const trend = forks[0].length < 3 ? 0 : sampleCorrelation(order, within.flat());
  const recorded = SUSPECTS.map(({ read, matters, where, next }) => {
    const values = evidence?.flatMap(read) ?? [];
    // What was recorded is a cause, and is preferred to a pattern that it would also make.
    const share = matters(Math.sqrt(variance(values.map(Number))), cv) ? explainedBy(values, costs.flat()) : 0;
    return { share, rank: share * 1.3, where, next };
  });
  const patterns = [
    { share: 1 - withinShare, where: "between forks", next: (it: string) => `weir bench ${it} -f 10` },
    {
      share: withinShare * trend ** 2,
      where: `in a trend within forks, which get ${trend > 0 ? "slower" : "faster"}`,
      next: (it: string) => (trend > 0 ? `weir profile gc --benchmark ${it}` : `weir bench ${it} -wi 10`),
    },
  ];
  const [best] = [...recorded, ...patterns.map((one) => ({ ...one, rank: one.share }))].sort((a, b) => b.rank - a.rank);
  return best.share >= 0.5 ? best : undefined;
}

export function instabilityOf(result: Result): RowDoubt[] {
  const cv = coefficientOfVariation(result.forks);
  if (cv === null || cv < HIGH_CV || result.evidence === null || result.forks.flat().length < 4) return [];
  const cause = likeliestCause(result, cv);
  const unknown = "Nothing that was recorded accounts for half of it; a shared core's speed can vary unseen.";
  const where = (share: string): string => (cause ? `${share} of the spread lies ${cause.where}.` : unknown);
  return [
    {
      ...doubt("unstable", `CV ${formatShare(cv)}`, where(formatShare(cause?.share ?? null))),
      ofSeveral: doubt("unstable", `a CV of ${formatShare(HIGH_CV)} or more`, where("Most")).message,
      next: cause?.next ?? ((it) => `weir bench ${it} -r 2s`),
    },
  ];
}
