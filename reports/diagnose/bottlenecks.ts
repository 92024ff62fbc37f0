// Rules that find the one place where rows are held up. Those before it only suffer from it, and are not named.

import { formatCount } from "../../engine/base/count.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Finding } from "../../engine/formats/diagnosis.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { setParallelism } from "./advice.ts";
import { demandsOf } from "./demand.ts";
import {
  average,
  climbsDuring,
  findingOf,
  last,
  perSecond,
  type Rule,
  type Timeline,
  type Trouble,
  troubles,
} from "./episodes.ts";
import {
  chainOf,
  isFarBehind,
  isLagging,
  type Known,
  lagMs,
  lagOf,
  type OperatorLoad,
  operatorIn,
  type Period,
  ratio,
  rise,
  timedName,
  total,
} from "./intervals.ts";
import { type Change, isSkewed, loadText, remedyFor, type Sizing, sizingOf, subtasksFor } from "./sizing.ts";

const SATURATED = 0.85;
const BACKPRESSURED = 0.2;

const most = (operator: OperatorLoad, field: "working" | "backpressured" | "busy" | "rowsIn"): number =>
  Math.max(0, ...operator.subtasks.map((subtask) => subtask[field] ?? 0));

/** Where the system does not tell its graph, any other operator may be upstream. */
function upstreamOf(chain: OperatorLoad[], { operators }: Period): OperatorLoad[] {
  if (operators.every(({ after }) => after.inputs.length === 0)) return operators;
  const found = new Set(chain);
  for (const { after } of found) for (const other of operators) if (after.inputs.includes(other.name)) found.add(other);
  return [...found];
}

interface Limit {
  rule: "hot_operator" | "slow_sink" | "skew";
  operator: OperatorLoad;
  /** Shares of its busiest subtask. */
  working: number;
  rowShare: number;
  backpressure: number;
  source: OperatorLoad | undefined;
  /** It is its own source, which does not say how many rows wait for it. */
  unrelieved: boolean;
}

function limitOf(chain: OperatorLoad[], interval: Period, unpaced: boolean): Limit | undefined {
  const [head] = chain;
  const upstream = upstreamOf(chain, interval);
  const blocking = ratio(rise(head.before.blocking_ms, head.after.blocking_ms), interval.ms);
  const backpressure =
    blocking ??
    Math.max(0, ...upstream.filter((other) => !chain.includes(other)).map((other) => most(other, "backpressured")));
  const source = upstream.find((other) => isLagging(other, interval));
  const newlyQueuedRows = rise(total(head.before, "queued_rows"), total(head.after, "queued_rows")) ?? 0;
  const queueGrows = newlyQueuedRows > (head.rowsIn ?? 0) / 10;
  // RisingWave tells only who waits for whom: the limit is waited for, and does not wait itself.
  const working =
    head.working === null ? (backpressure >= 0.5 ? 1 - (head.backpressured ?? 0) : 0) : most(head, "working");
  const operator = chain.reduce((busiest, other) => (most(other, "busy") > most(busiest, "busy") ? other : busiest));
  const rowShare = ratio(most(head, "rowsIn"), head.rowsIn) ?? 0;
  const unrelieved = !unpaced && head.after.kind === "source" && lagOf(head.after) === null;
  const seen = { working, rowShare, backpressure, source, unrelieved };
  if (working >= 0.5 && isSkewed(rowShare, head.subtasks.length)) return { ...seen, rule: "skew", operator: head };
  if (working < SATURATED || !(backpressure >= BACKPRESSURED || source || queueGrows || unpaced || unrelieved))
    return undefined;
  return { ...seen, rule: operator.after.kind === "sink" ? "slow_sink" : "hot_operator", operator };
}

