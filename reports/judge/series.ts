// Histories as series of points: from reports, or from a table with a row for each commit.

import { isVoiding } from "../../engine/base/doubt.ts";
import { type Identity, keyOf, type Report, settingsOf } from "../../engine/formats/report.ts";
import type { TrendSeries } from "../../engine/formats/trend.ts";
import { isHostShift } from "./host_noise.ts";
import { namesOf } from "./judge.ts";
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

/** What one score of a run is of. `plan` has the settings that make it a segment of its own. */
type Measure = Identity & Pick<TrendSeries, "metric" | "unit" | "direction"> & { plan: string[] };

/** As much of a report as a history needs. `scores` has one for each of `results`. */
export type Scores = Omit<Report, "results"> & { results: Measure[]; scores: number[] };

/** Runs share their measures through `known`, so that a long history costs little more than its numbers. */
export function scoresOf(report: Report, known: Map<string, Measure>): Scores {
  const results: Measure[] = [];
  const scores: number[] = [];
  for (const result of report.results) {
    // A score that is profiled, or whose work was not all timed, says nothing about its commit.
    if (result.profiled !== null || result.warnings.some(isVoiding)) continue;
    const plan = settingsOf({ params: result.plan ?? {} }).filter((setting) => !setting.endsWith("=1"));
    for (const [metric, { unit, direction, direction_unknown, score }] of judgedMetrics(result)) {
      if (score === null) continue;
      const measure = { ...namesOf(result), metric, unit, direction: direction_unknown ? null : direction, plan };
      const key = JSON.stringify(measure);
      if (!known.has(key)) known.set(key, measure);
      results.push(known.get(key) ?? measure);
      scores.push(score);
    }
  }
  return { ...report, results, scores };
}

export function seriesOfRuns(runs: Scores[]): TrendSeries[] {
  const all = new Map<string, TrendSeries>();
  for (const [index, run] of withNamesAligned(runs).entries()) {
    if (isHostShift(run)) continue;
    const { commit, environment, scores } = run;
    const { cpu_model, runtime, reference_loop_ns } = environment;
    const cores = coresWithinQuota(environment);
    const machine = [cpu_model, cores && `${cores} cores`, runtime].filter(Boolean).join(", ");
    for (const [at, measure] of run.results.entries()) {
      const { benchmark, params, metric, unit, direction, plan } = measure;
      const setting = plan.length === 0 ? machine : [machine, ...plan].filter(Boolean).join(", ");
      const point = {
        index,
        commit,
        date: (run.committed_at ?? run.created_at)?.slice(0, 10),
        value: scores[at],
        setting,
        reference_loop_ns,
      };
      addPoint(all, keyOf(measure), { benchmark, params, metric, unit, direction }, point);
    }
  }
  return [...all.values()];
}

type Row = Record<string, unknown>;

/** A cell that had a unit, as "1201.5 ms" has. */
export interface Score {
  value: number;
  unit?: string;
}

export function scoreIn(cell: unknown): Score | undefined {
  if (typeof cell === "number") return { value: cell };
  return typeof Object(cell).value === "number" ? (cell as Score) : undefined;
}

/** A column with units is of scores, also under a name such as "runtime". */
function columnsOf(rows: Row[], role: RegExp): string[] {
  return Object.keys(rows[0] ?? {}).filter((name) => role.test(name) && !rows.some((row) => Object(row[name]).unit));
}

/** Those with no meaning of their own. */
export function freeColumns(rows: Row[]): string[] {
  const taken = Object.values(COLUMNS).flatMap((role) => columnsOf(rows, role));
  return Object.keys(rows[0] ?? {}).filter((name) => !taken.includes(name));
}

export function scoreColumns(rows: Row[]): string[] {
  return freeColumns(rows).filter((name) => {
    const cells = rows.flatMap((row) => row[name] ?? []);
    return cells.filter(scoreIn).length > cells.length / 2;
  });
}

/** Reads the text of the columns with this meaning. */
export function cellReader(rows: Row[], role: RegExp): (row: Row) => string {
  const names = columnsOf(rows, role);
  return (row) => names.flatMap((name) => row[name] ?? []).join(", ");
}

/** The rows are oldest first. `measured` names the columns of scores, and `parameters` those that tell series apart. */
export function seriesOfTable(
  rows: Row[],
  measured: string[],
  parameters: string[],
  better?: "higher" | "lower",
): TrendSeries[] {
  const nameOf = cellReader(rows, COLUMNS.benchmark);
  const unitOf = cellReader(rows, COLUMNS.unit);
  const commitOf = cellReader(rows, COLUMNS.commit);
  const dateOf = cellReader(rows, COLUMNS.date);
  const settingOf = cellReader(rows, COLUMNS.setting);
  const all = new Map<string, TrendSeries>();
  const previous = new Map<string, { index: number; unit: string | null }>();
  for (const row of rows) {
    const named = nameOf(row);
    const params = Object.fromEntries(parameters.map((name) => [name, String(row[name])]));
    const key = JSON.stringify([named, params]);
    const rowsUnit = unitOf(row) || (previous.get(key)?.unit ?? null);
    const index = (previous.get(key)?.index ?? -1) + 1;
    previous.set(key, { index, unit: rowsUnit });
    const date = dateOf(row).replace(/[T ]\d+:.*/, "") || undefined;
    const place = { index, commit: commitOf(row) || null, date, setting: settingOf(row), reference_loop_ns: null };
    for (const column of measured) {
      const { value, unit = rowsUnit } = scoreIn(row[column]) ?? {};
      if (value === undefined) continue;
      const direction = better ?? (unit === null ? null : directionOf(unit));
      const benchmark = named || column;
      const metric = named && measured.length > 1 ? column : "score";
      addPoint(all, benchmark + key, { benchmark, params, metric, unit, direction }, { ...place, value });
    }
  }
  return [...all.values()];
}
