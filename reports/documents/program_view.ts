// A program's loop, routes and remote ends, as tables and as charts.
import type { Program } from "../../engine/formats/program.ts";
import { last, type Timeline } from "../diagnose/episodes.ts";
import { coresUsed, meanKnown, type Period, ratio } from "../diagnose/intervals.ts";
import { roundTripsOf } from "../diagnose/program/round_trips.ts";
import { clockMsOf, loopLoadOf, programIn, programOver } from "../diagnose/program/spans.ts";
import { type Block, table } from "../render/document.ts";
import { formatBytes, formatDurationMs, formatNumber, formatShare } from "../render/numbers.ts";
import { chartOf } from "./dashboards/timeline_chart.ts";

const MOST_ROWS = 20;

export function programBlocks(intervals: Period[]): Block[] {
  const program = programOver(intervals);
  const { after } = last(intervals);
  const rate = (count: number): string => formatNumber((1000 * count) / clockMsOf(program), 3);
  const cores = formatNumber(meanKnown(intervals.map((interval) => coresUsed(interval, "program"))), 2);
  const memory = intervals.reduce((most, one) => Math.max(most, one.after.processes[0].resident_bytes ?? 0), 0) || null;
  const loop = program.loops.length > 0 ? ` Event loop: ${formatShare(loopLoadOf(program))} busy.` : "";
  const answered = after.program?.remotes.filter(({ round_trips }) => round_trips > 0).map(({ name }) => name);
  const remotes = program.remotes
    .filter(({ name }) => answered?.includes(name))
    .sort((a, b) => b.busy_ms - a.busy_ms)
    .map(({ name, connections, busy_ms, round_trips }) => [
      name,
      formatNumber(connections),
      formatNumber(busy_ms / clockMsOf(program), 2),
      rate(round_trips),
      formatDurationMs(ratio(busy_ms, round_trips)),
    ]);
  const trips = roundTripsOf(after.program ?? program);
  const routes = program.routes
    .sort((a, b) => b.started - a.started)
    .map(({ name, started, finished }) => {
      const own = trips.filter(({ route }) => route === name);
      return [
        name,
        rate(started),
        rate(finished),
        own.map((one) => `${formatNumber(one.count, 2)} to ${one.remote}`).join(", "),
      ];
    });
  const tables = [
    table(["Remote end", ">Connections", ">In flight", ">Round trips/s", ">Each"], remotes.slice(0, MOST_ROWS)),
    table(["Route", ">In/s", ">Done/s", "Round trips for a request"], routes.slice(0, MOST_ROWS)),
  ];
  return [
    { type: "text", text: `CPU: ${cores} cores. Memory: ${formatBytes(memory)}.${loop}` },
    ...tables.filter(({ rows }) => rows.length > 0),
  ];
}

export function programCharts(timeline: Timeline): Block[] {
  const { after } = last(timeline.intervals);
  function each<Table extends "routes" | "remotes">(
    title: string,
    unit: string,
    name: Table,
    read: (row: Program[Table][number], clockMs: number) => number | null,
  ): Block[] {
    const of = (own: string) => (interval: Period) => {
      const row = programIn(interval)[name].find((one) => one.name === own);
      return row && read(row, clockMsOf(programIn(interval)));
    };
    return chartOf(
      timeline,
      title,
      unit,
      (after.program?.[name] ?? []).map((row) => [row.name, of(row.name)]),
    );
  }
  return [
    ...each("Requests done", "requests/s", "routes", ({ finished }, ms) => (1000 * finished) / ms),
    ...each("Round trips in flight", "", "remotes", ({ busy_ms }, ms) => busy_ms / ms),
    ...each("Round trip", "ms", "remotes", ({ busy_ms, round_trips }) => ratio(busy_ms, round_trips)),
    ...chartOf(timeline, "Event loop", "%", [
      ["busy", (it) => (programIn(it).loops[0] ? 100 * loopLoadOf(programIn(it)) : null)],
    ]),
    ...chartOf(timeline, "CPU", "cores", [["program", (it) => coresUsed(it, "program")]]),
    ...chartOf(timeline, "Memory", "B", [["resident", (it) => it.after.processes[0].resident_bytes]]),
  ].filter(({ type }) => type === "chart");
}