function limitsOf(timeline: Timeline, rule: Limit["rule"]): Trouble<Limit>[] {
  return troubles(timeline, (interval) => {
    const unpaced =
      timeline.system === "weir" && interval.operators.every(({ after }) => after.offered_rows_per_second === null);
    const limits = [...groupBy(interval.operators, ({ after }) => after.chain).values()].flatMap(
      (chain) => limitOf(chain, interval, unpaced) ?? [],
    );
    return limits
      .filter((limit) => limit.rule === rule)
      .map((limit): [string, Limit] => [timedName(limit.operator, interval), limit]);
  });
}

/** An unpaced job always has a slowest part, and no rate that it fails to meet. */
function pressureOf(trouble: Trouble<Limit>): Pick<Finding, "severity" | "evidence"> {
  const { source, operator, unrelieved } = last(trouble.seen);
  const backpressure = average(trouble, (seen) => seen.backpressure) ?? 0;
  const busy = average(trouble, (seen) => seen.operator.busy);
  const queued = total(operator.after, "queued_rows");
  const effects = [
    backpressure >= BACKPRESSURED && `upstream is backpressured ${formatShare(backpressure)} of the time`,
    source &&
      `"${source.name}" lags by ${source.after.lag_ms === null ? `${formatNumber(source.after.lag_rows)} rows` : formatDurationMs(source.after.lag_ms)}`,
    queued && `${formatNumber(queued)} rows wait for it`,
    unrelieved && "its source hardly ever has to wait for rows",
  ].filter(Boolean);
  const own =
    busy === null
      ? "It does not wait for others"
      : `It is busy ${formatShare(busy)} of the time, at ${formatNumber(perSecond(trouble, ({ operator }) => (operator.after.kind === "source" ? operator.rowsOut : operator.rowsIn)))} rows/s`;
  return {
    severity: effects.length > 0 ? "alarm" : "note",
    evidence: `${own}, while ${effects.join(" and ") || "the job runs unpaced: it is the largest cost"}.`,
  };
}

/** For an operator that is not the limit yet, and that the load would bring to it. */
function foreseen({ demand, obstacle }: Change, sizing: Sizing, intervals: Period[]): Finding {
  const { name, operator, wantedRate, rateWhileBusy, load } = demand;
  const busy = (load ?? 0) * (obstacle === "skew" ? demand.busiestShare : 1 / operator.parallelism);
  const evidence = `At ${loadText(sizing.demands, sizing.goal)} it would get ${formatNumber(Math.round(wantedRate))} rows/s. It has ${formatCount(operator.parallelism, "subtask")}, and one is good for ${formatNumber(Math.round(rateWhileBusy ?? 0))} rows/s.`;
  const said = { severity: busy >= 1 ? "alarm" : "note", evidence, ...remedyFor(name, sizing) } as const;
  return findingOf(obstacle === "skew" ? "skew" : "hot_operator", { subject: name, intervals }, said);
}

/** The operators that hold the job up, and then those that would do so next. */
export const limits: Rule = (timeline, goal) => {
  const { system } = timeline;
  const found = (["slow_sink", "hot_operator"] as const).flatMap((rule) =>
    limitsOf(timeline, rule).map((trouble) => ({ rule, trouble, sizing: sizingOf(system, trouble.intervals, goal) })),
  );
  const seen = found.map(({ rule, trouble, sizing }) => {
    const remedy = remedyFor(trouble.subject, sizing);
    const downstream =
      "Look downstream, at the system that it writes to. More subtasks help only if that takes parallel writes. ";
    const advice = rule === "slow_sink" ? downstream + remedy.advice : remedy.advice;
    return findingOf(rule, trouble, { ...pressureOf(trouble), ...remedy, advice });
  });
  if (found.length === 0 && goal.needRowsPerSecond === undefined) return [];
  const intervals = found[0]?.trouble.intervals ?? timeline.intervals;
  const sizing = found[0]?.sizing ?? sizingOf(system, intervals, goal);
  const named = [...seen, ...limitsOf(timeline, "skew")].map(({ subject }) => subject);
  const next = sizing.changes.filter(({ demand }) => !named.includes(demand.name));
  return [...seen, ...next.map((change) => foreseen(change, sizing, intervals))];
};

