// A usual line of NDJSON: an object with the same names in the same order, each with null or a value of its type.
import { LAST_ASCII, NEWLINE, QUOTE, RETURN, readIsoTime, readPlainNumber, SPACE } from "./bytes.ts";
import { type Cells, type LineScanner, NO_TEXT } from "./cells.ts";
import { cellPlaces, type LineLayout } from "./line_layout.ts";

const [COMMA, POINT, COLON, BACKSLASH, OPENING_BRACE, CLOSING_BRACE] = Buffer.from(",.:\\{}");
const [NULL, TRUE, FALSE] = ["null", "true", "false"].map((word) => Uint8Array.from(Buffer.from(word)));
const [TEXT, NUMBER, BOOLEAN] = [0, 1, 2];
const KINDS = { string: TEXT, number: NUMBER, boolean: BOOLEAN };
const ESCAPE = /^\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/;
/** With no exponent and a short whole part, it cannot be an integer that must keep its digits. */
const LONG_FRACTION = /^-?(?:0|[1-9]\d{0,14})\.\d+$/;

function standsAt(word: Uint8Array, bytes: Uint8Array, at: number): boolean {
  for (let index = 0; index < word.length; index++) if (bytes[at + index] !== word[index]) return false;
  return true;
}

function afterSpaces(bytes: Uint8Array, from: number): number {
  let at = from;
  while (bytes[at] === SPACE) at++;
  return at;
}

/** Each of these three returns where the value ends, or -1 if it is not one of its type. */
function scanText(bytes: Buffer, from: number, ends: Int32Array, cell: number): number {
  if (bytes[from] !== QUOTE) return -1;
  let isPlain = true;
  let at = from + 1;
  for (let byte = bytes[at]; byte !== QUOTE; byte = bytes[++at]) {
    if (byte < SPACE) return -1;
    if (byte > LAST_ASCII || byte === BACKSLASH) isPlain = false;
    if (byte === BACKSLASH && !ESCAPE.test(bytes.toString("latin1", at++, at + 5))) return -1;
  }
  ends[2 * cell] = from + 1;
  ends[2 * cell + 1] = isPlain ? at : ~at;
  return at + 1;
}

function scanNumber(bytes: Buffer, from: number, numbers: Float64Array, cell: number): number {
  let to = from;
  while (bytes[to] > COMMA && bytes[to] !== CLOSING_BRACE) to++;
  if (readPlainNumber(bytes, from, to, POINT, numbers, cell)) return to;
  const text = bytes.toString("latin1", from, to);
  numbers[cell] = Number(text);
  return LONG_FRACTION.test(text) ? to : -1;
}

function scanBoolean(bytes: Buffer, from: number, numbers: Float64Array, cell: number): number {
  const word = bytes[from] === TRUE[0] ? TRUE : FALSE;
  numbers[cell] = Number(word === TRUE);
  return standsAt(word, bytes, from) ? from + word.length : -1;
}

export class JsonScanner implements LineScanner {
  readonly #names: Uint8Array[];
  readonly #kinds: Uint8Array;
  readonly #places: Int32Array;
  readonly #timeColumn: number;
  readonly #timePlace: number;

  constructor(layout: LineLayout) {
    const { byColumn, timeColumn, time } = cellPlaces(layout);
    this.#names = layout.columns.map(({ name }) => Uint8Array.from(Buffer.from(JSON.stringify(name))));
    this.#kinds = Uint8Array.from(layout.columns, ({ type }) => KINDS[type]);
    this.#places = Int32Array.from(byColumn);
    this.#timeColumn = timeColumn;
    this.#timePlace = time;
  }

  scan(bytes: Buffer, view: DataView, from: number, { numbers, ends }: Cells, firstCell: number): number {
    const names = this.#names;
    let at = from;
    for (let column = 0; column < names.length; column++) {
      if (bytes[at] !== (column === 0 ? OPENING_BRACE : COMMA)) return -1;
      at = afterSpaces(bytes, at + 1);
      if (!standsAt(names[column], bytes, at)) return -1;
      at += names[column].length;
      if (bytes[at] !== COLON) return -1;
      const start = afterSpaces(bytes, at + 1);
      const cell = firstCell + this.#places[column];
      const kind = this.#kinds[column];
      if (bytes[start] === NULL[0] && standsAt(NULL, bytes, start)) {
        if (kind === TEXT) ends[2 * cell] = NO_TEXT;
        else numbers[cell] = Number.NaN;
        at = start + NULL.length;
      } else if (kind === TEXT) at = scanText(bytes, start, ends, cell);
      else if (kind === NUMBER) at = scanNumber(bytes, start, numbers, cell);
      else at = scanBoolean(bytes, start, numbers, cell);
      if (at < 0) return -1;
      if (column === this.#timeColumn)
        readIsoTime(bytes, view, start + 1, at - 1, numbers, firstCell + this.#timePlace);
    }
    at = afterSpaces(bytes, at);
    if (bytes[at++] !== CLOSING_BRACE) return -1;
    if (bytes[at] === RETURN) at++;
    return bytes[at] === NEWLINE ? at + 1 : -1;
  }

  decode(bytes: Buffer, from: number, to: number): string {
    return JSON.parse(bytes.toString("utf8", from - 1, to + 1));
  }
}
