// A usual line of a table: one cell for each column, each of its column's type, and no line break in quotes.
import { isMissing, overturns, type Wariness } from "../column_types.ts";
import { type DecimalMark, numberOf } from "../numbers.ts";
import { LAST_ASCII, NEWLINE, QUOTE, RETURN, readIsoTime, readPlainNumber, SPACE } from "./bytes.ts";
import type { Cells, LineScanner } from "./cells.ts";
import { type CsvLayout, csvLineScanner } from "./csv_line_code.ts";
import { cellPlaces } from "./line_layout.ts";

const [TEXT, NUMBER, BOOLEAN, UNNAMED] = [0, 1, 2, 3];
const KINDS = { string: TEXT, number: NUMBER, boolean: BOOLEAN };

/** Whether a table with this separator can be scanned: it is one byte, and no part of a number or a time. */
export function isScannable(delimiter: string): boolean {
  return /^[\t,;|^~#]$/.test(delimiter);
}

/** Tells most texts apart by their length and first byte. */
const hintOf = (length: number, firstByte: number): number => ((length & 31) << 8) | firstByte;

export class CsvScanner implements LineScanner {
  readonly scan: LineScanner["scan"];
  readonly #kinds: Uint8Array;
  readonly #marks: Uint8Array;
  readonly #wariness: (Wariness | undefined)[];
  readonly #places: Int32Array;
  readonly #timeColumn: number;
  readonly #timePlace: number;
  /** The bytes at which a cell without quotes ends. */
  readonly #stops: Uint8Array;
  readonly #headingCells: Set<string>;
  readonly #headingHints = new Uint8Array(hintOf(31, 255) + 1);

  constructor(layout: CsvLayout) {
    const { byColumn, timeColumn, time } = cellPlaces(layout);
    const delimiter = layout.delimiter.charCodeAt(0);
    this.scan = csvLineScanner(layout);
    this.#kinds = Uint8Array.from(layout.columns, ({ name, type }) => (name === "" ? UNNAMED : KINDS[type]));
    this.#marks = Uint8Array.from(layout.columns, ({ mark = "." }) => mark.charCodeAt(0));
    this.#wariness = layout.columns.map(({ wary }) => wary);
    this.#places = Int32Array.from(byColumn);
    this.#timeColumn = timeColumn;
    this.#timePlace = time;
    const isStop = (byte: number): boolean => byte < SPACE || byte === QUOTE || byte === delimiter;
    this.#stops = Uint8Array.from({ length: 256 }, (_, byte) => Number(isStop(byte)));
    this.#headingCells = new Set(layout.headingCells);
    for (const cell of layout.headingCells) this.#headingHints[hintOf(cell.length, cell.charCodeAt(0) & 255)] = 1;
  }

  /** Whether a plain first cell, with its quotes if it has any, could be that of an empty line or of a header. */
  needsLook(bytes: Buffer, from: number, to: number): boolean {
    const quotes = bytes[from] === QUOTE ? 1 : 0;
    const length = to - from - 2 * quotes;
    const firstByte = bytes[from + quotes];
    return length === 0 || firstByte <= SPACE || this.#headingHints[hintOf(length, firstByte)] === 1;
  }

  /** Reads any cell of a usual line. Returns where it ends, or -1 if the line is not a usual one. */
  scanCell(
    bytes: Buffer,
    view: DataView,
    from: number,
    column: number,
    { numbers, ends }: Cells,
    firstCell: number,
  ): number {
    const stops = this.#stops;
    let at = from;
    while (bytes[at] === SPACE) at++;
    const opening = at;
    let isPlain = true;
    let start = at;
    let end = at;
    if (bytes[at] === QUOTE) {
      start++;
      for (end = start; bytes[end] !== QUOTE || bytes[end + 1] === QUOTE; end++) {
        if (bytes[end] === NEWLINE || bytes[end] === RETURN) return -1;
        if (bytes[end] === QUOTE || bytes[end] < SPACE || bytes[end] > LAST_ASCII) isPlain = false;
        if (bytes[end] === QUOTE) end++;
      }
      at = end + 1;
    } else {
      for (; stops[bytes[at]] === 0; at++) if (bytes[at] > LAST_ASCII) isPlain = false;
      end = at;
      while (end > start && bytes[end - 1] === SPACE) end--;
    }
    if (column === 0 && (!isPlain || this.needsLook(bytes, opening, start > opening ? at : end))) {
      const text = this.decode(bytes, start, end);
      if (text.trim() === "" || this.#headingCells.has(text)) return -1;
    }
    const cell = firstCell + this.#places[column];
    const kind = this.#kinds[column];
    const wary = this.#wariness[column];
    if (wary !== undefined && start < end && overturns(wary, this.decode(bytes, start, end))) return -1;
    if (kind === TEXT) {
      ends[2 * cell] = start;
      ends[2 * cell + 1] = isPlain ? end : ~end;
      if (column === this.#timeColumn) readIsoTime(bytes, view, start, end, numbers, firstCell + this.#timePlace);
    } else if (start === end) {
      numbers[cell] = Number.NaN;
    } else if (kind !== NUMBER || !readPlainNumber(bytes, start, end, this.#marks[column], numbers, cell)) {
      if (!this.#readSpelled(this.decode(bytes, start, end), column, numbers, cell)) return -1;
    }
    return at;
  }

  decode(bytes: Buffer, from: number, to: number): string {
    const text = bytes.toString("utf8", from, to);
    return from > 0 && bytes[from - 1] === QUOTE ? text.replaceAll('""', '"') : text.trim();
  }

  /** Returns whether the text fits its column. */
  #readSpelled(text: string, column: number, numbers: Float64Array, cell: number): boolean {
    const kind = this.#kinds[column];
    if (kind === UNNAMED) return false;
    const mark = String.fromCharCode(this.#marks[column]) as DecimalMark;
    const truth = ["false", "true"].indexOf(text.toLowerCase());
    const value = kind === NUMBER ? numberOf(text, mark) : truth < 0 ? Number.NaN : truth;
    numbers[cell] = value;
    return !Number.isNaN(value) || isMissing(text);
  }
}
