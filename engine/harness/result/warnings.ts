// The doubts that a run's own figures raise.

import { type Doubt, doubt } from "../../base/doubt.ts";
import { type Result, unsettledIn } from "../../formats/report.ts";
import { forkMeans, mean, twoSidedP, variance } from "../../stats/estimate.ts";
import { MIN_FORKS } from "../../stats/thresholds.ts";
import { type Iteration, nsPerInvocation, type Run, slicesOf, total } from "../measure/run.ts";
import { usableCores } from "./environment.ts";
import { referenceNs } from "./reference.ts";

/** No empty body takes this long, so slower ones need no comparison with it. */
const EMPTY_AT_MOST_NS = 300;
const BUSY_CORES = 0.3;
const CROWDED_SHARE = 0.75;

const short = (value: number): number => Number(value.toPrecision(3));

export async function emptyBody({ forks }: Run, signal?: AbortSignal): Promise<Doubt | undefined> {
  const iterations = forks.flatMap((fork) => fork.iterations);
  if (iterations.some(({ slices }) => slices[0].reported)) return undefined;
  const bodyNs = Math.min(...iterations.map(({ slices, pinned }) => nsPerInvocation(slices, pinned)));
  const emptyNs = bodyNs < EMPTY_AT_MOST_NS ? await referenceNs(`empty.${iterations[0].loop}`, signal) : null;
  if (emptyNs === null || bodyNs > 1.5 * emptyNs) return undefined;
  return doubt("empty_body", `${short(bodyNs)} ns beside ${short(emptyNs)} ns`);
}

/** Whether the later iterations of the forks are faster than their earlier ones, beyond their noise. */
function stillWarming({ forks, direction }: Result): Doubt | undefined {
  const half = Math.floor(forks[0].length / 2);
  if (half === 0 || forks.flat().length < 5) return undefined;
  const speeds = forks.map((fork) => fork.map((score) => Math.log(score) * (direction === "higher" ? 1 : -1)));
  const gains = speeds.flatMap((fork) => fork.slice(0, half).map((early, at) => fork[fork.length - half + at] - early));
  const p = twoSidedP(mean(gains) / Math.sqrt(variance(gains) / gains.length), gains.length - 1);
  if (mean(gains) < 0.05 || p > (gains.length < 4 ? 0.15 : 0.05)) return undefined;
  const percent = Math.round(100 * Math.expm1(mean(gains)));
  return doubt("warming_up", `by ${percent}%`);
}

function twoGroups({ forks, unit }: Result): Doubt | undefined {
  const means = forkMeans(forks).toSorted((a, b) => a - b);
  if (means.length < 3) return undefined;
  const gaps = means.slice(1).map((value, at) => Math.log(value / means[at]));
  const gap = Math.max(...gaps);
  const groups = [means.slice(0, gaps.indexOf(gap) + 1), means.slice(gaps.indexOf(gap) + 1)];
  const widest = Math.max(...groups.map((group) => Math.log(group[group.length - 1] / group[0])));
  const withinForks = Math.sqrt(mean(forks.map((fork) => variance(fork.map(Math.log)) || 0)));
  if (gap < Math.max(0.1, 3 * widest, 3 * withinForks)) return undefined;
  return doubt("two_groups", `${groups.map((group) => short(mean(group))).join(" and ")} ${unit}`);
}

function busyHost(iterations: Iteration[]): Doubt | undefined {
  const load = mean(iterations.flatMap(({ otherLoadCores }) => otherLoadCores ?? []));
  if (!(load > Math.max(BUSY_CORES, usableCores() / 8))) return undefined;
  return doubt("busy_host", `it used ${load.toFixed(1)} cores`);
}

function tooManyThreads(iterations: Iteration[]): Doubt | undefined {
  const cores = usableCores();
  const workers = Math.max(...iterations.map((iteration) => iteration.workers));
  const slices = slicesOf(iterations);
  const mainIsBusy = total(slices, ({ main }) => main?.blockedNs ?? 0) < total(slices, ({ wallNs }) => wallNs) / 2;
  const threads = workers + (mainIsBusy ? 1 : 0);
  // Threads that are mostly parked, as a paced pipeline's are, do not compete.
  const coresUsed = total(slices, ({ cpuNs }) => cpuNs) / total(slices, ({ wallNs }) => wallNs);
  if (threads <= Math.ceil(cores) || coresUsed < CROWDED_SHARE * cores) return undefined;
  return doubt("too_many_threads", `${threads} on ${cores}`);
}

function tooFewSamples({ forks }: Result): Doubt | undefined {
  if (forks.length >= MIN_FORKS) return undefined;
  return doubt("too_few_samples", `${forks.length} of ${MIN_FORKS}`);
}

export async function warningsOf(run: Run, result: Result, signal?: AbortSignal): Promise<Doubt[]> {
  if (result.score === null) return [];
  const iterations = run.forks.flatMap((fork) => fork.iterations);
  const found = [
    await emptyBody(run, signal),
    unsettledIn([result]) ? undefined : stillWarming(result),
    run.side.command ? undefined : twoGroups(result),
    busyHost(iterations),
    tooManyThreads(iterations),
    tooFewSamples(result),
  ];
  const { samples = 0, complete_samples = 0 } = result.pipeline ?? {};
  if (complete_samples < samples) found.push(doubt("lost_rows", `${samples - complete_samples} of ${samples}`));
  return [...result.warnings, ...found.filter((one) => one !== undefined)];
}
