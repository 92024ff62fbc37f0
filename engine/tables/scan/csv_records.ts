// Cuts a table's bytes into records, as csv-parse does with `CSV_OPTIONS`, except that a stray quote swallows no line.
// That library takes ten times as long, and
// gets only a record whose quotes are out of place or that is too long: it then has the last word, or gives the error.
import { CsvError, parse } from "csv-parse/sync";
import { MAX_ROW_CHARACTERS } from "../lines.ts";
import { CSV_OPTIONS, MAX_COLUMNS } from "../table_layout.ts";
import { NEWLINE, QUOTE, RETURN, SPACE, TAB } from "./bytes.ts";

const TOO_WIDE = `a row has more than ${MAX_COLUMNS} columns. Keep those you need, and end each row with a newline.`;

/** -1 if the bytes end first. */
function closingQuote(bytes: Buffer, from: number): number {
  let at = bytes.indexOf(QUOTE, from);
  while (at >= 0 && bytes[at + 1] === QUOTE) at = bytes.indexOf(QUOTE, at + 2);
  return at;
}

function afterLineEnd(bytes: Buffer, at: number): number {
  return bytes[at] === RETURN && bytes[at + 1] === NEWLINE ? at + 2 : at + 1;
}

function lineEndAfter(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] !== NEWLINE && bytes[at] !== RETURN) at++;
  return at;
}

const QUOTED_CELL = /^"([^"]|"")*"$/;
const UNCLOSED_CELL = /^"([^"]|"")*$/;

export class CsvRecords {
  /** Of the record that was last read. */
  cells: string[] = [];
  /** The lines before the next record. */
  lines = 0;
  /** The most cells that a record has had. */
  widest = 0;
  /** The table's number of columns, once that is settled. */
  width: number | undefined;
  readonly #separator: string;
  readonly #delimiter: Buffer;

  constructor(delimiter: string) {
    this.#separator = delimiter;
    this.#delimiter = Buffer.from(delimiter);
  }

  /** The bytes end with a line. Returns where the record ends, or -1 if it goes on past them and they are not the last. */
  read(bytes: Buffer, from: number, isLast: boolean): number {
    const end = this.#read(bytes, from, isLast);
    this.widest = Math.max(this.widest, this.cells.length);
    return end;
  }

  #read(bytes: Buffer, from: number, isLast: boolean): number {
    let end = from;
    while (bytes[end] !== NEWLINE && bytes[end] !== RETURN && bytes[end] !== QUOTE) end++;
    const wholeEnd =
      bytes[end] === QUOTE && this.#separator === "\t" ? this.#readWholeLine(bytes, from, isLast) : undefined;
    if (wholeEnd !== undefined) return wholeEnd;
    if (bytes[end] === QUOTE || end - from > MAX_ROW_CHARACTERS) return this.#readCells(bytes, from, isLast);
    this.cells = bytes
      .toString("utf8", from, end)
      .split(this.#separator, MAX_COLUMNS + 1)
      .map((cell) => cell.trim());
    if (this.cells.length > MAX_COLUMNS) throw new Error(TOO_WIDE);
    this.lines++;
    return afterLineEnd(bytes, end);
  }

