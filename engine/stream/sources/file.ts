// Rows from a CSV or NDJSON file.

import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bareField } from "../../job/expression.ts";
import type { JobNode } from "../../job/job.ts";
import { type Field, fieldNames } from "../../job/schema.ts";
import type { TableFormat } from "../../tables/csv_rows.ts";
import { longIntegerFields } from "../../tables/json_rows.ts";
import { type PlainRow, readRuns } from "../../tables/row_file.ts";
import { cellCode, cellPlaces, type LineLayout } from "../../tables/scan/line_layout.ts";
import type { Run } from "../../tables/scan/runs.ts";
import { Tally } from "../../tables/tally.ts";
import { type Head, type HeadFragment, ROWS_HEAD, SPAN_PRELUDE } from "../compile/fragment.ts";
import { rowImporter } from "../compile/row.ts";
import { type Batch, defineSource, type Source, type SourceContext } from "../operator.ts";
import { fileOptions, readingOf, rowConverter, type SurveyedFile, surveyFile } from "./file_fields.ts";
import { releaseScanners, scannedAhead, startScanners } from "./scan_ahead.ts";

const KEPT_CHARACTERS = 1000;
/** One thread has read a smaller file before others have started. */
const LARGE_FILE_BYTES = 4 * 2 ** 20;

/** What a checkpoint keeps, so that a restored job reads the file as before, even if it has grown. */
interface Learned {
  table: TableFormat | undefined;
  fields: Field[];
  longFields: string[];
  /** Its first values, by which the file is known again. */
  firstRow: string;
}

/** A field that was empty may have got a type since, and one whose stray cell was mended may have. */
function sameFields(before: Field[], now: Field[]): boolean {
  const fits = ({ name, type }: Field, at: number): boolean =>
    name === now[at].name && (type === now[at].type || type === "any" || now[at].type === "any");
  return before.length === now.length && before.every(fits);
}

function changed(path: string, how: string): Error {
  return new Error(`${path} has changed since the checkpoint: ${how}. Put it back, or run the job anew.`);
}

/** The file's layout, with cells only for what this job reads. */
function layoutFor({ layout }: SurveyedFile, node: JobNode): LineLayout | undefined {
  const time = node.source?.event_time;
  const timeField = time && bareField(time);
  return layout && { ...layout, timeField, wanted: [...fieldNames(node.outputs[0].schema), ...node.reads] };
}

function head(file: SurveyedFile, { node, before }: HeadFragment): Head {
  const layout = layoutFor(file, node);
  if (layout === undefined) return ROWS_HEAD;
  const { width, byColumn, timeColumn, time } = cellPlaces(layout);
  before("const { lines, firstLine } = batch;\nconst { numbers } = lines;");
  return {
    prelude: `${SPAN_PRELUDE}\nconst at = (firstLine + index) * ${width};`,
    codeOf: cellCode(layout),
    cellOf(name) {
      const column = layout.columns.findIndex((one) => one.name === name && one.type === "string");
      return column < 0 ? undefined : `at + ${byColumn[column]}`;
    },
    eventTimeMs: timeColumn < 0 ? undefined : `numbers[at + ${time}]`,
  };
}

async function open(file: SurveyedFile, { node, restored }: SourceContext): Promise<Source> {
  const { path, fields } = file;
  // Null in a checkpoint that was taken before the first row.
  const saved = restored?.state as Learned | null | undefined;
  if (saved && !sameFields(saved.fields, fields)) throw changed(path, "its fields or their types differ");
  const convert = rowConverter(file);
  // A restored source reads past the earlier rows, and so counts what was odd in them too.
  const tally = new Tally();
  const table = saved?.table ?? file.table;
  const layout = isDeepStrictEqual(table, file.table) ? layoutFor(file, node) : undefined;
  const scanners = await startScanners(layout ? (node.scanners ?? 0) : 0);
  const runs = readRuns(path, {
    ...readingOf(file.options, file.format),
    tally,
    table,
    chooseLayout: () => layout,
    scanAhead: layout && scanners.length > 0 ? (pieces) => scannedAhead(pieces, layout, scanners) : undefined,
  });
  let learned = saved ?? null;
  let opening: PlainRow[] = [];
  let run: Run = [];
  let runFromId = 0;

  function learnFrom(firstRecords: PlainRow[], isResuming: boolean): void {
    const firstRow = JSON.stringify(firstRecords[0]).slice(0, KEPT_CHARACTERS);
    if (saved && isResuming && saved.firstRow !== firstRow) throw changed(path, "its first row differs");
    opening = firstRecords;
    learned = { table, fields, longFields: saved?.longFields ?? longIntegerFields(opening), firstRow };
  }

  function batchOf(firstId: number, count: number): Batch {
    const from = firstId - runFromId;
    if (Array.isArray(run))
      return run
        .slice(from, from + count)
        .map((record, at) => convert(record, firstId + at, learned?.longFields ?? []));
    const span = {
      firstId,
      step: 1,
      length: Math.min(count, run.length - from),
      lines: run.lines,
      firstLine: run.first + from,
    };
    return span;
  }

  async function readOn(firstId: number, count: number): Promise<Batch | null> {
    while (firstId >= runFromId + run.length) {
      const next = await runs.next();
      runFromId += run.length;
      run = next.value ?? [];
      if (next.done && saved && firstId > runFromId)
        throw changed(path, `it has ${runFromId} rows, and ${firstId} had been read`);
      if (next.done) return null;
      if (runFromId === 0 && Array.isArray(run)) learnFrom(run, firstId > 0);
    }
    return batchOf(firstId, count);
  }

  return {
    read: (firstId, _, count) => (firstId < runFromId + run.length ? batchOf(firstId, count) : readOn(firstId, count)),
    firstRows: () => opening.map(rowImporter({ fields, timed: true })),
    snapshot: () => learned,
    warnings: () => tally.warnings(),
    async close() {
      await runs.return(undefined);
      releaseScanners(scanners.splice(0));
    },
  };
}

export const fileSource = (format: "csv" | "ndjson") =>
  defineSource({
    options: fileOptions,
    async plan(options, planner) {
      const file = await surveyFile({ ...options, path: resolve(planner.folder, options.path) }, format, planner);
      const threads = Math.min(planner.parallelism, availableParallelism());
      const isShared = threads > 1 && file.layout !== undefined && statSync(file.path).size >= LARGE_FILE_BYTES;
      return {
        config: file,
        schema: { fields: file.fields, timed: false },
        single: true,
        file: file.path,
        scanners: isShared ? threads - 1 : 0,
      };
    },
    head,
    open,
  });
