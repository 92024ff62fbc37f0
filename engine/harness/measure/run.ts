// What measuring leaves behind, before any of it is summed up.

import type { Doubt } from "../../base/doubt.ts";
import type { KeptMemory } from "../../formats/report.ts";
import { sum } from "../../stats/estimate.ts";
import type { Side } from "../define/side.ts";
import type { CompilerWork } from "../fork/compiler_log.ts";
import type { Failure } from "../fork/failure.ts";
import type { IterationEnd, Slice } from "../fork/protocol.ts";

export interface Iteration extends IterationEnd {
  slices: Slice[];
  /** Whether the fork shared one core with the other sides. */
  pinned: boolean;
  /** What the fork's own child processes used. Null where it started some, and the system does not say. */
  childrenCpuMs: number | null;
  otherLoadCores: number | null;
  /** Null where no log was kept. */
  compiler: CompilerWork | null;
}

export interface ForkRun {
  /** The side's flags, and those of its round's luck. */
  nodeArgs: string[];
  /** Its collections were timed and its deoptimisations counted. */
  hasEvidence: boolean;
  /** It was warmed until it was steady or its time was up, and not for a count or a time that was set. */
  warmedUntilSteady: boolean;
  operationsPerInvocation: number;
  warmups: Iteration[];
  iterations: Iteration[];
  /** What the side's profiler returned from `finish`. */
  profile: unknown;
  loadedFiles: string[];
  /** Of the servers that it reached and did not start. */
  addresses: string[];
  /** Of a command: the text of the results that it wrote. */
  results?: string;
  /** What its audit found. Only a run's first fork has one. */
  warnings: Doubt[];
  unreadGetters: string[];
  keptMemory?: KeptMemory;
  /** The time that it took to find that. */
  weighingMs?: number;
  /** The end of what it printed. */
  output: string;
}

/** One side's forks. With several sides, the forks at one index ran together. */
export interface Run {
  side: Side;
  forks: ForkRun[];
  failure: Failure | null;
}

export function newRun(side: Side): Run {
  return { side, forks: [], failure: null };
}

export function slicesOf(iterations: Iteration[]): Slice[] {
  return iterations.flatMap(({ slices }) => slices);
}

export function total(slices: Slice[], read: (slice: Slice) => number): number {
  return sum(slices.map(read));
}

export function invocationsIn(slices: Slice[]): number {
  return total(slices, ({ invocations }) => invocations);
}

/** The time for which the main thread worked or chose to wait. A busy host does not add to it. */
export function ownMs(slices: Slice[]): number {
  return total(slices, ({ main, wallNs }) => (main === null ? wallNs : main.cpuNs + main.blockedNs)) / 1e6;
}

/** CPU time of all threads but the main one. */
export function helperCpuNs(slices: Slice[]): number {
  const helperNs = total(slices, ({ cpuNs, main }) => (main === null ? 0 : cpuNs - main.cpuNs));
  return Math.max(0, helperNs);
}

/**
 * The time that slices cost. On a shared core, wall time would charge a fork for its neighbours and for the other
 * side's background collection. There, the cost is the fork's own time on the core, in all its threads, and the time
 * for which it chose to wait.
 */
export function costNs(slices: Slice[], pinned: boolean): number {
  const timedNs = total(slices, (slice) => slice.timedNs);
  if (!pinned || slices.some(({ main, reported }) => main === null || reported)) return timedNs;
  const timedPart = (read: (slice: Slice) => number | undefined): number =>
    total(slices, (slice) => ((read(slice) ?? 0) * slice.timedNs) / slice.wallNs);
  const mainNs = timedPart(({ main }) => main?.cpuNs);
  const blockedNs = timedPart(({ main }) => main?.blockedNs);
  const helpersNs = timedPart(({ cpuNs }) => cpuNs) - mainNs;
  // The main thread may be waiting for its own helpers, which must not count twice.
  return mainNs + Math.max(blockedNs, helpersNs);
}

export function nsPerInvocation(slices: Slice[], pinned: boolean): number {
  // A reported duration can be zero, which has neither a rate nor a logarithm.
  return Math.max(1, costNs(slices, pinned)) / invocationsIn(slices);
}

export function samplesIn({ files }: Iteration): object[] {
  return files.map(({ content }) => content).filter((content) => Object(content).kind === "pipeline_sample");
}

export function isPipeline(iterations: Iteration[]): boolean {
  return iterations.some((iteration) => samplesIn(iteration).length > 0);
}

/** The slices in this many parts of about equal length, in order. */
export function partsOf(slices: Slice[], count: number): Slice[][] {
  const edge = (part: number): number => Math.round((part * slices.length) / count);
  return Array.from({ length: count }, (_, part) => slices.slice(edge(part), edge(part + 1)));
}
