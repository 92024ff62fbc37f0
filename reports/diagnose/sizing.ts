// From what a load asks of each operator to the settings that meet it, and to the words for them.

import { formatCount } from "../../engine/base/count.ts";
import type { Finding } from "../../engine/formats/diagnosis.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { setParallelism } from "./advice.ts";
import { type Demand, type Demands, demandsOf } from "./demand.ts";
import type { Goal, JobSystem } from "./episodes.ts";
import type { Period } from "./intervals.ts";

export type Remedy = Pick<Finding, "advice" | "parallelism" | "catch_up_ms" | "rewrite">;

/** What one operator is to change, or why no parallelism would help it. */
export interface Change {
  demand: Demand;
  parallelism: number;
  ownThread: boolean;
  obstacle?: "limit" | "skew";
}

export interface Sizing {
  system: JobSystem;
  goal: Goal;
  demands: Demands;
  changes: Change[];
  catchUpMs: number | undefined;
}

export function isSkewed(busiestShare: number, subtasks: number): boolean {
  return subtasks > 1 && busiestShare >= Math.min(0.75, 2 / subtasks);
}

export function subtasksFor(load: number, { utilisation }: Goal): number {
  return Math.max(1, Math.ceil(load / utilisation));
}

export function loadText({ rate }: Demands, goal: Goal): string {
  return `${goal.needRowsPerSecond === undefined ? "the offered" : "the needed"} ${formatNumber(Math.round(rate ?? 0))} rows/s`;
}

/** `busiest` is how busy the busiest subtask would be under the load. What it has to spare works off the lag. */
export function catchUpMsOf({ lagRows, rate }: Demands, busiest: number): number | undefined {
  return lagRows && rate && busiest > 0 && busiest < 1
    ? Math.round((1000 * lagRows) / (rate / busiest - rate))
    : undefined;
}

export function catchUpText(catchUpMs: number | undefined): string {
  return catchUpMs === undefined ? "" : ` It would then catch up in ${formatDurationMs(catchUpMs)}.`;
}

export function coresText(demands: Demands, goal: Goal): string {
  const { needed = 0, had = 0 } = demands.shortOfCores ?? {};
  return `${loadText(demands, goal)} would take about ${formatNumber(needed, 2)} cores, and there are ${had}`;
}

function changeOf(demand: Demand, goal: Goal): Change {
  const { parallelism, after } = demand.operator;
  const load = demand.load ?? 0;
  const unchanged = { demand, parallelism, ownThread: false };
  if (isSkewed(demand.busiestShare, parallelism) && load * demand.busiestShare > goal.utilisation)
    return { ...unchanged, obstacle: "skew" };
  const needed = subtasksFor(load, goal);
  if (needed <= parallelism) return unchanged;
  if (needed > (after.max_parallelism ?? needed)) return { ...unchanged, obstacle: "limit" };
  return { ...unchanged, parallelism: needed };
}

/**
 * The engine puts neighbours of equal parallelism on the same threads. One that would overfill those gets its own.
 * Returns the load on each set of threads, over their number.
 */
function shareThreads(all: Change[], system: JobSystem, { utilisation }: Goal): number[] {
  const threadsOf = new Map<string, { load: number; count: number }>();
  for (const change of all) {
    const { name, after, parallelism: before } = change.demand.operator;
    const load = change.demand.load ?? 0;
    const feeder = all.find(({ demand }) => demand.operator.name === after.inputs[0]);
    const { after: fed, parallelism: fedBefore } = feeder?.demand.operator ?? {};
    const keptApart =
      (after.key !== null && change.parallelism > 1) || (fedBefore === before && fed?.chain !== after.chain);
    const fuses = system === "weir" && feeder?.parallelism === change.parallelism && !keptApart;
    const shared = fuses ? threadsOf.get(after.inputs[0]) : undefined;
    // Moving a light operator away would cost more than it saves.
    change.ownThread =
      shared !== undefined && shared.load + load > utilisation * shared.count && Math.min(load, shared.load) > 0.1;
    const threads = shared && !change.ownThread ? shared : { load: 0, count: change.parallelism };
    threads.load += load;
    threadsOf.set(name, threads);
  }
  return [...threadsOf.values()].map(({ load, count }) => load / count);
}

