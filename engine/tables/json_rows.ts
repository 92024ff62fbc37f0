// Rows as lines of JSON. JSON.parse rounds a 64-bit id, so that neighbouring ids become one: here it keeps its digits.
import { InputError } from "../base/errors.ts";
import { parseJson } from "../formats/stored.ts";
import { Batcher } from "./batcher.ts";
import { lineSplitter } from "./lines.ts";
import { isLongInteger } from "./numbers.ts";
import { counted, type Tally } from "./tally.ts";

/** Holds the line of a row with a long integer. A copy of the row keeps it, and JSON.stringify does not see it. */
const LINE = Symbol("line");

/** A row as a file or a target has it: any fields, and none of the engine's own. */
export type PlainRow = Record<string, unknown> & { [LINE]?: string };

/** Spelled out, since V8 then skips through a line: \d{16} takes ten times as long. */
const SIXTEEN_DIGITS = new RegExp("\\d".repeat(16));
const LONG_VALUE = /[:,[]\s*-?\d{16}/;

/** The line, which is sound JSON, with quotes around each integer that would come back with other digits. */
function withQuotedIntegers(line: string): string {
  let inText = false;
  return line.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') inText = !inText;
    const digits = token.replace(/\.0+$/, "");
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
  const exact = SIXTEEN_DIGITS.test(text) && LONG_VALUE.test(text) ? withQuotedIntegers(text) : text;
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

export async function* ndjsonRows(text: AsyncIterable<string>, path: string, tally: Tally): AsyncGenerator<PlainRow[]> {
  const linesOf = lineSplitter();
  const batcher = new Batcher<PlainRow>();
  const noteLongInteger = (first: number): void =>
    tally.add(
      "long_integers",
      (count) =>
        `${path} has whole numbers too long for JavaScript in ${counted(count, "row")}, first in line ${first}. ` +
        "Jobs and modules get them as text, with all their digits. Wrap one in Number() to compute with it.",
    );
  let lineNumber = 0;
  for await (const piece of text) {
    for (const line of linesOf(piece)) {
      lineNumber++;
      if (line.trim() === "") continue;
      const row = objectOf(line, path, lineNumber);
      if (row[LINE] !== undefined) noteLongInteger(lineNumber);
      if (batcher.add(row, line.length)) yield batcher.take();
    }
  }
  yield batcher.take();
}
