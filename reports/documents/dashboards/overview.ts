import { sumKnown } from "../../../engine/stats/estimate.ts";
import type { Timeline } from "../../diagnose/episodes.ts";
import {
  chainOf,
  coresUsed,
  isSource,
  type Known,
  lagMs,
  meanKnown,
  operatorIn,
  type Period,
  timedName,
} from "../../diagnose/intervals.ts";
import type { Block } from "../../render/document.ts";
import { formatShare } from "../../render/numbers.ts";
import { programBlocks, programCharts } from "../program_view.ts";
import { chartOf, type Lines, leftOut, MAX_OPERATORS, perSecond, withUnknownLast } from "./timeline_chart.ts";

/** An operator is as loaded as its busiest subtask: a mean would hide skew. */
function graphOf(intervals: Period[]): Block {
  const latest = intervals[intervals.length - 1];
  const operators = latest.operators.slice(0, MAX_OPERATORS);
  const nodes = operators.map((operator) => {
    const { name, parallelism } = operator;
    const inChain = timedName(operator, latest) !== name;
    const timed = inChain ? chainOf(operator, latest)[0] : operator;
    const loads = intervals.map((interval) => operatorIn(interval, timed.name));
    const meanOf = (at: number, field: "busy" | "backpressured"): Known =>
      meanKnown(loads.map((load) => load?.subtasks[at]?.[field] ?? null));
    const busy = timed.subtasks.map((_, at) => meanOf(at, "busy"));
    const busiest = busy.reduce<number>((most, share, at) => ((share ?? -1) > (busy[most] ?? -1) ? at : most), 0);
    const which = parallelism > 1 ? `×${parallelism}, busiest #${busiest + 1}: ` : "";
    const shares = `busy ${formatShare(busy[busiest])}, backpressured ${formatShare(meanOf(busiest, "backpressured"))}`;
    return {
      id: name,
      label: name,
      load: busy[busiest] ?? null,
      detail: `${which}${inChain ? "its chain " : ""}${shares}`,
    };
  });
  const edges = operators.flatMap(({ name, after }) => after.inputs.map((from) => ({ from, to: name })));
  return {
    type: "chart",
    title: "The job, by each operator's busiest subtask",
    chart: { form: "graph", nodes, edges },
  };
}

function groupCharts(timeline: Timeline): Block[] {
  const { operators } = timeline.intervals[timeline.intervals.length - 1];
  const all = (field: "rowsIn" | "rowsOut") => (it: Period) =>
    perSecond(sumKnown(it.operators.map((one) => one[field])), it);
  return [
    ...chartOf(
      timeline,
      "Lag by partition",
      "messages",
      operators.map(({ name }) => [name, (it) => operatorIn(it, name)?.after.lag_rows]),
    ),
    ...chartOf(timeline, "Throughput", "messages/s", [
      ["arriving", all("rowsIn")],
      ["committed", all("rowsOut")],
    ]),
  ];
}

/** The diagram is of the intervals in `focus`, which `ofFocus` names. */
export function overviewCharts(timeline: Timeline, focus: Period[], ofFocus: Block): Block[] {
  if (timeline.system === "program") return [ofFocus, ...programBlocks(focus), ...programCharts(timeline)];
  if (timeline.system === "kafka") return groupCharts(timeline);
  const { operators, after } = timeline.intervals[timeline.intervals.length - 1];
  const sources = operators.filter(isSource).map(({ name }) => name);
  const sinks = operators.filter((one) => one.after.kind === "sink").map(({ name }) => name);
  const processOf = ({ after }: Period, name: string) => after.processes.find((one) => one.name === name);
  const chart = chartOf.bind(null, timeline);
  return withUnknownLast([
    ...leftOut(operators.length, MAX_OPERATORS, "operators"),
    ofFocus,
    graphOf(focus),
    ...chart(
      "Throughput",
      "rows/s",
      [...sources, ...sinks].map((name) => [
        name,
        (it) => perSecond(operatorIn(it, name)?.[sources.includes(name) ? "rowsOut" : "rowsIn"], it),
      ]),
    ),
    ...chart(
      "Source lag",
      "ms",
      sources.map((name) => [
        name,
        (it) => it.operators.filter((one) => one.name === name).map((one) => lagMs(one, it))[0],
      ]),
    ),
    ...chart("Latency", "ms", [
      ["p50", (it) => it.after.latency_p50_ms],
      ["p99", (it) => it.after.latency_p99_ms],
    ]),
    ...chart("Barrier latency", "ms", [["latency", (it) => it.after.checkpoints.barrier_latency_ms]]),
    ...chart("Barriers in flight", "barriers", [["in flight", (it) => it.after.checkpoints.barriers_in_flight]]),
    ...chart(
      "CPU",
      "cores",
      after.processes.map(({ name }) => [name, (it) => coresUsed(it, name)]),
    ),
    ...chart(
      "Memory",
      "B",
      after.processes.flatMap(
        ({ name }): Lines => [
          [`${name}, resident`, (it) => processOf(it, name)?.resident_bytes],
          [`${name}, state and caches`, (it) => processOf(it, name)?.memory_used_bytes],
          [`${name}, budget`, (it) => processOf(it, name)?.memory_total_bytes],
        ],
      ),
    ),
  ]);
}
