// Rules for a Node pipeline, whose stages share one thread. A stage holds it up by computing or by waiting.

import { formatCount } from "../../engine/base/count.ts";
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { Finding } from "../../engine/formats/diagnosis.ts";
import { sum, sumKnown } from "../../engine/stats/estimate.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { type Demand, type Demands, demandsOf } from "./demand.ts";
import { climbsDuring, findingOf, type Goal, last, perSecond, type Rule, type Timeline, troubles } from "./episodes.ts";
import { type Known, LAG_MS, meanKnown, type OperatorLoad, operatorIn, type Period, total } from "./intervals.ts";
import { catchUpMsOf, catchUpText, coresText, loadText, type Remedy, subtasksFor } from "./sizing.ts";

/** On a thread this busy, every wait is drawn out by the others' work, and only work is judged. */
const THREAD_FULL = 0.75;
/** A stage that is busy for less cannot be what holds the rows up. */
const LEAST_BUSY = 0.2;
/** Below this share of the thread's work, no stage stands out. */
const LARGEST_COST = 0.35;
/** Fewer rows than this may only be a stage's calls in flight. */
const LEAST_HELD_ROWS = 50;
const LEAST_BATCH_ROWS = 16;

const heldBy = (interval: Period, name: string, side: "before" | "after" = "after"): Known => {
  const stage = operatorIn(interval, name);
  return stage ? total(stage[side], "held_rows") : null;
};

/** The rows that are due and not done: with the driver, in buffers, and inside stages. */
function backlogOf({ operators }: Period, side: "before" | "after"): number {
  const counts = operators.flatMap((one) => [
    one[side].lag_rows,
    total(one[side], "queued_rows"),
    total(one[side], "held_rows"),
  ]);
  return sumKnown(counts) ?? 0;
}

/** The rows that gather for a batch, or wait behind one, are no backlog. */
const isMuch = (rows: number, { operators }: Period): boolean =>
  rows - sum(operators.map(({ after }) => after.batch_rows ?? 0)) >=
  ((operators[0].after.offered_rows_per_second ?? 0) * LAG_MS) / 1000;

export const ignoresBackpressure: Rule<"node"> = (timeline) =>
  troubles(timeline, (interval) =>
    interval.operators.flatMap((stage): [string, OperatorLoad][] => {
      const [before, after] = (["before", "after"] as const).map((side) => heldBy(interval, stage.name, side) ?? 0);
      const batchRows = stage.after.batch_rows ?? 0;
      const isLong = after >= Math.max(LEAST_HELD_ROWS, batchRows + 1, ((stage.rowsIn ?? 0) * LAG_MS) / interval.ms);
      return after > before && isLong && stage.rowsIn ? [[stage.name, stage]] : [];
    }),
  )
    .filter((trouble) => climbsDuring(timeline, trouble, (interval) => heldBy(interval, trouble.subject)))
    .map((trouble) => {
      const [from, to] = [trouble.seen[0].before, last(trouble.seen).after].map((stage) => total(stage, "held_rows"));
      return findingOf("ignores_backpressure", trouble, {
        evidence: `The rows that it holds grew from ${formatNumber(from)} to ${formatNumber(to)}, while it went on taking ${formatNumber(Math.round(perSecond(trouble, (seen) => seen.rowsIn)))} rows/s. Its queue has no bound, so memory and latency grow until the process fails.`,
        advice:
          "Make it stop taking rows when it is full: call back only once there is room, wait when push() returns false, or limit its calls in flight. Then speed up whatever the rows were waiting for.",
      });
    });

/** One stage's shares of the time, and the rows that it has in hand. */
interface Share {
  demand: Demand;
  cpu: number;
  waiting: number;
  inFlight: number;
  /** The load over what it got. */
  growth: number;
}

