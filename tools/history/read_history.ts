import { statSync } from "node:fs";
import { InputError } from "../../engine/base/errors.ts";
import { readText } from "../../engine/base/files.ts";
import type { Report } from "../../engine/formats/report.ts";
import type { TrendSeries } from "../../engine/formats/trend.ts";
import type { TableFormat } from "../../engine/tables/csv_rows.ts";
import { type PlainRow, readRows } from "../../engine/tables/row_file.ts";
import { Tally } from "../../engine/tables/tally.ts";
import { type DateOrder, timeParser } from "../../engine/tables/time_parser.ts";
import { looksLikeTime } from "../../engine/tables/time_text.ts";
import { isHostShift } from "../../reports/judge/host_noise.ts";
import {
  COLUMNS,
  cellReader,
  type Scores,
  scoreColumns,
  scoreIn,
  scoresOf,
  seriesOfRuns,
  seriesOfTable,
} from "../../reports/judge/series.ts";
import { isActionHistory, readActionHistory } from "../../reports/read/action_history.ts";
import { asReport, combined, readReport, resultsIn } from "../../reports/read/read_report.ts";
import { alongBranch } from "./commit_order.ts";
import { historyFiles } from "./history.ts";
import { parameterColumns, readUnits } from "./score_cells.ts";

const MAX_CELLS = 2_000_000;
const YEAR_2000_MS = Date.UTC(2000, 0);
const YEAR_MS = 365 * 86_400_000;

interface Options {
  /** How to read a table that could be read two ways. */
  decimal?: "." | ",";
  dateOrder?: DateOrder;
  headerRow?: number;
  better?: "higher" | "lower";
  branch?: string;
  progress(line: string): void;
}

async function rowsIn(path: string, { decimal, headerRow, progress }: Options): Promise<PlainRow[]> {
  const rows: PlainRow[] = [];
  const isText = (name: string): boolean =>
    [COLUMNS.commit, COLUMNS.branch, COLUMNS.benchmark, COLUMNS.setting].some((role) => role.test(name));
  const tally = new Tally();
  let delimiter = ",";
  const onTable = (table: TableFormat): unknown => (delimiter = table.delimiter);
  for await (const batch of readRows(path, { decimal, headerRow, isText, tally, onTable })) {
    if (rows.push(...batch) * Object.keys(rows[0]).length > MAX_CELLS) {
      throw new InputError(`Cannot read ${path}: it has more than ${MAX_CELLS} cells. Keep the recent commits.`);
    }
  }
  for (const { message } of tally.warnings()) progress(message);
  for (const name of readUnits(rows, path, { delimiter, decimal }))
    progress(`${path}: left out the column ${name}, whose unit is not known. Move the unit to its header.`);
  return rows;
}

/** A column named "time" holds either when a run was made or how long it took. Gives its name if it is the first. */
function timeAsDates(rows: PlainRow[], path: string, { dateOrder, progress }: Options): string | undefined {
  const name = Object.keys(rows[0] ?? {}).find((one) => /^time$/i.test(one));
  if (name === undefined || scoreColumns(rows).every((column) => column === name)) return undefined;
  const values = rows.flatMap((row) => row[name] ?? []);
  const isTime = (value: unknown): boolean => /^[\d.]+$/.test(String(value)) || looksLikeTime(String(value));
  const readable = values.filter(isTime);
  if (readable.length <= values.length / 2) return undefined;
  const timeOf = timeParser(readable, { label: `${path}, column ${name}`, dateOrder });
  const isRecent = (timeMs: number): boolean => timeMs > YEAR_2000_MS && timeMs < Date.now() + YEAR_MS;
  if (!readable.every((value) => isRecent(timeOf(value)))) return undefined;
  if (typeof values[0] === "number") progress(`${path}: ${name} was read as dates. If it is a score, rename it.`);
  return name;
}

