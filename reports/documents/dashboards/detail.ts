// Each operator and subtask of a job.
import type { Snapshot } from "../../../engine/formats/recording.ts";
import type { Timeline } from "../../diagnose/episodes.ts";
import {
  type Known,
  meanKnown,
  operatorIn,
  type Period,
  ratio,
  rise,
  riseOf,
  total,
} from "../../diagnose/intervals.ts";
import { type Block, section, table } from "../../render/document.ts";
import { formatNumber, formatShare } from "../../render/numbers.ts";
import { partitionTable } from "../live_view.ts";
import { programBlocks } from "../program_view.ts";
import { chartOf, leftOut, MAX_OPERATORS, perSecond, withUnknownLast } from "./timeline_chart.ts";
import { slowestTraces } from "./trace_chart.ts";

const MAX_SUBTASKS = 32;

const percent = (share: Known | undefined): Known => ratio(share ?? null, 0.01);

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

/** The table is of these `intervals`. */
export function detailBlocks(timeline: Timeline, intervals: Period[], traces: Snapshot["traces"]): Block[] {
  if (timeline.system === "program") return programBlocks(intervals);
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