/** Judged by its busiest interval, so that a peak is still met. */
export const parallelismSpare: Rule = ({ intervals, system }, goal) => {
  const latest = last(intervals);
  const { rate, operators } = demandsOf(intervals, goal);
  if (rate === null) return [];
  const heads = operators.filter(({ operator }) => chainOf(operator, latest)[0] === operator);
  return heads.flatMap(({ name, operator, seenRate, wantedRate }) => {
    const { parallelism } = operator;
    const shares = intervals.flatMap(
      (interval) => operatorIn(interval, operator.name)?.subtasks.map((one) => one.working) ?? [],
    );
    if (parallelism === 1 || seenRate === 0 || operator.working === null) return [];
    const peak = shares.reduce((high: number, share) => Math.max(high, share ?? 0), 0);
    const enough = subtasksFor(peak * parallelism * Math.max(1, wantedRate / seenRate), goal);
    if (2 * enough > parallelism) return [];
    const fused =
      system === "weir" && chainOf(operator, latest).length > 1 ? ", and on the operators that share its threads" : "";
    const said = {
      evidence: `None of its ${parallelism} subtasks worked more than ${formatShare(peak)} of the time.`,
      advice: `${setParallelism(system, name, enough)}${fused}, if the load will not be higher.`,
    };
    return [
      findingOf("parallelism_spare", { subject: name, intervals }, { ...said, severity: "note", parallelism: enough }),
    ];
  });
};

export const skew: Rule = (timeline) =>
  limitsOf(timeline, "skew").map((trouble) => {
    const { after, parallelism } = last(trouble.seen).operator;
    return findingOf("skew", trouble, {
      evidence: `One of its ${parallelism} subtasks gets ${formatShare(average(trouble, (seen) => seen.rowShare))} of the rows, and works ${formatShare(average(trouble, (seen) => seen.working))} of the time.`,
      advice: `Change its ${timeline.system === "flink" ? "keyBy" : "key"}${after.key ? ` (${after.key})` : ""} to one with more distinct values, or split the hot key. More threads will not help.`,
    });
  });

export const sourceBound: Rule = (timeline) => {
  const found = troubles(timeline, (interval) => {
    const idle = interval.operators.every(
      (operator) => operator.idle !== null && most(operator, "working") < 0.5 && most(operator, "backpressured") < 0.1,
    );
    return interval.operators
      .filter((source) => idle && isLagging(source, interval))
      .map((source): [string, OperatorLoad] => [source.name, source]);
  });
  const lagIn = (interval: Period, name: string): Known => {
    const source = operatorIn(interval, name);
    return source ? lagOf(source.after) : null;
  };
  const lasts = (trouble: Trouble<OperatorLoad>): boolean =>
    trouble.seen.every((source, at) => isFarBehind(source, trouble.intervals[at])) ||
    climbsDuring(timeline, trouble, (interval) => lagIn(interval, trouble.subject));
  return found.filter(lasts).map((trouble) => {
    const source = last(trouble.seen);
    const { parallelism, after } = source;
    const rate = perSecond(trouble, (seen) => seen.rowsOut);
    const behindMs = lagMs(source, last(trouble.intervals));
    const lag = behindMs === null ? `${formatNumber(after.lag_rows)} rows` : formatDurationMs(behindMs);
    const more =
      rate > 0 && parallelism < (after.max_parallelism ?? Number.POSITIVE_INFINITY)
        ? ` If it has partitions to spare, each subtask may add ${formatNumber(Math.round(rate / parallelism))} rows/s.`
        : "";
    return findingOf("source_bound", trouble, {
      evidence: `It lags by ${lag} and reads ${formatNumber(rate)} rows/s, while it is idle ${formatShare(average(trouble, (seen) => seen.idle))} of the time and no operator is busy.`,
      advice: `Look at the upstream system's CPU, disk and network.${more}`,
    });
  });
};