export function sizingOf(system: JobSystem, intervals: Period[], goal: Goal): Sizing {
  const demands = demandsOf(intervals, goal);
  if (demands.rate === null) return { system, goal, demands, changes: [], catchUpMs: undefined };
  const all = demands.operators.map((demand) => changeOf(demand, goal));
  const busiest = Math.max(...shareThreads(all, system, goal));
  const changes = all.filter(
    (one) => one.obstacle || one.ownThread || one.parallelism > one.demand.operator.parallelism,
  );
  const isMet = changes.every(({ obstacle }) => obstacle === undefined);
  return { system, goal, demands, changes, catchUpMs: isMet ? catchUpMsOf(demands, busiest) : undefined };
}

function limitAdvice({ operator, rateWhileBusy }: Demand): string {
  const most = operator.after.max_parallelism ?? 1;
  const remedy =
    operator.after.kind === "source"
      ? "Read fewer fields, or split its input among several sources"
      : "Give it less to do for each row, or a key by which its rows can be shared out";
  return `It can have only ${formatCount(most, "subtask")}, which is good for about ${formatNumber(rateWhileBusy && Math.round(rateWhileBusy * most))} rows/s. ${remedy}.`;
}

function unknownLoadRemedy(system: JobSystem, demand: Demand): Remedy {
  const { name, operator, rateWhileBusy } = demand;
  const { parallelism, after } = operator;
  if (parallelism >= (after.max_parallelism ?? Number.POSITIVE_INFINITY)) return { advice: limitAdvice(demand) };
  if (rateWhileBusy === null)
    return {
      advice: `Its rate while busy is not known, so neither is the parallelism that it needs. Raise it in steps: ${setParallelism(system, name, 2 * parallelism)}.`,
    };
  return {
    advice: `The offered rate is not known, so neither is the parallelism that it needs. Each subtask adds about ${formatNumber(Math.round(rateWhileBusy))} rows/s. Give --need RATE for the number to set.`,
    rewrite: { parallelism: parallelism + 1 },
  };
}

/** `name` is that of an operator, or of a chain that is timed whole. */
export function remedyFor(name: string, sizing: Sizing): Remedy {
  const { system, goal, demands, changes, catchUpMs } = sizing;
  const [demand] = demands.operators.filter((one) => one.name === name);
  if (demands.rate === null || demand.load === null) return unknownLoadRemedy(system, demand);
  const load = loadText(demands, goal);
  const change = changes.find((one) => one.demand === demand);
  if (change?.obstacle === "limit") return { advice: limitAdvice(demand) };
  if (change?.obstacle === "skew")
    return {
      advice: `More subtasks will not help: one of them gets ${formatShare(demand.busiestShare)} of its rows. Change its key to one with more distinct values, or split the hot key.`,
    };
  if (demands.shortOfCores)
    return {
      advice: `More subtasks will not help on these cores: ${coresText(demands, goal)}. Add cores, or give it less to do for each row.`,
    };
  if (change === undefined) {
    const others = changes.map((one) => `"${one.demand.name}"`).join(", ");
    const advice = `It has enough subtasks for ${load}${others && `, once the advice on ${others} is followed`}.`;
    return {
      advice: advice + catchUpText(catchUpMs),
      parallelism: demand.operator.parallelism,
      catch_up_ms: catchUpMs,
    };
  }
  const { parallelism, ownThread } = change;
  const raises = parallelism > demand.operator.parallelism;
  const setting = raises
    ? `${setParallelism(system, name, parallelism)}${ownThread ? ", with own_thread: true" : ""}`
    : `Set own_thread: true on "${name}"`;
  return {
    advice: `${setting}. At ${load}, it is then busy ${formatShare(demand.load / parallelism)} of the time.${catchUpText(catchUpMs)}`,
    parallelism,
    catch_up_ms: catchUpMs,
    rewrite: { ...(raises ? { parallelism } : {}), ...(ownThread ? { own_thread: true } : {}) },
  };
}
