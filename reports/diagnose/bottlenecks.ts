// Rules that find the one place where rows are held up. Those before it only suffer from it, and are not named.

import { groupBy } from "../../engine/base/group_by.ts";
import type { Finding } from "../../engine/formats/diagnosis.ts";
import { sumKnown } from "../../engine/stats/estimate.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { raiseParallelism } from "./advice.ts";
import { average, findingOf, last, perSecond, type Rule, type Timeline, type Trouble, troubles } from "./episodes.ts";
import { isSource, lagMs, type OperatorLoad, type Period, ratio, rise } from "./intervals.ts";

const SATURATED = 0.85;
const BACKPRESSURED = 0.2;
const LAG_MS = 250;

const most = (operator: OperatorLoad, field: "working" | "backpressured" | "busy" | "rowsIn"): number =>
  Math.max(0, ...operator.subtasks.map((subtask) => subtask[field] ?? 0));

/** Behind, and not catching up. A small steady lag is only the rows on their way. */
export function isLagging(source: OperatorLoad, interval: Period): boolean {
  const lag = lagMs(source, interval) ?? (source.after.lag_rows && source.rowsOut === 0 ? Number.POSITIVE_INFINITY : 0);
  const field = source.after.lag_ms === null ? "lag_rows" : "lag_ms";
  const before = source.before[field] ?? 0;
  const after = source.after[field] ?? 0;
  return isSource(source) && lag >= LAG_MS && (lag >= 20 * LAG_MS ? after >= before : after > before);
}

/** Where the system does not tell its graph, any other operator may be upstream. */
function upstreamOf(chain: OperatorLoad[], { operators }: Period): OperatorLoad[] {
  if (operators.every(({ after }) => after.inputs.length === 0)) return operators;
  const found = new Set(chain);
  for (const { after } of found) for (const other of operators) if (after.inputs.includes(other.name)) found.add(other);
  return [...found];
}

/** How busy the advice means to leave a subtask. */
const UTILISATION = 0.8;
/** The offered rate over the rate that is read, from which the source is surely behind. */
const CLEAR_SHORTFALL = 1.02;

interface Limit {
  rule: "hot_operator" | "slow_sink" | "skew";
  operator: OperatorLoad;
  /** Shares of its busiest subtask. */
  working: number;
  rowShare: number;
  backpressure: number;
  source: OperatorLoad | undefined;
  fused: boolean;
}

function limitOf(chain: OperatorLoad[], interval: Period, unpaced: boolean): Limit | undefined {
  const [head] = chain;
  const upstream = upstreamOf(chain, interval);
  const blocking = ratio(rise(head.before.blocking_ms, head.after.blocking_ms), interval.ms);
  const backpressure =
    blocking ??
    Math.max(0, ...upstream.filter((other) => !chain.includes(other)).map((other) => most(other, "backpressured")));
  const source = upstream.find((other) => isLagging(other, interval));
  const queueGrows =
    (rise(
      sumKnown(head.before.subtasks.map((one) => one.queued_rows)),
      sumKnown(head.after.subtasks.map((one) => one.queued_rows)),
    ) ?? 0) >
    (head.rowsIn ?? 0) / 10;
  // RisingWave tells only who waits for whom: the limit is waited for, and does not wait itself.
  const working =
    head.working === null ? (backpressure >= 0.5 ? 1 - (head.backpressured ?? 0) : 0) : most(head, "working");
  const operator = chain.reduce((busiest, other) => (most(other, "busy") > most(busiest, "busy") ? other : busiest));
  const rowShare = ratio(most(head, "rowsIn"), head.rowsIn) ?? 0;
  const seen = { working, rowShare, backpressure, source, fused: chain.length > 1 };
  if (head.subtasks.length > 1 && working >= 0.5 && rowShare >= Math.min(0.75, 2 / head.subtasks.length))
    return { ...seen, rule: "skew", operator: head };
  if (working < SATURATED || !(backpressure >= BACKPRESSURED || source || queueGrows || unpaced)) return undefined;
  return { ...seen, rule: operator.after.kind === "sink" ? "slow_sink" : "hot_operator", operator };
}

function limitsOf(timeline: Timeline, rule: Limit["rule"]): Trouble<Limit>[] {
  return troubles(timeline, (interval) => {
    const unpaced =
      timeline.system === "weir" && interval.operators.every(({ after }) => after.offered_rows_per_second === null);
    const limits = [...groupBy(interval.operators, ({ after }) => after.chain).values()].flatMap(
      (chain) => limitOf(chain, interval, unpaced) ?? [],
    );
    return limits.filter((limit) => limit.rule === rule).map((limit): [string, Limit] => [limit.operator.name, limit]);
  });
}

