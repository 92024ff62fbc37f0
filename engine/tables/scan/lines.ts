// The usual lines of one piece of a file, as cells.
import { NEWLINE } from "./bytes.ts";
import { Cells, type LineScanner, NO_TEXT } from "./cells.ts";
import { CsvScanner } from "./csv_scanner.ts";
import { JsonScanner } from "./json_scanner.ts";
import { cellPlaces, type LineLayout } from "./line_layout.ts";
import { SHORT_BYTES, shortText } from "./short_texts.ts";

/** V8 copies a shorter slice of a string. A longer one would keep the whole piece alive for as long as it is kept. */
const SHARED_LENGTH = 13;

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** A piece that has been scanned elsewhere has its `cells`, and the `count` of the lines in them. */
export interface Piece {
  bytes: Buffer;
  scanned?: { cells: Cells; count: number };
}

export class Scanner {
  readonly width: number;
  readonly #lines: LineScanner;
  #cells: Cells | undefined;

  constructor(layout: LineLayout) {
    this.width = cellPlaces(layout).width;
    this.#lines = layout.format === "csv" ? new CsvScanner(layout) : new JsonScanner(layout);
  }

  /**
   * Returns how many lines it put in the cells. It needs nothing from earlier pieces: a line inside a quoted cell may be
   * taken for a row, but the reader only asks for lines that start where a row has ended.
   */
  fill(bytes: Buffer, cells: Cells): number {
    const { width } = this;
    const { ends } = cells;
    const most = Math.floor(cells.numbers.length / width);
    const view = viewOf(bytes);
    let count = 0;
    for (let at = 0; at < bytes.length && count < most; ) {
      const end = this.#lines.scan(bytes, view, at, cells, count * width);
      if (end < 0) {
        at = bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
        continue;
      }
      ends[2 * count * width] = at;
      ends[2 * count * width + 1] = end;
      count++;
      at = end;
    }
    return count;
  }

  /** They hold until the next call. */
  linesOf({ bytes, scanned }: Piece): Lines {
    if (scanned) return new Lines(bytes, scanned.cells, scanned.count, this.width, this.#lines);
    this.#cells ??= new Cells();
    return new Lines(bytes, this.#cells, this.fill(bytes, this.#cells), this.width, this.#lines);
  }
}

/** Lines that follow each other in their piece. */
export interface LineRun {
  lines: Lines;
  first: number;
  length: number;
}

let serials = 0;

export class Lines {
  /** Tells them from all others, for a cache that must not keep them alive. */
  readonly serial = serials++;
  readonly numbers: Float64Array;
  readonly ends: Int32Array;
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly count: number;
  /** The cells of a line. */
  readonly width: number;
  readonly #scanner: LineScanner;
  #next = 0;
  #latin1: string | undefined;

  constructor(bytes: Buffer, cells: Cells, count: number, width: number, scanner: LineScanner) {
    this.numbers = cells.numbers;
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.ends = cells.ends;
    this.count = count;
    this.width = width;
    this.#scanner = scanner;
  }

  startOf(line: number): number {
    return this.ends[2 * line * this.width];
  }

  endOf(line: number): number {
    return this.ends[2 * line * this.width + 1];
  }

  /** The lines from this place in the bytes on, if one starts there. The places asked for must ascend. */
  runFrom(at: number): LineRun | undefined {
    while (this.#next < this.count && this.startOf(this.#next) < at) this.#next++;
    const first = this.#next;
    let last = first;
    if (first === this.count || this.startOf(first) !== at) return undefined;
    while (last + 1 < this.count && this.startOf(last + 1) === this.endOf(last)) last++;
    return { lines: this, first, length: last + 1 - first };
  }

  textAt(cell: number): string | null {
    const from = this.ends[2 * cell];
    const to = this.ends[2 * cell + 1];
    if (from === NO_TEXT) return null;
    if (to < 0) return this.#scanner.decode(this.bytes, from, ~to);
    if (to - from <= SHORT_BYTES && from + SHORT_BYTES <= this.bytes.length) return shortText(this, from, to);
    return this.slice(from, to);
  }

  /** Of a text that is simply its bytes. */
  slice(from: number, to: number): string {
    if (to - from >= SHARED_LENGTH) return this.bytes.toString("latin1", from, to);
    this.#latin1 ??= this.bytes.toString("latin1");
    return this.#latin1.slice(from, to);
  }
}
