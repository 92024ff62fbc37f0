import { statSync } from "node:fs";
import { InputError } from "../../engine/base/errors.ts";
import type { Report } from "../../engine/formats/report.ts";
import type { TrendSeries } from "../../engine/formats/trend.ts";
import { type PlainRow, readRows } from "../../engine/tables/row_file.ts";
import { Tally } from "../../engine/tables/tally.ts";
import { timeParser } from "../../engine/tables/time_parser.ts";
import { isHostShift } from "../../reports/judge/host_shift.ts";
import { COLUMNS, seriesOfReports, seriesOfTable } from "../../reports/judge/series.ts";
import { readReport } from "../../reports/read/read_report.ts";
import type { Parsed } from "../cli/arguments.ts";
import type { tableFlags } from "../cli/file_flags.ts";
import { progress } from "../cli/tool.ts";
import { historyFiles } from "./history.ts";

const MAX_CELLS = 2_000_000;

type Options = Parsed<typeof tableFlags> & { better?: "higher" | "lower" };

async function readTable(path: string, options: Options): Promise<TrendSeries[]> {
  const rows: PlainRow[] = [];
  const isText = (name: string): boolean =>
    [COLUMNS.commit, COLUMNS.benchmark, COLUMNS.setting].some((role) => role.test(name));
  const tally = new Tally();
  for await (const batch of readRows(path, { ...options, isText, tally })) {
    if (rows.push(...batch) * Object.keys(rows[0]).length > MAX_CELLS) {
      throw new InputError(`Cannot read ${path}: it has more than ${MAX_CELLS} cells. Keep the recent commits.`);
    }
  }
  for (const { message } of tally.warnings()) progress(message);
  const dated = Object.keys(rows[0] ?? {}).find((name) => COLUMNS.time.test(name));
  if (dated === undefined) return seriesOfTable(rows, path, options.better);
  const timeOf = timeParser(
    rows.map((row) => row[dated]),
    { label: `${path}, column ${dated}`, dateOrder: options.dateOrder },
  );
  const timed = rows.map((row, at) => ({ row, timeMs: timeOf(row[dated], `row ${at + 1}`) }));
  // In a file that runs newest first, so do the rows of one day.
  if (timed[0].timeMs > timed[timed.length - 1].timeMs) timed.reverse();
  return seriesOfTable(
    timed.sort((a, b) => a.timeMs - b.timeMs).map(({ row }) => row),
    path,
    options.better,
  );
}

/** Folders are read in the order in which their runs were made, and files in the order given. */
export async function readHistory(paths: string[], options: Options): Promise<TrendSeries[]> {
  const reports: Report[] = [];
  const tables: TrendSeries[] = [];
  for (const path of paths) {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      const found: Report[] = [];
      for (const file of await historyFiles(path)) found.push(await readReport(file));
      if (found.length === 0)
        throw new InputError(`Cannot read ${path}: it holds no reports. Add one with weir save_result --history.`);
      reports.push(...found.sort((a, b) => (a.created_at ?? "").localeCompare(b.created_at ?? "")));
    } else if (/\.([ct]sv|ndjson|jsonl)(\.gz)?$/i.test(path)) tables.push(...(await readTable(path, options)));
    else reports.push(await readReport(path));
  }
  const marked = reports.filter(isHostShift).length;
  if (marked > 0) progress(`Left out, as marked as a shift of the host: ${marked} of ${reports.length} runs.`);
  const series = [...seriesOfReports(reports), ...tables];
  if (series.length === 0)
    throw new InputError(`Cannot use ${paths.join(", ")}: every score is failed, profiled or left out. Measure again.`);
  return series;
}
