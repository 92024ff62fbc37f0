// What a terminal shows of a running job.

import { formatCount } from "../../engine/base/count.ts";
import { sumKnown } from "../../engine/stats/estimate.ts";
import { durationMs } from "../diagnose/episodes.ts";
import {
  chainOf,
  coresUsed,
  isSource,
  lagMs,
  type OperatorLoad,
  type Period,
  ratio,
  total,
} from "../diagnose/intervals.ts";
import { type Flow, flowsOf, totalFlow } from "../diagnose/partitions.ts";
import { type Block, type Document, table } from "../render/document.ts";
import { formatDurationMs, formatMoment, formatNumber, formatShare } from "../render/numbers.ts";
import { programBlocks } from "./program_view.ts";

/** The weight of the latest interval in the time a row takes. */
const SMOOTHING = 0.3;
/** The lag's trend is taken over this many intervals. */
const TREND_INTERVALS = 5;
/** Enough for several of a consumer group's commits. */
export const RECENT_SNAPSHOTS = 30;

const signed = (amount: number): string => `${Math.round(amount) > 0 ? "+" : ""}${formatNumber(Math.round(amount))}`;

const outlookOf = (lag: number, perSecond: number): string =>
  perSecond < 0 ? `catches up in ${formatDurationMs((lag / -perSecond) * 1000)}` : "not catching up";

function lagText(source: OperatorLoad, recent: Period[]): string {
  const span = recent.slice(-TREND_INTERVALS);
  const [first] = span;
  const latest = recent[recent.length - 1];
  const field = source.after.lag_ms === null ? "lag_rows" : "lag_ms";
  const from = first.before.operators.find(({ name }) => name === source.name)?.[field] ?? null;
  const to = source.after[field];
  if (from === null || to === null) return `${source.name}: lag unknown`;
  const perSecond = ((to - from) * 1000) / durationMs(span);
  const trend = `${signed(perSecond)} ${field === "lag_ms" ? "ms" : "rows"}/s`;
  const lagRows = source.after.lag_rows;
  let outlook = outlookOf(to, perSecond);
  if (to === 0 || (lagMs(source, latest) ?? Number.POSITIVE_INFINITY) < 100) outlook = "caught up";
  return `${source.name}: lag ${formatDurationMs(lagMs(source, latest))} (${lagRows === null ? "– rows" : formatCount(lagRows, "row")}), ${trend}, ${outlook}`;
}

const busyMs = (operator: OperatorLoad, { ms }: Period): number | null =>
  operator.busy === null ? null : operator.busy * ms * operator.parallelism;

function microsPerRow(name: string, recent: Period[]): number | null {
  const readings = recent.flatMap((interval) => {
    const operator = interval.operators.find((one) => one.name === name);
    return (operator && ratio(busyMs(operator, interval), operator.rowsIn || operator.rowsOut)) ?? [];
  });
  return readings.length === 0
    ? null
    : 1000 * readings.reduce((smooth, reading) => smooth + SMOOTHING * (reading - smooth));
}

export function operatorTable(recent: Period[]): Block {
  const latest = recent[recent.length - 1];
  const allBusyMs = sumKnown(latest.operators.map((operator) => busyMs(operator, latest)));
  const isNode = latest.after.system === "node";
  const busyCells = ({ busy, cpu }: OperatorLoad) => (isNode ? [cpu, busy && Math.max(0, busy - (cpu ?? 0))] : [busy]);
  const isUntimed = (operator: OperatorLoad): boolean =>
    operator.busy === null && chainOf(operator, latest)[0] !== operator;
  const rows = latest.operators.map((operator) => [
    `${isUntimed(operator) ? "-> " : ""}${operator.name}${operator.parallelism > 1 ? ` ×${operator.parallelism}` : ""}`,
    formatNumber(operator.rowsIn),
    formatNumber(operator.rowsOut),
    formatNumber(microsPerRow(operator.name, recent), 3),
    formatShare(ratio(busyMs(operator, latest), allBusyMs)),
    formatNumber(sumKnown([total(operator.after, "held_rows"), total(operator.after, "queued_rows")])),
    ...[...busyCells(operator), operator.idle, operator.backpressured].map(formatShare),
  ]);
  const busyTitles = isNode ? [">CPU", ">WAITING"] : [">BUSY"];
  return table(
    ["OPERATOR", ">IN", ">OUT", ">w-us/T", ">%TIME", ">SIZE", ...busyTitles, ">IDLE", ">BACKPRESSURED"],
    rows,
  );
}

function flowCells({ name, lagRows, arriving, committed, lagAtCommitRows }: Flow): string[] {
  // A group that keeps up is still behind by what came since its last commit, and what it is working on.
  const keepsUp = lagRows <= 1 || (committed > 0 && lagAtCommitRows <= arriving && committed >= 0.95 * arriving);
  const rates = [arriving, committed].map((rate) => formatNumber(Math.round(rate)));
  const outlook = keepsUp ? "caught up" : outlookOf(lagRows, arriving - committed);
  return [name, ...rates, formatNumber(lagRows), signed(arriving - committed), outlook];
}

export function partitionTable(recent: Period[]): Block {
  const flows = flowsOf(recent);
  return table(
    ["PARTITION", ">IN/s", ">COMMITTED/s", ">LAG", ">TREND/s", "OUTLOOK"],
    [totalFlow(flows, "all"), ...flows].map(flowCells),
  );
}

/** `recent` has at least one interval. What the system does not expose is a dash. */
export function liveView(recent: Period[]): Document {
  const latest = recent[recent.length - 1];
  const { job, time_ms, processes, system, missing = [] } = latest.after;
  const title = `${job} at ${formatMoment(time_ms).slice(11)} UTC`;
  const warnings = missing.map((text): Block => ({ type: "note", level: "warning", text }));
  if (system === "kafka") return { title, blocks: [partitionTable(recent), ...warnings] };
  if (system === "program") return { title, blocks: programBlocks(recent.slice(-2)) };
  const cpu = processes.flatMap(({ name, threads }) => [
    `${name} ${formatShare(coresUsed(latest, name))}`,
    ...threads.map((thread) => `${thread.name} ${formatShare(coresUsed(latest, name, thread.name))}`),
  ]);
  const lags = latest.operators.filter(isSource).map((source) => lagText(source, recent));
  return {
    title,
    blocks: [
      { type: "text", text: lags.join("\n") || "lag unknown" },
      operatorTable(recent),
      { type: "text", text: `CPU: ${cpu.join(", ") || "unknown"}` },
      ...warnings,
    ],
  };
}