function oldestFirst(rows: PlainRow[], column: string, path: string, { dateOrder }: Options): PlainRow[] {
  const timeOf = timeParser(
    rows.map((row) => row[column]),
    { label: `${path}, column ${column}`, dateOrder },
  );
  const timed = rows.map((row, at) => ({ row, timeMs: timeOf(row[column], `row ${at + 1}`) }));
  // In a file that runs newest first, so do the rows of one day.
  if (timed[0].timeMs > timed[timed.length - 1].timeMs) timed.reverse();
  return timed.sort((a, b) => a.timeMs - b.timeMs).map(({ row }) => row);
}

function checkScores(rows: PlainRow[], measured: string[], path: string): void {
  if (measured.length === 0) {
    throw new InputError(
      `Cannot read ${path}: it has no column of scores. Give it a header such as commit,value and a row for each commit.`,
    );
  }
  for (const [at, row] of rows.entries()) {
    const column = measured.find((name) => scoreIn(row[name] ?? 0) === undefined);
    if (column === undefined) continue;
    throw new InputError(
      `Cannot read ${path}, row ${at + 1}: ${column} is "${row[column]}", not a number. Mend it, or leave it empty.`,
    );
  }
}

async function readTable(path: string, options: Options): Promise<TrendSeries[]> {
  const rows = await rowsIn(path, options);
  const time = timeAsDates(rows, path, options);
  const numbers = scoreColumns(rows).filter((name) => name !== time);
  const parameters = parameterColumns(rows, numbers);
  const measured = numbers.filter((name) => !parameters.includes(name));
  checkScores(rows, measured, path);
  const dates = Object.keys(rows[0]).filter((name) => COLUMNS.date.test(name));
  const dated = dates.find((name) => /^commit/i.test(name)) ?? dates[0] ?? time;
  const commitOf = cellReader(rows, COLUMNS.commit);
  const branchOf = cellReader(rows, COLUMNS.branch);
  const ordered = dated === undefined ? rows : oldestFirst(rows, dated, path, options);
  const runs = ordered.map((row) => ({ row, commit: commitOf(row), branch: branchOf(row) }));
  const followed = alongBranch(runs, options.branch, path, options.progress).map(({ row }) => row);
  return seriesOfTable(followed, measured, parameters, options.better);
}

async function readFolder(
  path: string,
  slim: (report: Report) => Scores,
  { branch, progress }: Options,
): Promise<Scores[]> {
  const found: Scores[] = [];
  for (const file of await historyFiles(path)) found.push(slim(await readReport(file)));
  if (found.length === 0) {
    throw new InputError(
      `Cannot read ${path}: it holds no reports. Add one with weir save_result --history, or name a file.`,
    );
  }
  found.sort((a, b) => (a.created_at ?? "").localeCompare(b.created_at ?? ""));
  return alongBranch(found, branch, path, progress);
}

/** A folder, a table or a data.js is put in the order of its commits. Files of single runs keep the order given. */
export async function readHistory(paths: string[], options: Options): Promise<TrendSeries[]> {
  const measures = new Map();
  const slim = (report: Report): Scores => scoresOf(report, measures);
  const reports: Scores[][] = [];
  const wholeHistories: TrendSeries[][] = [];
  for (const path of paths) {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) reports.push(await readFolder(path, slim, options));
    else if (/\.([ct]sv|ndjson|jsonl)(\.gz)?$/i.test(path)) wholeHistories.push(await readTable(path, options));
    else {
      const text = await readText(path);
      if (!isActionHistory(text)) {
        reports.push([slim(asReport(combined([{ path, content: resultsIn(text, path, options.better) }]), path))]);
        continue;
      }
      for (const suite of readActionHistory(text, path, options.better)) {
        wholeHistories.push(seriesOfRuns(alongBranch(suite.map(slim), options.branch, path, options.progress)));
      }
    }
  }
  const runs = reports.flat();
  const marked = runs.filter(isHostShift).length;
  if (marked > 0) options.progress(`Left out, as marked as a shift of the host: ${marked} of ${runs.length} runs.`);
  const series = [...seriesOfRuns(runs), ...wholeHistories.flat()];
  if (series.length === 0)
    throw new InputError(
      `Cannot use ${paths.join(", ")}: every score is failed, profiled, doubted or left out. Measure again.`,
    );
  return series;
}
