// The two pages of a recording. They are drawn from thinned points, so a day's is as light as a minute's.
import type { Snapshot } from "../../../engine/formats/recording.ts";
import { sumKnown } from "../../../engine/stats/estimate.ts";
import { diagnose } from "../../diagnose/diagnose.ts";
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
  ratio,
  rise,
  riseOf,
  timedName,
  total,
} from "../../diagnose/intervals.ts";
import { type Block, type Document, section, table } from "../../render/document.ts";
import { formatDurationMs, formatNumber, formatShare } from "../../render/numbers.ts";
import { findingBlocks } from "../diagnosis_document.ts";
import { partitionTable } from "../live_view.ts";
import { chartOf, type Lines, withUnknownLast } from "./timeline_chart.ts";
import { slowestTraces } from "./trace_chart.ts";

const MAX_OPERATORS = 40;
const MAX_SUBTASKS = 32;

const perSecond = (count: Known | undefined, { ms }: Period): Known => ratio(count ?? null, ms / 1000);
const percent = (share: Known | undefined): Known => ratio(share ?? null, 0.01);

/** Says what a page leaves out of a large job. */
function leftOut(count: number, most: number, what: string): Block[] {
  const text = `Only the first ${most} of ${formatNumber(count)} ${what} are shown. A recording holds them all.`;
  return count > most ? [{ type: "note", level: "info", text }] : [];
}

/** An operator is as loaded as its busiest subtask: a mean would hide skew. */
function graphOf({ intervals }: Timeline): Block {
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

function overviewCharts(timeline: Timeline): Block[] {
  if (timeline.system === "kafka") return groupCharts(timeline);
  const { operators, after } = timeline.intervals[timeline.intervals.length - 1];
  const sources = operators.filter(isSource).map(({ name }) => name);
  const sinks = operators.filter((one) => one.after.kind === "sink").map(({ name }) => name);
  const processOf = ({ after }: Period, name: string) => after.processes.find((one) => one.name === name);
  const chart = chartOf.bind(null, timeline);
  return withUnknownLast([
    ...leftOut(operators.length, MAX_OPERATORS, "operators"),
    graphOf(timeline),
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

function operatorCharts(timeline: Timeline, { name, subtasks }: Period["operators"][number]): Block[] {
  const chart = chartOf.bind(null, timeline);
  const of =
    <T>(read: (operator: Period["operators"][number], interval: Period) => T) =>
    (interval: Period) => {
      const operator = operatorIn(interval, name);
      return operator && read(operator, interval);
    };
  const blocks = [
    ...chart(
      "Time",
      "%",
      (["busy", "cpu", "idle", "backpressured"] as const).map((field) => [field, of((one) => percent(one[field]))]),
    ),
    ...chart(
      "Rows by subtask",
      "rows/s",
      subtasks.map((_, at) => [
        `#${at + 1}`,
        of((one, it) => perSecond(one.subtasks[at]?.rowsIn || one.subtasks[at]?.rowsOut, it)),
      ]),
    ),
    ...chart(
      "Rows waiting",
      "rows",
      (["held", "queued"] as const).map((what) => [what, of((one) => total(one.after, `${what}_rows`))]),
    ),
    ...chart("Cache misses", "%", [
      ["misses", of((one) => percent(ratio(riseOf(one, "cache_misses"), riseOf(one, "cache_lookups"))))],
    ]),
  ];
  return section(
    name,
    blocks.filter(({ type }) => type === "chart"),
  );
}

function detailBlocks(timeline: Timeline, traces: Snapshot["traces"]): Block[] {
  const { intervals } = timeline;
  if (timeline.system === "kafka") return [partitionTable(intervals)];
  const all = intervals[intervals.length - 1].operators;
  const operators = all.slice(0, MAX_OPERATORS);
  const chart = chartOf.bind(null, timeline);
  const missRate =
    (cache: "block" | "meta") =>
    ({ before, after }: Period) =>
      percent(
        ratio(
          rise(before.storage[`${cache}_misses`], after.storage[`${cache}_misses`]),
          rise(before.storage[`${cache}_lookups`], after.storage[`${cache}_lookups`]),
        ),
      );
  const rows = operators.flatMap(({ name, subtasks }) =>
    subtasks.slice(0, MAX_SUBTASKS).map((_, at) => {
      const loads = intervals.map((interval) => ({ interval, load: operatorIn(interval, name)?.subtasks[at] }));
      const rates = (["rowsIn", "rowsOut"] as const).map((field) =>
        formatNumber(meanKnown(loads.map(({ interval, load }) => perSecond(load?.[field], interval)))),
      );
      return [
        `${name} #${at + 1}`,
        ...rates,
        ...(["busy", "idle", "backpressured"] as const).map((field) =>
          formatShare(meanKnown(loads.map(({ load }) => load?.[field] ?? null))),
        ),
      ];
    }),
  );
  const whole = withUnknownLast([
    ...chart(
      "Checkpoints by phase",
      "ms",
      (["travel", "alignment", "snapshot", "persistence"] as const).map((phase) => [
        phase,
        (it) => it.after.checkpoints[`${phase}_ms`],
      ]),
    ),
    ...chart("Storage cache misses", "%", [
      ["block", missRate("block")],
      ["meta", missRate("meta")],
    ]),
    ...chart("Pending compaction", "B", [["pending", (it) => it.after.storage.pending_compaction_bytes]]),
  ]);
  return [
    ...leftOut(all.length, MAX_OPERATORS, "operators"),
    ...operators.flatMap(({ name, subtasks }) => leftOut(subtasks.length, MAX_SUBTASKS, `subtasks of ${name}`)),
    table(["Subtask", ">In/s", ">Out/s", ">Busy", ">Idle", ">Backpressured"], rows),
    ...slowestTraces(traces),
    ...whole,
    ...operators.flatMap((operator) => operatorCharts(timeline, operator)),
  ];
}

/** `links` are the addresses of the two pages, as each is to name the other. */
export function dashboards(
  timeline: Timeline,
  traces: Snapshot["traces"],
  links: [overview: string, detail: string],
): Document[] {
  const diagnosis = diagnose(timeline);
  const opening: Block = {
    type: "text",
    text: `${formatDurationMs(timeline.observedMs)} observed, on ${timeline.system}.`,
  };
  const drawn = timeline.intervals.length > 0;
  return [
    {
      title: `${diagnosis.job}: overview`,
      blocks: [
        opening,
        { type: "link", text: "Detail", href: links[1] },
        ...findingBlocks(diagnosis),
        ...(drawn ? overviewCharts(timeline) : []),
      ],
    },
    {
      title: `${diagnosis.job}: detail`,
      blocks: [
        opening,
        { type: "link", text: "Overview", href: links[0] },
        ...(drawn ? detailBlocks(timeline, traces) : []),
      ],
    },
  ];
}
