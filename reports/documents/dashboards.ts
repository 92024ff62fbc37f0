// The two pages of a recording. They are drawn once, from thinned points, so a day's is as light as a minute's.
import type { Snapshot } from "../../engine/formats/recording.ts";
import { sumKnown } from "../../engine/stats/estimate.ts";
import { diagnose } from "../diagnose/diagnose.ts";
import type { Timeline } from "../diagnose/episodes.ts";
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
} from "../diagnose/intervals.ts";
import { type Block, type Document, type Series, section, table } from "../render/document.ts";
import { formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { findingBlocks } from "./diagnosis_document.ts";
import { partitionTable } from "./live_view.ts";
import { slowestTraces } from "./trace_chart.ts";

const MAX_LINES = 8;
const MAX_OPERATORS = 40;

type Lines = [name: string, read: (interval: Period) => Known | undefined][];

/** A line with no known point is left out, and a chart with no line is named as unknown. */
function chartOf({ intervals }: Timeline, title: string, unit: string, lines: Lines): Block[] {
  const series = lines.slice(0, MAX_LINES).map(([name, read]): Series => {
    const points = intervals.flatMap((interval, at) => {
      const point = { x: interval.after.time_ms, y: read(interval) ?? null };
      return at > 0 && intervals[at - 1].after !== interval.before
        ? [{ x: interval.before.time_ms, y: null }, point]
        : [point];
    });
    return { name, mark: "line", points };
  });
  const known = series.filter(({ points }) => points.some(({ y }) => y !== null));
  if (known.length === 0) return [{ type: "caption", text: title }];
  return [
    {
      type: "chart",
      title: known.length === 1 && lines.length > 1 ? `${title}: ${known[0].name}` : title,
      chart: { form: "xy", x: { label: "UTC", scale: "time" }, y: { label: unit }, series: known },
    },
  ];
}

function withUnknownLast(blocks: Block[]): Block[] {
  const unknown = blocks.flatMap((block) => (block.type === "caption" ? [block.text] : []));
  return [
    ...blocks.filter(({ type }) => type !== "caption"),
    ...(unknown.length > 0
      ? [{ type: "caption", text: `Unknown, since the job does not expose them: ${unknown.join("; ")}.` } as const]
      : []),
  ];
}

const perSecond = (count: Known | undefined, { ms }: Period): Known => ratio(count ?? null, ms / 1000);
const percent = (share: Known | undefined): Known => ratio(share ?? null, 0.01);
const mebibytes = (bytes: Known | undefined): Known => ratio(bytes ?? null, 2 ** 20);

function graphOf({ intervals }: Timeline): Block {
  const latest = intervals[intervals.length - 1];
  const operators = latest.operators.slice(0, MAX_OPERATORS);
  const nodes = operators.map((operator) => {
    const { name, parallelism } = operator;
    const inChain = timedName(operator, latest) !== name;
    const timed = inChain ? chainOf(operator, latest)[0].name : name;
    const [load, blocked] = (["busy", "backpressured"] as const).map((field) =>
      meanKnown(intervals.map((interval) => operatorIn(interval, timed)?.[field] ?? null)),
    );
    return {
      id: name,
      label: name,
      load,
      detail: `×${parallelism}, ${inChain ? "its chain " : ""}busy ${formatShare(load)}, backpressured ${formatShare(blocked)}`,
    };
  });
  const edges = operators.flatMap(({ name, after }) => after.inputs.map((from) => ({ from, to: name })));
  return { type: "chart", title: "The job, by mean load", chart: { form: "graph", nodes, edges } };
}

/** Of many partitions, those that lag most are drawn. */
function groupCharts(timeline: Timeline): Block[] {
  const { operators } = timeline.intervals[timeline.intervals.length - 1];
  const worstFirst = operators.toSorted((a, b) => (b.after.lag_rows ?? 0) - (a.after.lag_rows ?? 0));
  const drawn = operators.length > MAX_LINES ? worstFirst : operators;
  const all = (field: "rowsIn" | "rowsOut") => (it: Period) =>
    perSecond(sumKnown(it.operators.map((one) => one[field])), it);
  return [
    ...chartOf(
      timeline,
      operators.length > MAX_LINES ? `Lag of the ${MAX_LINES} partitions that are furthest behind` : "Lag by partition",
      "messages",
      drawn.map(({ name }) => [name, (it) => operatorIn(it, name)?.after.lag_rows]),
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
      "MiB",
      after.processes.flatMap(
        ({ name }): Lines => [
          [`${name}, resident`, (it) => mebibytes(processOf(it, name)?.resident_bytes)],
          [`${name}, state and caches`, (it) => mebibytes(processOf(it, name)?.memory_used_bytes)],
          [`${name}, budget`, (it) => mebibytes(processOf(it, name)?.memory_total_bytes)],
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
  const operators = intervals[intervals.length - 1].operators.slice(0, MAX_OPERATORS);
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
    subtasks.slice(0, 32).map((_, at) => {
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
    ...chart("Pending compaction", "MiB", [["pending", (it) => mebibytes(it.after.storage.pending_compaction_bytes)]]),
  ]);
  return [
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