  /**
   * Most TSV has no quoting, though spreadsheets write some. So a line with a cell for each column is a row whatever its
   * quotes, unless one of them opens a cell that the next line can only be the rest of.
   */
  #readWholeLine(bytes: Buffer, from: number, isLast: boolean): number | undefined {
    const cellsFrom = (start: number): string[] =>
      bytes.toString("utf8", start, lineEndAfter(bytes, start)).split("\t");
    const end = afterLineEnd(bytes, lineEndAfter(bytes, from));
    const cells = end - from > MAX_ROW_CHARACTERS ? [] : cellsFrom(from).map((cell) => cell.trim());
    if (cells.length !== (this.width ?? this.widest) || cells.length < 2) return undefined;
    if (UNCLOSED_CELL.test(cells[cells.length - 1])) {
      if (end === bytes.length && !isLast) return -1;
      if (end < bytes.length && cellsFrom(end).length !== cells.length) return undefined;
    }
    this.cells = cells.map((cell) => (QUOTED_CELL.test(cell) ? cell.slice(1, -1).replaceAll('""', '"') : cell));
    this.lines++;
    return end;
  }

  #readCells(bytes: Buffer, from: number, isLast: boolean): number {
    const cells: string[] = [];
    let lines = 1;
    let at = from;
    for (; ; at += this.#delimiter.length) {
      const start = this.#afterBlanks(bytes, at);
      if (bytes[start] === QUOTE) {
        const close = closingQuote(bytes, start + 1);
        if (close < 0 && !isLast && bytes.length - from <= MAX_ROW_CHARACTERS) return -1;
        at = this.#afterBlanks(bytes, close + 1);
        // Such a quote would swallow every line up to the next one, and its error would name that line.
        if (close < 0 || (!this.#endsCell(bytes, at) && close > lineEndAfter(bytes, start)))
          throw new Error(
            `the quote that opens in line ${this.lines + lines} is not closed. Close it, or double a quote that is text. A row may have 16 MiB.`,
          );
        if (!this.#endsCell(bytes, at)) return this.#askLibrary(bytes, from, isLast);
        const text = bytes.toString("utf8", start + 1, close);
        for (let index = start; index < close; index++)
          if (bytes[index] === NEWLINE || bytes[index] === RETURN) lines++;
        cells.push(text.replaceAll('""', '"'));
      } else {
        at = start;
        while (!this.#endsCell(bytes, at)) at++;
        const text = bytes.toString("utf8", start, at).trim();
        if (text.startsWith('"')) return this.#askLibrary(bytes, from, isLast);
        cells.push(text);
      }
      if (cells.length > MAX_COLUMNS) throw new Error(TOO_WIDE);
      if (at - from > MAX_ROW_CHARACTERS) return this.#askLibrary(bytes, from, isLast);
      if (bytes[at] === NEWLINE || bytes[at] === RETURN) break;
    }
    this.cells = cells;
    this.lines += lines;
    return afterLineEnd(bytes, at);
  }

  #endsCell(bytes: Buffer, at: number): boolean {
    const delimiter = this.#delimiter;
    if (bytes[at] === NEWLINE || bytes[at] === RETURN) return true;
    for (let index = 0; index < delimiter.length; index++) if (bytes[at + index] !== delimiter[index]) return false;
    return true;
  }

  #afterBlanks(bytes: Buffer, from: number): number {
    let at = from;
    while ((bytes[at] === SPACE || bytes[at] === TAB) && !this.#endsCell(bytes, at)) at++;
    return at;
  }

  #askLibrary(bytes: Buffer, from: number, isLast: boolean): number {
    const everyRecord = { skip_empty_lines: false, skip_records_with_empty_values: false };
    const options = { ...CSV_OPTIONS, ...everyRecord, delimiter: this.#delimiter, to: 1, info: true };
    try {
      const [{ record, info }] = parse(bytes.subarray(from), options) as unknown as {
        record: string[];
        info: { bytes: number; lines: number };
      }[];
      if (record.length > MAX_COLUMNS) throw new Error(TOO_WIDE);
      this.cells = record;
      this.lines += info.lines;
      return from + info.bytes;
    } catch (thrown) {
      if (!(thrown instanceof CsvError)) throw thrown;
      if (thrown.code === "CSV_QUOTE_NOT_CLOSED" && !isLast) return -1;
      if (Number(thrown.index) >= MAX_COLUMNS) throw new Error(TOO_WIDE);
      const message = thrown.message.replace(`line ${thrown.lines}`, `line ${this.lines + Number(thrown.lines)}`);
      throw new Error(`${message.slice(0, 200)}. Close each quote, and keep a row under 16 MiB.`);
    }
  }
}
