// Histories as series of points: from reports, or from a table with a row for each commit.

import { InputError } from "../../engine/base/errors.ts";
import type { Report } from "../../engine/formats/report.ts";
import type { TrendSeries } from "../../engine/formats/trend.ts";
import { isHostShift } from "./host_shift.ts";
import { judgedMetrics, keyOf } from "./metrics.ts";
import { directionOf, inUnit } from "./units.ts";

/** A table's columns with a meaning of their own. Every other column of numbers is a benchmark. */
export const COLUMNS = {
  commit: /^(git[ _-]?)?(commit|sha|hash|rev|revision)([ _-]?(id|sha|hash))?$/i,
  time: /^(date|timestamp|datetime|created[ _]?at)$/i,
  position: /^(index|#|run|build|column_1)$/i,
  benchmark: /^(benchmark|name|test)$/i,
  unit: /^units?$/i,
  setting: /^(machine|host|runner|cpu[ _]?model|node([ _]?version)?|runtime)$/i,
};

export function seriesOfReports(reports: Report[]): TrendSeries[] {
  const all = new Map<string, TrendSeries>();
  for (const [index, report] of reports.entries()) {
    const { cpu_model, cores, runtime, reference_loop_ns } = report.environment;
    const setting = [cpu_model, cores && `${cores} cores`, runtime].filter(Boolean).join(", ");
    for (const result of isHostShift(report) ? [] : report.results.filter(({ profiled }) => profiled === null)) {
      for (const [metric, measured] of judgedMetrics(result)) {
        const key = keyOf(result) + metric;
        const { unit, direction } = measured;
        const series = all.get(key) ?? {
          benchmark: result.benchmark,
          params: result.params,
          metric,
          unit,
          direction,
          points: [],
        };
        const value = inUnit(measured, series.unit ?? unit)?.score ?? null;
        if (value === null) continue;
        series.points.push({ index, commit: report.commit, value, setting, reference_loop_ns });
        all.set(key, series);
      }
    }
  }
  return [...all.values()];
}

/** The rows are oldest first. */
export function seriesOfTable(
  rows: Record<string, unknown>[],
  path: string,
  better?: "higher" | "lower",
): TrendSeries[] {
  const names = Object.keys(rows[0] ?? {});
  const cell = (row: Record<string, unknown>, role: RegExp): string =>
    names.flatMap((name) => (role.test(name) ? (row[name] ?? []) : [])).join(", ");
  const isNumeric = (name: string): boolean =>
    rows.filter((row) => typeof row[name] === "number").length >
    rows.filter((row) => typeof row[name] === "string").length;
  const measured = names.filter((name) => !Object.values(COLUMNS).some((role) => role.test(name)) && isNumeric(name));
  if (measured.length === 0) {
    throw new InputError(
      `Cannot read ${path}: it has no column of scores. Give it a header such as commit,value and a row for each commit.`,
    );
  }
  const all = new Map<string, TrendSeries>();
  const counts = new Map<string, number>();
  for (const [at, row] of rows.entries()) {
    const named = cell(row, COLUMNS.benchmark);
    const unit = cell(row, COLUMNS.unit) || null;
    const index = counts.get(named) ?? 0;
    counts.set(named, index + 1);
    for (const column of measured) {
      const value = row[column] ?? null;
      if (value === null) continue;
      if (typeof value !== "number") {
        throw new InputError(
          `Cannot read ${path}, row ${at + 1}: ${column} is "${value}", not a number. Mend it, or leave it empty.`,
        );
      }
      const benchmark = named || column;
      const metric = named && measured.length > 1 ? column : "score";
      const direction = better ?? (unit === null ? null : directionOf(unit));
      const series = all.get(`${benchmark}\n${metric}`) ?? {
        benchmark,
        params: {},
        metric,
        unit,
        direction,
        points: [],
      };
      series.points.push({
        index,
        commit: cell(row, COLUMNS.commit) || null,
        value,
        setting: cell(row, COLUMNS.setting),
        reference_loop_ns: null,
      });
      all.set(`${benchmark}\n${metric}`, series);
    }
  }
  return [...all.values()];
}