/** An unpaced job always has a slowest part, and no rate that it fails to meet. */
function pressureOf(trouble: Trouble<Limit>): Pick<Finding, "severity" | "evidence"> {
  const { source, operator } = last(trouble.seen);
  const backpressure = average(trouble, (seen) => seen.backpressure) ?? 0;
  const busy = average(trouble, (seen) => seen.operator.busy);
  const queued = sumKnown(operator.after.subtasks.map((one) => one.queued_rows));
  const effects = [
    backpressure >= BACKPRESSURED && `upstream is backpressured ${formatShare(backpressure)} of the time`,
    source &&
      `"${source.name}" lags by ${source.after.lag_ms === null ? `${formatNumber(source.after.lag_rows)} rows` : formatDurationMs(source.after.lag_ms)}`,
    queued && `${formatNumber(queued)} rows wait for it`,
  ].filter(Boolean);
  const own =
    busy === null
      ? "It does not wait for others"
      : `It is busy ${formatShare(busy)} of the time, at ${formatNumber(perSecond(trouble, (seen) => seen.operator.rowsIn ?? seen.operator.rowsOut))} rows/s`;
  return {
    severity: effects.length > 0 ? "alarm" : "note",
    evidence: `${own}, while ${effects.join(" and ") || "the job runs unpaced: it is the largest cost"}.`,
  };
}

export const hotOperator: Rule = (timeline) =>
  limitsOf(timeline, "hot_operator").map((trouble) => {
    const { operator, fused } = last(trouble.seen);
    const { operators } = last(trouble.intervals);
    const offered = sumKnown(operators.map(({ after }) => after.offered_rows_per_second));
    const emitted = trouble.intervals.reduce(
      (rows, interval) => rows + (sumKnown(interval.operators.filter(isSource).map(({ rowsOut }) => rowsOut)) ?? 0),
      0,
    );
    const shortfall =
      offered && emitted
        ? (offered * trouble.intervals.reduce((ms, interval) => ms + interval.ms, 0)) / 1000 / emitted
        : 1;
    const busy = average(trouble, (seen) => seen.operator.busy) ?? 1;
    // While a queue fills, the source still meets its rate, and how much is missing is not known.
    const needed =
      shortfall > CLEAR_SHORTFALL
        ? Math.ceil((operator.parallelism * shortfall * busy) / UTILISATION)
        : 2 * operator.parallelism;
    const alone = fused && needed <= operator.parallelism && operator.after.kind !== "source";
    const why = shortfall > CLEAR_SHORTFALL ? `, which the offered ${formatNumber(offered)} rows/s needs` : "";
    const parallelism = Math.max(needed, operator.parallelism + 1);
    const advice = alone
      ? `Set own_thread: true on "${operator.name}".`
      : `${raiseParallelism(timeline.system, operator.name, parallelism)}${why}.`;
    const rewrite = alone ? { own_thread: true } : { parallelism };
    return findingOf("hot_operator", trouble, { ...pressureOf(trouble), advice, rewrite });
  });

export const slowSink: Rule = (timeline) =>
  limitsOf(timeline, "slow_sink").map((trouble) => {
    const { name, parallelism } = last(trouble.seen).operator;
    const advice = `Look downstream, at the system that it writes to. If that takes parallel writes: ${raiseParallelism(timeline.system, name, 2 * parallelism)}.`;
    return findingOf("slow_sink", trouble, { ...pressureOf(trouble), advice });
  });

export const skew: Rule = (timeline) =>
  limitsOf(timeline, "skew").map((trouble) => {
    const { after, parallelism } = last(trouble.seen).operator;
    return findingOf("skew", trouble, {
      evidence: `One of its ${parallelism} subtasks gets ${formatShare(average(trouble, (seen) => seen.rowShare))} of the rows, and works ${formatShare(average(trouble, (seen) => seen.working))} of the time.`,
      advice: `Change its ${timeline.system === "flink" ? "keyBy" : "key"}${after.key ? ` (${after.key})` : ""} to one with more distinct values, or split the hot key. More threads will not help.`,
    });
  });

export const sourceBound: Rule = (timeline) =>
  troubles(timeline, (interval) => {
    const idle = interval.operators.every(
      (operator) => operator.idle !== null && most(operator, "working") < 0.5 && most(operator, "backpressured") < 0.1,
    );
    return interval.operators
      .filter((source) => idle && isLagging(source, interval))
      .map((source): [string, OperatorLoad] => [source.name, source]);
  }).map((trouble) =>
    findingOf("source_bound", trouble, {
      evidence: `It lags by ${formatDurationMs(lagMs(last(trouble.seen), last(trouble.intervals)))} and reads ${formatNumber(perSecond(trouble, (seen) => seen.rowsOut))} rows/s, while it is idle ${formatShare(average(trouble, (seen) => seen.idle))} of the time and no operator is busy.`,
      advice: `Look at the upstream system's CPU, disk and network. If it has partitions to spare: ${raiseParallelism(timeline.system, trouble.subject, 2 * last(trouble.seen).parallelism)}.`,
    }),
  );
