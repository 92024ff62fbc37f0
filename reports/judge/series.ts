// Histories as series of points: from reports, or from a table with a row for each commit.

import type { Report } from "../../engine/formats/report.ts";
import { keyOf } from "../../engine/formats/report.ts";
import type { TrendSeries } from "../../engine/formats/trend.ts";
import { isHostShift } from "./host_noise.ts";
import { coresWithinQuota } from "./machines.ts";
import { judgedMetrics } from "./metrics.ts";
import { withNamesAligned } from "./name_suffix.ts";
import { conversionFactor, directionOf, kindOf } from "./units.ts";

/** A table's columns with a meaning of their own. Every other column of numbers is a benchmark. */
export const COLUMNS = {
  commit: /^(git[ _-]?)?(commit|sha|hash|rev|revision)([ _-]?(id|sha|hash))?$/i,
  date: /^((commit|run)[ _-]?)?(date|timestamp|datetime)$|^(created|committed)[ _]?at$|^commit[ _-]?time$/i,
  branch: /^(git[ _-]?)?branch([ _-]?name)?$/i,
  position: /^(index|#|run|build|column_1)$/i,
  benchmark: /^(benchmark|name|test)$/i,
  unit: /^units?$/i,
  setting: /^(machine|host|runner|cpu[ _]?model|node([ _]?version)?|runtime)$/i,
};

type Point = TrendSeries["points"][number];

/** A series keeps the unit of its first point. A unit that measures something else starts another series. */
function addPoint(all: Map<string, TrendSeries>, name: string, own: Omit<TrendSeries, "points">, point: Point): void {
  const key = JSON.stringify([name, own.metric, kindOf(own.unit ?? "").kind]);
  const series = all.get(key) ?? { ...own, points: [] };
  series.points.push({ ...point, value: point.value * (conversionFactor(own.unit ?? "", series.unit ?? "") ?? 1) });
  all.set(key, series);
}

export function seriesOfReports(reports: Report[]): TrendSeries[] {
  const all = new Map<string, TrendSeries>();
  for (const [index, report] of withNamesAligned(reports).entries()) {
    const { commit, environment } = report;
    const { cpu_model, runtime, reference_loop_ns } = environment;
    const cores = coresWithinQuota(environment);
    const setting = [cpu_model, cores && `${cores} cores`, runtime].filter(Boolean).join(", ");
    for (const result of isHostShift(report) ? [] : report.results.filter(({ profiled }) => profiled === null)) {
      const { benchmark, params } = result;
      for (const [metric, { unit, direction, direction_unknown, score }] of judgedMetrics(result)) {
        if (score === null) continue;
        const series = { benchmark, params, metric, unit, direction: direction_unknown ? null : direction };
        addPoint(all, keyOf(result), series, { index, commit, value: score, setting, reference_loop_ns });
      }
    }
  }
  return [...all.values()];
}

type Row = Record<string, unknown>;

export function scoreColumns(rows: Row[]): string[] {
  const count = (name: string, type: string): number => rows.filter((row) => typeof row[name] === type).length;
  return Object.keys(rows[0] ?? {}).filter(
    (name) => !Object.values(COLUMNS).some((role) => role.test(name)) && count(name, "number") > count(name, "string"),
  );
}

/** Reads the text of the columns with this meaning. */
export function cellReader(rows: Row[], role: RegExp): (row: Row) => string {
  const names = Object.keys(rows[0] ?? {}).filter((name) => role.test(name));
  return (row) => names.flatMap((name) => row[name] ?? []).join(", ");
}

/** The rows are oldest first. `measured` names the columns of scores. */
export function seriesOfTable(rows: Row[], measured: string[], better?: "higher" | "lower"): TrendSeries[] {
  const nameOf = cellReader(rows, COLUMNS.benchmark);
  const unitOf = cellReader(rows, COLUMNS.unit);
  const commitOf = cellReader(rows, COLUMNS.commit);
  const settingOf = cellReader(rows, COLUMNS.setting);
  const all = new Map<string, TrendSeries>();
  const previous = new Map<string, { index: number; unit: string | null }>();
  for (const row of rows) {
    const named = nameOf(row);
    const unit = unitOf(row) || (previous.get(named)?.unit ?? null);
    const index = (previous.get(named)?.index ?? -1) + 1;
    previous.set(named, { index, unit });
    const direction = better ?? (unit === null ? null : directionOf(unit));
    const place = { index, commit: commitOf(row) || null, setting: settingOf(row), reference_loop_ns: null };
    for (const column of measured) {
      const value = row[column];
      if (typeof value !== "number") continue;
      const benchmark = named || column;
      const metric = named && measured.length > 1 ? column : "score";
      addPoint(all, benchmark, { benchmark, params: {}, metric, unit, direction }, { ...place, value });
    }
  }
  return [...all.values()];
}
