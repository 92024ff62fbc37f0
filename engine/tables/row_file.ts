// The one reader of files of rows. It streams, so its memory does not grow with the file.
import { fileError } from "../base/file_errors.ts";
import { filesRead } from "../base/files.ts";
import { generated } from "../base/generated_code.ts";
import { Batcher } from "./batcher.ts";
import { type CsvOptions, CsvReader } from "./csv_rows.ts";
import { NdjsonReader } from "./json_rows.ts";
import type { PlainRow, RecordReader } from "./record_reader.ts";
import { cellCode, cellPlaces, type LineLayout } from "./scan/line_layout.ts";
import type { Lines, Piece } from "./scan/lines.ts";
import { NOT_UTF8, piecesOf } from "./scan/pieces.ts";
import { type Run, runsOf } from "./scan/runs.ts";
import { findDelimiter } from "./table_layout.ts";
import { Tally } from "./tally.ts";

export type { PlainRow };

const OPENING_BYTES = 2 ** 16;

export interface RowFileOptions extends Partial<CsvOptions> {
  /** By default, NDJSON if the text opens with a brace. */
  format?: "csv" | "ndjson";
  /** Counts what is left out or odd, for the caller to report. */
  tally?: Tally;
}

export interface RunOptions extends RowFileOptions {
  /** Is shown the layout that the first rows suggest, before they are given, and returns the one to scan by. */
  chooseLayout(found: LineLayout | undefined): LineLayout | undefined;
  /** May scan pieces before they are asked for, by that same layout. */
  scanAhead?(pieces: AsyncIterable<Piece>): AsyncGenerator<Piece>;
}

function explained(thrown: unknown): unknown {
  const zlibFault = (thrown as NodeJS.ErrnoException).code?.startsWith("Z_");
  return zlibFault ? new Error("it is cut off, or is not gzip. Copy it again, or drop .gz from its name.") : thrown;
}

function readerFor(path: string, firstPiece: Buffer, options: RowFileOptions): RecordReader {
  const opening = new TextDecoder().decode(firstPiece.subarray(0, OPENING_BYTES));
  if (opening.includes("\0")) throw new Error(NOT_UTF8);
  const looksLikeJson = /^\s*(\{|\[\s*\{)/.test(opening) || /\.(nd)?jsonl?(\.gz)?$/i.test(path);
  const {
    format = looksLikeJson ? "ndjson" : "csv",
    tally = new Tally(),
    delimiter = options.table?.delimiter,
  } = options;
  if (format === "ndjson") return new NdjsonReader(path, tally);
  return new CsvReader(path, tally, { ...options, delimiter: delimiter ?? findDelimiter(opening) });
}

/** Reads CSV, TSV or NDJSON, gzipped if its name ends in .gz, in runs that are never empty. The first is of rows. */
export async function* readRuns(path: string, options: RunOptions): AsyncGenerator<Run> {
  filesRead.add(path);
  const file = piecesOf(path);
  let pieces: AsyncGenerator<Piece> | undefined;
  try {
    const first: Buffer = (await file.next()).value;
    const reader = readerFor(path, first, options);
    async function* all(): AsyncGenerator<Piece> {
      yield { bytes: first };
      for await (const bytes of file) yield { bytes };
    }
    pieces = options.scanAhead?.(all()) ?? all();
    for await (const run of runsOf(pieces, reader, (rows) => options.chooseLayout(reader.layoutOf(rows))))
      if (run.length > 0) yield run;
  } catch (thrown) {
    throw fileError("read", path, explained(thrown));
  } finally {
    await pieces?.return(undefined);
    await file.return(undefined);
  }
}

function rowMaker(layout: LineLayout): (lines: Lines, line: number) => PlainRow {
  const codeOf = cellCode(layout);
  // In brackets, __proto__ is a name like any other.
  const keyOf = (name: string): string => (name === "__proto__" ? '["__proto__"]' : JSON.stringify(name));
  const fields = layout.columns.flatMap(({ name }) => (name === "" ? [] : `${keyOf(name)}: ${codeOf(name)}`));
  const body = `const { numbers } = lines; const at = line * ${cellPlaces(layout).width}; return { ${fields} };`;
  return generated(`function makeRow(lines, line) { ${body} }`);
}

/** The same, as whole rows in batches that are never empty. */
export async function* readRows(path: string, options: RowFileOptions = {}): AsyncGenerator<PlainRow[]> {
  let rowOf: ReturnType<typeof rowMaker> = () => ({});
  function chooseLayout(layout: LineLayout | undefined): LineLayout | undefined {
    if (layout !== undefined) rowOf = rowMaker(layout);
    return layout;
  }
  const batcher = new Batcher<PlainRow>("later");
  for await (const run of readRuns(path, { ...options, chooseLayout })) {
    if (!Array.isArray(run)) {
      const { lines, first, length } = run;
      for (let line = first; line < first + length; line++)
        if (batcher.add(rowOf(lines, line), lines.endOf(line) - lines.startOf(line))) yield batcher.take();
    } else if (!batcher.hasItems) {
      yield run;
    } else {
      // A few odd lines must not make the batches small.
      for (const row of run) if (batcher.add(row, JSON.stringify(row).length)) yield batcher.take();
    }
  }
  if (batcher.hasItems) yield batcher.take();
}
