// Rows as lines of JSON. JSON.parse rounds a 64-bit id, so that neighbouring ids become one: here it keeps its digits.

import { formatCount } from "../base/count.ts";
import { InputError } from "../base/errors.ts";
import { parseJson } from "../formats/stored.ts";
import { Batcher } from "./batcher.ts";
import { LINE_TOO_LONG, MAX_ROW_CHARACTERS } from "./lines.ts";
import { isLongInteger } from "./numbers.ts";
import { LINE, type PlainRow, type RecordReader } from "./record_reader.ts";
import { NEWLINE } from "./scan/bytes.ts";
import type { LineColumn, LineLayout } from "./scan/line_layout.ts";
import { MAX_COLUMNS } from "./table_layout.ts";
import type { Tally } from "./tally.ts";

export type { PlainRow };

/** Spelled out, since V8 then skips through a line: \d{16} takes ten times as long. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
const LONG_VALUE = /[:,[]\s*-?\d{16}/;
/** It may be past the largest number, and would then come back as null. */
const HUGE_VALUE = /\d[eE]\+?\d\d\d\s*[,}\]]/;

/** The line, which is sound JSON, with quotes around each number that would come back with other digits. */
function withQuotedIntegers(line: string): string {
  let inText = false;
  return line.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') inText = !inText;
    const digits = token.replace(/\.0+$/, "");
    if (!inText && Math.abs(Number(token)) === Number.POSITIVE_INFINITY) return `"${digits}"`;
    return !inText && isLongInteger(digits) && String(Number(digits)) !== digits ? `"${digits}"` : token;
  });
}

export function objectOf(line: string, path: string, lineNumber: number): PlainRow {
  const place = `${path}, line ${lineNumber}`;
  // This also drops the byte-order mark of a second file that was joined on.
  const text = line.trim();
  if (!text.startsWith("{"))
    throw new InputError(`Cannot read ${place}: it is no JSON object. Write one on each line, as jq -c '.[]' does.`);
  const row = parseJson(text, place) as PlainRow;
  const exact =
    (SIXTEEN_DIGITS.test(text) && LONG_VALUE.test(text)) || HUGE_VALUE.test(text) ? withQuotedIntegers(text) : text;
  return exact === text ? row : { ...JSON.parse(exact), [LINE]: text };
}

/** The fields in which one of these rows has a long integer as text. */
export function longIntegerFields(rows: PlainRow[]): string[] {
  const entries = rows.filter((row) => row[LINE] !== undefined).flatMap((row) => Object.entries(row));
  const long = entries.filter(([, value]) => typeof value === "string" && isLongInteger(value));
  return [...new Set(long.map(([name]) => name))];
}

/** A row, with the driver's two fields if it has them, for a target outside the process. Long integers go out as the file had them. */
export function jsonOf(row: PlainRow): string {
  const line = row[LINE];
  if (line === undefined) return JSON.stringify(row);
  if (row.weir_due_us === undefined) return line;
  return `${line.slice(0, -1)},"weir_id":${row.weir_id},"weir_due_us":${row.weir_due_us}}`;
}

/** The objects of an array's JSON, if nothing inside one of them looks like the gap between two. */
function cutApart(array: string): string[] {
  const pieces: string[] = [];
  let from = 1;
  for (let gap = array.indexOf("},{"); gap >= 0; gap = array.indexOf("},{", from)) {
    pieces.push(array.slice(from, gap + 1));
    from = gap + 2;
  }
  pieces.push(array.slice(from, -1));
  return pieces;
}

/**
 * Gives `jsonOf` of each row. On Node 20, one call of JSON.stringify for a batch takes a third less time than one for
 * each row. Once a batch falls into too many pieces, that is not tried again.
 */
export function jsonBatcher(): (rows: PlainRow[]) => string[] {
  let cuts = true;
  return (rows) => {
    if (!cuts || rows.length < 2 || rows.some((row) => row[LINE] !== undefined || "toJSON" in row))
      return rows.map(jsonOf);
    const pieces = cutApart(JSON.stringify(rows));
    cuts = pieces.length === rows.length;
    return cuts ? pieces : rows.map(jsonOf);
  };
}

function columnOf(name: string, rows: PlainRow[]): LineColumn | undefined {
  const type = typeof (rows.find((row) => Object.hasOwn(row, name) && row[name] !== null)?.[name] ?? 0);
  return name !== "" && (type === "number" || type === "string" || type === "boolean") ? { name, type } : undefined;
}

export class NdjsonReader implements RecordReader {
  readonly batcher = new Batcher<PlainRow>();
  readonly #path: string;
  readonly #tally: Tally;
  #lineNumber = 0;

  constructor(path: string, tally: Tally) {
    this.#path = path;
    this.#tally = tally;
  }

  read(bytes: Buffer, from: number): number {
    const end = bytes.indexOf(NEWLINE, from);
    const line = bytes.toString("utf8", from, end < 0 ? bytes.length : end);
    if (line.length > MAX_ROW_CHARACTERS) throw new Error(LINE_TOO_LONG);
    if (end < 0) return -1;
    this.#lineNumber++;
    if (line.trim() === "") return end + 1;
    const row = objectOf(line, this.#path, this.#lineNumber);
    if (row[LINE] !== undefined) this.#noteLongInteger(this.#lineNumber);
    this.batcher.add(row, line.length);
    return end + 1;
  }

  take(): PlainRow[] {
    return this.batcher.take();
  }

  pass(count: number): void {
    this.#lineNumber += count;
  }

  /** The row with the most fields is taken for the usual one. */
  layoutOf(firstRows: PlainRow[]): LineLayout | undefined {
    const names = firstRows.map(Object.keys).reduce((most, own) => (own.length > most.length ? own : most), []);
    const columns = names.flatMap((name) => columnOf(name, firstRows) ?? []);
    const isFlat = columns.length === names.length && names.length > 0 && names.length <= MAX_COLUMNS;
    return isFlat ? { format: "ndjson", columns } : undefined;
  }

  end(): void {}

  #noteLongInteger(first: number): void {
    this.#tally.add("long_integers", (count) => [this.#path, formatCount(count, "row"), String(first)]);
  }
}