function sharesOf(intervals: Period[], { operators }: Demands): Share[] {
  return operators.map((demand) => {
    const meanOf = (read: (stage: OperatorLoad) => Known): number =>
      meanKnown(
        intervals.flatMap((interval) => interval.operators.filter(({ name }) => name === demand.name).map(read)),
      ) ?? 0;
    const cpu = meanOf((stage) => stage.cpu);
    return {
      demand,
      cpu,
      waiting: Math.max(0, meanOf((stage) => stage.busy) - cpu),
      inFlight: Math.round(1 + meanOf((stage) => total(stage.after, "held_rows"))),
      growth: demand.seenRate > 0 ? demand.wantedRate / demand.seenRate : 1,
    };
  });
}

type Said = Remedy & Pick<Finding, "evidence">;

function computes({ demand, cpu, growth }: Share, all: Share[], demands: Demands, goal: Goal): Said {
  const { seenRate, wantedRate, operator } = demand;
  const { hottest } = operator.after;
  const evidence = `It computes ${formatShare(cpu)} of the time, ${formatDurationMs((1000 * cpu) / seenRate)} for each of ${formatNumber(Math.round(seenRate))} rows/s`;
  const where = hottest
    ? `It spends ${formatShare(hottest.share)} of that in ${hottest.function}, at ${hottest.file}:${hottest.line}. `
    : "";
  if (cpu < LARGEST_COST * sum(all.map((one) => one.cpu)))
    return { evidence, advice: `${where}No stage stands out, so hand rows on in batches, or run several processes.` };
  const room = goal.utilisation - sum(all.map((one) => one.cpu * one.growth)) + cpu * growth;
  const cheaper =
    room > 0 ? `Bring it down to ${formatDurationMs((1000 * room) / wantedRate)} a row` : "Make it cheaper";
  if (demands.shortOfCores)
    return { evidence, advice: `${where}${cheaper}. Worker threads will not do here: ${coresText(demands, goal)}.` };
  const parallelism = subtasksFor(cpu * growth, goal);
  return {
    evidence,
    advice: `${where}${cheaper}, or move it to ${formatCount(parallelism, "worker thread")}, for ${loadText(demands, goal)}. More calls in flight will not help.`,
    parallelism,
    catch_up_ms: catchUpMsOf(demands, (cpu * growth) / parallelism),
  };
}

/** By Little's law, the calls in flight are the rate times the time that one takes. */
function waits({ demand, cpu, waiting, inFlight, growth }: Share, demands: Demands, goal: Goal): Said {
  const { seenRate } = demand;
  const waited = `It waits on its own I/O ${formatShare(waiting)} of the time`;
  if (seenRate === 0)
    return {
      evidence: `${waited} and finishes no row`,
      advice: "Look for a promise that never settles, or a callback that is never called.",
    };
  const batchRows = demand.operator.after.batch_rows ?? 0;
  // The rows of a batch are not calls in flight, and how many calls it makes for them cannot be seen.
  if (batchRows >= Math.max(LEAST_BATCH_ROWS, inFlight)) {
    const factor = ((waiting + cpu) * growth) / goal.utilisation;
    return {
      evidence: `${waited}, ${formatDurationMs((1000 * waiting * batchRows) / seenRate)} for each batch of ${batchRows}, at ${formatNumber(Math.round(seenRate))} rows/s`,
      advice: `For ${loadText(demands, goal)}, keep ${formatNumber(factor, 2)} × as many calls in flight as now, or work on ${formatCount(Math.ceil(factor), "batch", "batches")} at a time.`,
    };
  }
  const calls = inFlight * (waiting + cpu);
  const evidence = `${waited}, with ${inFlight > 1 ? "about " : ""}${formatCount(inFlight, "row")} in flight for ${formatDurationMs((1000 * calls) / seenRate)} each, at ${formatNumber(Math.round(seenRate))} rows/s`;
  if (demands.shortOfCores)
    return { evidence, advice: `More calls in flight will not be enough: ${coresText(demands, goal)}.` };
  const parallelism = subtasksFor(calls * growth, goal);
  const catchUpMs = catchUpMsOf(demands, (calls * growth) / parallelism);
  return {
    evidence,
    advice: `Keep ${formatCount(parallelism, "call")} in flight for ${loadText(demands, goal)}, if what it calls can take them: Readable.from(rows).map(call, { concurrency: ${parallelism} }) does that.${catchUpText(catchUpMs)}`,
    parallelism,
    catch_up_ms: catchUpMs,
  };
}

