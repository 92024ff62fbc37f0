// Rules for a consumer group. Its lag leaps at each commit and creeps up between them, so only the lows are compared.

import { min } from "simple-statistics";
import { formatCount } from "../../engine/base/count.ts";
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { durationMs, findingOf, last, type Rule, stretchesOf, type Timeline } from "./episodes.ts";
import { type OperatorLoad, operatorIn, type Period } from "./intervals.ts";
import { isSkewed } from "./sizing.ts";

/** The last offset may be a transaction's marker, which some consumers never commit. */
const MARKER_ROWS = 1;
/** A partition has stalled when it has missed this many of the group's commits. */
const MISSED_COMMITS = 3;
/** How long it must have stood: beside others that commit, and where none does. */
const STALL_MS = { beside: 5000, alone: 30_000 };
const LEAST_ROWS_FOR_SKEW = 100;

/** One partition in one interval. */
type Step = { interval: Period; partition: OperatorLoad };

const lagIn = ({ partition }: Step): number => partition.after.lag_rows ?? 0;
const commits = ({ partition }: Step): boolean => Boolean(partition.rowsOut);
const isOwed = ({ partition }: Step): boolean => (partition.before.lag_rows ?? 0) > MARKER_ROWS;
const msOf = (steps: Step[]): number => durationMs(steps.map(({ interval }) => interval));
const rateOf = (steps: Step[], field: "rowsIn" | "rowsOut"): number =>
  (1000 * sum(steps.map(({ partition }) => partition[field] ?? 0))) / msOf(steps);

function stepsOf(intervals: Period[]): Step[][] {
  return last(intervals).operators.map(({ name }, at) =>
    intervals.flatMap((interval) => {
      const partition = interval.operators[at]?.name === name ? interval.operators[at] : operatorIn(interval, name);
      return partition ? [{ interval, partition }] : [];
    }),
  );
}

/** From its first commit to its last, where it made two. Otherwise all of it. */
function wholeCycles(steps: Step[]): Step[] {
  const first = steps.findIndex(commits);
  const final = steps.findLastIndex(commits);
  return first < final ? steps.slice(first + 1, final + 1) : steps;
}

export interface Flow {
  name: string;
  lagRows: number;
  lagAtCommitRows: number;
  /** Rows a second. */
  arriving: number;
  committed: number;
}

export function flowsOf(intervals: Period[]): Flow[] {
  return stepsOf(intervals).map((steps) => ({
    name: last(steps).partition.name,
    lagRows: lagIn(last(steps)),
    lagAtCommitRows: lagIn(steps.findLast(commits) ?? last(steps)),
    arriving: rateOf(wholeCycles(steps), "rowsIn"),
    committed: rateOf(wholeCycles(steps), "rowsOut"),
  }));
}

export function totalFlow(flows: Flow[], name: string): Flow {
  const all = (field: Exclude<keyof Flow, "name">): number => sum(flows.map((flow) => flow[field]));
  return {
    name,
    lagRows: all("lagRows"),
    lagAtCommitRows: all("lagAtCommitRows"),
    arriving: all("arriving"),
    committed: all("committed"),
  };
}

/** The longest run in which it had messages to read and committed none. */
function longestStand(steps: Step[]): Step[] {
  let longest = { from: 0, to: 0 };
  let from = 0;
  for (const [at, step] of steps.entries()) {
    if (commits(step) || !isOwed(step)) from = at + 1;
    else if (at + 1 - from > longest.to - longest.from) longest = { from, to: at + 1 };
  }
  return steps.slice(longest.from, longest.to);
}

function stalls(intervals: Period[]): Step[][] {
  const all = stepsOf(intervals);
  const commitCounts = all.map((steps) => steps.filter(commits).length);
  const cycleMs = durationMs(intervals) / Math.max(...commitCounts);
  const limitMs = Number.isFinite(cycleMs) ? Math.max(STALL_MS.beside, MISSED_COMMITS * cycleMs) : STALL_MS.alone;
  return all.map(longestStand).filter((stand) => {
    const othersGoOn = stand.some(({ interval }) => interval.operators.some(({ rowsOut }) => rowsOut));
    return msOf(stand) >= (othersGoOn ? limitMs : Math.max(limitMs, STALL_MS.alone));
  });
}

export const stalledPartition: Rule<"kafka"> = ({ intervals }) => {
  const stands = stalls(intervals);
  const { operators, after } = last(intervals);
  const isWholeGroup = stands.length > 1 && stands.length === operators.length;
  return (isWholeGroup ? stands.slice(0, 1) : stands).map((stand) => {
    const waiting = isWholeGroup ? sum(stands.map((one) => lagIn(last(one)))) : lagIn(last(stand));
    const subject = isWholeGroup ? after.job : last(stand).partition.name;
    return findingOf(
      "stalled_partition",
      { subject, intervals: stand.map(({ interval }) => interval) },
      {
        evidence: `Nothing was committed ${isWholeGroup ? "in any partition " : ""}for ${formatDurationMs(msOf(stand))}, while ${formatNumber(waiting)} messages waited.`,
        advice: isWholeGroup
          ? "Check that the group's consumers run. If they commit less often than this, as Flink does at its checkpoints, watch for longer."
          : "Look at the consumer that has this partition: it may hang, or keep failing on one message. More consumers will not help.",
      },
    );
  });
};

