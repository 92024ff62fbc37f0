// The one reader of files of rows. It streams, so its memory does not grow with the file.
import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { fileError } from "../base/files.ts";
import { type CsvOptions, csvRows } from "./csv_rows.ts";
import { ndjsonRows, type PlainRow } from "./json_rows.ts";
import { findDelimiter } from "./table_layout.ts";
import { Tally } from "./tally.ts";

export type { PlainRow };

export interface RowFileOptions extends Partial<CsvOptions> {
  /** By default, NDJSON if the text opens with a brace. */
  format?: "csv" | "ndjson";
  /** Counts what is left out or odd, for the caller to report. */
  tally?: Tally;
}

async function* textOf(path: string): AsyncGenerator<string> {
  const file = createReadStream(path);
  const bytes: Readable = /\.gz$/i.test(path) ? pipeline(file, createGunzip(), () => {}) : file;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield `${decoder.decode()}\n`;
}

function explained(thrown: unknown): unknown {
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
    const { tally = new Tally(), delimiter = options.table?.delimiter } = options;
    const batches =
      format === "csv"
        ? csvRows(text, path, tally, { ...options, delimiter: delimiter ?? findDelimiter(opening) })
        : ndjsonRows(text, path, tally);
    for await (const rows of batches) if (rows.length > 0) yield rows;
  } catch (thrown) {
    throw fileError("read", path, explained(thrown));
  } finally {
    await pieces.return(undefined);
  }
}
