// The one reader of files of rows. It streams, so its memory does not grow with the file.
import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { CsvError, parse } from "csv-parse";
import { InputError } from "../base/errors.ts";
import { fileError } from "../base/files.ts";
import { parseJson } from "../formats/stored.ts";
import { type CellReader, type ColumnOptions, cellReaders } from "./column_types.ts";
import { lineSplitter } from "./lines.ts";
import { CSV_OPTIONS, findDelimiter, findLayout, type LayoutOptions } from "./table_layout.ts";

/** A row as a file or a target has it: any fields, and none of the engine's own. */
export type PlainRow = Record<string, unknown>;

export interface RowFileOptions extends LayoutOptions, Partial<ColumnOptions> {
  /** By default, NDJSON if the text opens with a brace. */
  format?: "csv" | "ndjson";
  /** Columns that stay text whatever they look like. */
  isText?(name: string): boolean;
}

/** The first batch is what column types and date orders are settled from, so it is larger than the rest. */
const FIRST_BATCH = { rows: 5000, characters: 4 * 2 ** 20 };
const LATER_BATCH = { rows: 256, characters: 2 ** 18 };

/** Gathers items into batches, which are closed by a number of rows or of characters. */
class Batcher<Item> {
  #items: Item[] = [];
  #characters = 0;
  #limit = FIRST_BATCH;

  /** True when the batch is full. */
  add(item: Item, characters: number): boolean {
    this.#characters += characters;
    return this.#items.push(item) >= this.#limit.rows || this.#characters >= this.#limit.characters;
  }

  take(): Item[] {
    this.#characters = 0;
    this.#limit = LATER_BATCH;
    return this.#items.splice(0);
  }
}

async function* textOf(path: string): AsyncGenerator<string> {
  const file = createReadStream(path);
  const bytes: Readable = /\.gz$/i.test(path) ? pipeline(file, createGunzip(), () => {}) : file;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield `${decoder.decode()}\n`;
}

export function objectOf(line: string, path: string, lineNumber: number): PlainRow {
  const place = `${path}, line ${lineNumber}`;
  const row = line.trimStart().startsWith("{") ? parseJson(line, place) : undefined;
  if (row !== undefined) return row as PlainRow;
  throw new InputError(`Cannot read ${place}: it is no JSON object. Write one on each line, as jq -c '.[]' does.`);
}

async function* ndjsonRows(text: AsyncIterable<string>, path: string): AsyncGenerator<PlainRow[]> {
  const linesOf = lineSplitter();
  const batcher = new Batcher<PlainRow>();
  let lineNumber = 0;
  for await (const piece of text) {
    for (const line of linesOf(piece)) {
      lineNumber++;
      if (line.trim() !== "" && batcher.add(objectOf(line, path, lineNumber), line.length)) yield batcher.take();
    }
  }
  yield batcher.take();
}

async function* csvRecords(text: AsyncIterable<string>, delimiter: string): AsyncGenerator<string[][]> {
  const batcher = new Batcher<string[]>();
  const parser = pipeline(text, parse({ ...CSV_OPTIONS, delimiter }), () => {});
  // Reading on without awaiting spares a promise for each row.
  for await (const first of parser) {
    for (let record: string[] | null = first; record !== null; record = parser.read()) {
      const characters = record.reduce((sum, cell) => sum + cell.length + 1, 0);
      if (batcher.add(record, characters)) yield batcher.take();
    }
  }
  yield batcher.take();
}

async function* csvRows(
  batches: AsyncGenerator<string[][]>,
  options: RowFileOptions & ColumnOptions,
): AsyncGenerator<PlainRow[]> {
  let names: string[] | undefined;
  let readers: CellReader[] = [];
  let rowNumber = 0;
  for await (const records of batches) {
    if (records.length === 0) continue;
    if (names === undefined) {
      const layout = findLayout(records, options);
      records.splice(0, layout.bodyStart);
      names = layout.names;
      const columns = names.map((name, column) => ({
        name,
        cells: options.isText?.(name) ? ["text"] : records.map((record) => record[column] ?? ""),
      }));
      readers = cellReaders(columns, options);
    }
    const fields = names;
    yield records.map((record) => {
      rowNumber++;
      if (record.length > fields.length && record.slice(fields.length).some((cell) => cell !== "")) {
        throw new Error(
          `row ${rowNumber} has ${record.length} cells, and the header ${fields.length}. Put quotes around a cell that holds the separator.`,
        );
      }
      const row: PlainRow = {};
      for (let column = 0; column < fields.length; column++) {
        if (fields[column] !== "") row[fields[column]] = readers[column](record[column] ?? "");
      }
      return row;
    });
  }
}

function explained(thrown: unknown): unknown {
  if (thrown instanceof CsvError) {
    return new Error(`${thrown.message.slice(0, 200)}. Close each quote, and keep a row under 16 MiB.`);
  }
  const zlibFault = (thrown as NodeJS.ErrnoException).code?.startsWith("Z_");
  return zlibFault ? new Error("it is cut off, or is not gzip. Copy it again, or drop .gz from its name.") : thrown;
}

/** Reads CSV, TSV or NDJSON, gzipped if its name ends in .gz, in batches that are never empty. */
export async function* readRows(path: string, options: RowFileOptions = {}): AsyncGenerator<PlainRow[]> {
  const pieces = textOf(path);
  try {
    const opening: string = (await pieces.next()).value;
    if (opening.includes("\0")) throw new Error("it is not UTF-8 text. Save it as UTF-8.");
    const text = (async function* () {
      yield opening;
      yield* pieces;
    })();
    const format =
      options.format ?? (/^\s*(\{|\[\s*\{)/.test(opening) || /\.(nd)?jsonl?(\.gz)?$/i.test(path) ? "ndjson" : "csv");
    const delimiter = format === "csv" ? (options.delimiter ?? findDelimiter(opening)) : "";
    const batches =
      format === "csv" ? csvRows(csvRecords(text, delimiter), { ...options, delimiter }) : ndjsonRows(text, path);
    for await (const rows of batches) if (rows.length > 0) yield rows;
  } catch (thrown) {
    throw fileError("read", path, explained(thrown));
  } finally {
    await pieces.return(undefined);
  }
}