/** The lowest lag in each third. Undefined where a third ends before its first commit, and so has no true low. */
function lowsOf(steps: Step[]): number[] | undefined {
  const size = Math.floor(steps.length / 3);
  const thirds = [steps.slice(0, size), steps.slice(size, -size), steps.slice(-size)];
  const hasLow = (third: Step[]): boolean => third.some((step) => commits(step) || (third.length > 0 && !isOwed(step)));
  return size > 0 && thirds.every(hasLow) ? thirds.map((third) => min(third.map(lagIn))) : undefined;
}

/** The partitions whose lows climb by more than a snapshot's lateness could make of them. */
function fallingBehind(span: Period[]): string[] {
  const climbs = (steps: Step[]): boolean => {
    const [first, middle, final] = lowsOf(steps) ?? [0, 0, 0];
    const rowsInAnInterval = (rateOf(steps, "rowsIn") * msOf(steps)) / 1000 / steps.length;
    return first < middle && middle < final && final - first > Math.max(2 * rowsInAnInterval, 10);
  };
  return stepsOf(span)
    .filter(climbs)
    .map((steps) => last(steps).partition.name);
}

function firstClimb(timeline: Timeline): { span: Period[]; behind: string[] } | undefined {
  for (const span of stretchesOf(timeline)) {
    const behind = fallingBehind(span);
    if (behind.length > 0) return { span, behind };
  }
  return undefined;
}

export const growingLag: Rule<"kafka"> = (timeline, { utilisation, needRowsPerSecond }) => {
  const { span, behind = [] } = firstClimb(timeline) ?? {};
  if (span === undefined) return [];
  const flows = flowsOf(span);
  const group = totalFlow(flows, last(span).after.job);
  const { lagRows, arriving, committed } = totalFlow(
    flows.filter(({ name }) => behind.includes(name)),
    "",
  );
  const wanted = (arriving * (needRowsPerSecond ?? group.arriving)) / group.arriving / utilisation;
  const catchUpMs = wanted > arriving ? Math.round((1000 * lagRows) / (wanted - arriving)) : undefined;
  const where = behind.length === 1 ? behind[0] : `${behind.length} of ${flows.length} partitions`;
  const catchUp = catchUpMs === undefined ? "" : `, and would then catch up in ${formatDurationMs(catchUpMs)}`;
  return [
    findingOf(
      "growing_lag",
      { subject: group.name, intervals: span },
      {
        evidence: `In ${where}, ${formatNumber(Math.round(arriving))} messages a second arrive and ${formatNumber(Math.round(committed))} are committed. The lag there grew to ${formatNumber(lagRows)}.`,
        advice: `Its consumers need ${formatNumber(wanted / committed, 2)} times their present speed${catchUp}. Make them faster, or add some: the topic has work for ${formatCount(flows.length, "consumer")} at most.`,
        catch_up_ms: catchUpMs,
      },
    ),
  ];
};

/** An alarm only if the partition falls behind for it. */
export const partitionSkew: Rule<"kafka"> = (timeline) => {
  const { span = timeline.intervals, behind = [] } = firstClimb(timeline) ?? {};
  const rates = stepsOf(span).map((steps) => ({ name: last(steps).partition.name, rate: rateOf(steps, "rowsIn") }));
  const all = sum(rates.map(({ rate }) => rate));
  if ((all * durationMs(span)) / 1000 < LEAST_ROWS_FOR_SKEW) return [];
  return rates
    .filter(({ rate }) => isSkewed(rate / all, rates.length))
    .map(({ name, rate }) =>
      findingOf(
        "skew",
        { subject: name, intervals: span },
        {
          severity: behind.includes(name) ? "alarm" : "note",
          evidence: `It is one of ${rates.length}, and gets ${formatShare(rate / all)} of the messages.`,
          advice:
            "Give the messages a key with more distinct values, or split the hot key. More consumers will not help it.",
        },
      ),
    );
};

/** The partitions of which too few commits were seen to tell a long cycle from trouble. */
export function unjudgedPartitions({ intervals, system }: Timeline): Doubt[] {
  if (system !== "kafka" || intervals.length === 0) return [];
  const stalled = stalls(intervals).map((stand) => last(stand).partition.name);
  const unjudged = stepsOf(intervals).filter(
    (steps) => steps.some(isOwed) && lowsOf(steps) === undefined && !stalled.includes(last(steps).partition.name),
  );
  return unjudged.length === 0 && intervals.length >= 6
    ? []
    : [
        doubt(
          "not_enough_data",
          " to judge the lag",
          "Watch for at least 6 snapshots and three of the group's commits",
        ),
      ];
}