/** The intervals in which rows piled up. */
function overloadOf(timeline: Timeline): Period[] {
  const [trouble] = troubles(timeline, (interval): [string, null][] => {
    const backlog = backlogOf(interval, "after");
    return backlog > backlogOf(interval, "before") && isMuch(backlog, interval) ? [["backlog", null]] : [];
  });
  return trouble && climbsDuring(timeline, trouble, (interval) => backlogOf(interval, "after"))
    ? trouble.intervals
    : [];
}

function driverBound({ demand, cpu }: Share, intervals: Period[], behind: string): Finding {
  return findingOf(
    "source_bound",
    { subject: demand.name, intervals },
    {
      evidence: `No stage is the limit: making the rows takes ${formatShare(cpu)} of the time${behind}.`,
      advice:
        "Weir cannot offer this rate on the pipeline's thread. Lower --rate, offer smaller rows, or use a quieter host.",
    },
  );
}

/** The stage that holds the pipeline up, and any other that could not carry the load even alone. */
export const stageLimits: Rule<"node"> = (timeline, goal) => {
  const overload = overloadOf(timeline);
  const overloaded = overload.length > 0;
  const intervals = overloaded ? overload : timeline.intervals;
  const demands = demandsOf(intervals, goal);
  const all = sharesOf(intervals, demands);
  const threadIsFull = sum(all.map(({ cpu }) => cpu)) >= THREAD_FULL;
  const busyOf = ({ cpu, waiting }: Share): number => (threadIsFull ? cpu : cpu + waiting);
  const [source, ...stages] = all;
  const [busiest, ...others] = stages.toSorted((a, b) => busyOf(b) - busyOf(a));
  const behind = overloaded
    ? `, while the backlog grew to ${formatNumber(backlogOf(last(intervals), "after"))} rows`
    : "";

  const explains = threadIsFull ? busiest.cpu >= source.cpu : busyOf(busiest) >= LEAST_BUSY;
  if (overloaded && !explains)
    return ignoresBackpressure(timeline, goal).length > 0 ? [] : [driverBound(source, intervals, behind)];
  const threadLoad = sum(all.map(({ cpu, growth }) => cpu * growth));
  const loadOf = (share: Share): number =>
    Math.max(
      busyOf(share) * share.growth,
      share === busiest && share.cpu >= share.waiting && explains ? threadLoad : 0,
    );
  if (!overloaded && loadOf(busiest) <= goal.utilisation) return [];

  const next = others.filter((share) => busyOf(share) >= LEAST_BUSY && loadOf(share) >= 1);
  return [busiest, ...next].map((share) => {
    const isComputing = threadIsFull || share.cpu >= share.waiting;
    const said = isComputing ? computes(share, all, demands, goal) : waits(share, demands, goal);
    const fails = overloaded || (goal.needRowsPerSecond !== undefined && loadOf(share) >= 1);
    const rest = fails ? "" : `. At ${loadText(demands, goal)}, it has little to spare`;
    const subject = { subject: share.demand.name, intervals };
    return findingOf("hot_operator", subject, {
      ...said,
      evidence: `${said.evidence}${behind}${rest}.`,
      severity: fails ? "alarm" : "note",
    });
  });
};

/** A stage that no row reaches is usually one that was joined the wrong way. */
export function unreachedStages({ snapshots }: Timeline): Doubt[] {
  const stages = snapshots.at(-1)?.operators.filter(({ kind }) => kind === "stage") ?? [];
  const bypassed = stages.filter(
    (stage, at) => !total(stage, "rows_in") && stages.slice(at).some((later) => total(later, "rows_in")),
  );
  return bypassed.map(({ name }) => doubt("unreached_stage", name));
}
