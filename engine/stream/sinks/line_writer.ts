// Values, and texts that are still a file's bytes, as the bytes of CSV or JSON.
import { LAST_ASCII, QUOTE, SPACE } from "../../tables/scan/bytes.ts";
import type { Lines } from "../../tables/scan/lines.ts";

const [COMMA, MINUS, POINT, ZERO, BACKSLASH] = Buffer.from(",-.0\\");
const FIRST_BYTES = 2 ** 17;
const MOST_BYTES_IN_A_CHARACTER = 3;
/** Below this, and with at most six decimals, a number has at most 15 digits. It then has one spelling. */
const PLAIN_LIMIT = 1e9;
const MILLION = 1e6;
const LONGEST_PLAIN_NUMBER = "-999999999.999999".length;
const OPENS_FORMULA = Uint8Array.from({ length: 256 }, (_, byte) => Number("=+-@".includes(String.fromCharCode(byte))));

/** A spreadsheet would run text that opens like a formula. A dash, an amount or a telephone number is none. */
function isFormula(text: string): boolean {
  return /^[=+\-@\t\r]/.test(text) && !/^[+-][\d ().,/%-]*$/.test(text) && Number.isNaN(Number(text));
}

/** Whether any of a word's bytes, which are all ASCII, is the byte that `repeated` has four times. */
const hasByte = (word: number, repeated: number): number => ((word ^ repeated) - 0x01010101) & 0x80808080;

export class LineWriter {
  length = 0;
  /** How many texts were kept from being formulas. */
  escaped = 0;
  #bytes = Buffer.allocUnsafeSlow(FIRST_BYTES);
  #view = new DataView(this.#bytes.buffer);
  readonly #escapesFormulas: boolean;

  constructor(escapesFormulas: boolean) {
    this.#escapesFormulas = escapesFormulas;
  }

  /** The first bytes, or all. They hold until the next write, and the others are dropped. */
  take(length = this.length): Buffer {
    this.length = 0;
    return this.#bytes.subarray(0, length);
  }

  byte(byte: number): void {
    this.#reserve(1);
    this.#bytes[this.length++] = byte;
  }

  /** Writes the text as it is. */
  raw(text: string): void {
    this.#reserve(text.length * MOST_BYTES_IN_A_CHARACTER);
    const bytes = this.#bytes;
    const { length } = this;
    let codes = 0;
    for (let at = 0; at < text.length; at++) codes |= bytes[length + at] = text.charCodeAt(at);
    this.length += codes > LAST_ASCII ? bytes.write(text, length) : text.length;
  }

  csv(value: unknown): void {
    if (typeof value === "number") this.#number(value);
    else if (typeof value === "string") this.#csvText(value);
    else if (value instanceof Date) this.#number(value.getTime());
    else if (typeof value === "boolean" || typeof value === "bigint") this.raw(String(value));
    else if (typeof value === "object" && value !== null) this.#quotedIfNeeded(JSON.stringify(value) ?? "");
    else if (value != null) throw new Error(`a ${typeof value} cannot be written. Give the field a value.`);
  }

  json(value: unknown): void {
    if (Number.isFinite(value)) this.#number(value as number);
    else this.raw(JSON.stringify(value) ?? "null");
  }

  csvCell(lines: Lines, cell: number): void {
    const from = lines.ends[2 * cell];
    const to = lines.ends[2 * cell + 1];
    if ((from | to) < 0 || OPENS_FORMULA[lines.bytes[from]] === 1) this.csv(lines.textAt(cell));
    else if (!this.#copy(lines, from, to, COMMA)) this.#copyInQuotes(lines, from, to, QUOTE);
  }

  jsonCell(lines: Lines, cell: number): void {
    const from = lines.ends[2 * cell];
    const to = lines.ends[2 * cell + 1];
    if ((from | to) < 0 || !this.#copyInQuotes(lines, from, to, BACKSLASH)) this.json(lines.textAt(cell));
  }

  #reserve(more: number): void {
    if (this.length + more > this.#bytes.length) this.#grow(2 * (this.length + more));
  }

  #grow(size: number): void {
    const grown = Buffer.allocUnsafeSlow(size);
    this.#bytes.copy(grown, 0, 0, this.length);
    this.#bytes = grown;
    this.#view = new DataView(grown.buffer);
  }

  /** Copies a text that is simply its bytes, unless it has the byte `unless`. */
  #copy({ bytes, view }: Lines, from: number, to: number, unless: number): boolean {
    this.#reserve(to - from);
    const own = this.#view;
    const repeated = Math.imul(unless, 0x01010101);
    let end = this.length;
    let at = from;
    for (; at + 4 <= to; at += 4, end += 4) {
      const word = view.getInt32(at, true);
      if (hasByte(word, repeated) !== 0) return false;
      own.setInt32(end, word, true);
    }
    for (; at < to; at++, end++) {
      if (bytes[at] === unless) return false;
      own.setUint8(end, bytes[at]);
    }
    this.length = end;
    return true;
  }

  #copyInQuotes(lines: Lines, from: number, to: number, unless: number): boolean {
    this.byte(QUOTE);
    const isCopied = this.#copy(lines, from, to, unless);
    if (isCopied) this.byte(QUOTE);
    else this.length--;
    return isCopied;
  }

  #csvText(text: string): void {
    const first = text.length === 0 ? SPACE : text.charCodeAt(0);
    const escapes = this.#escapesFormulas && (first < SPACE || OPENS_FORMULA[first & 255] === 1) && isFormula(text);
    if (escapes) this.escaped++;
    this.#quotedIfNeeded(escapes ? `'${text}` : text);
  }

  #quotedIfNeeded(text: string): void {
    this.raw(/[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  }

  /** As `String` spells it, which is several times as slow. */
  #number(value: number): void {
    const size = Math.abs(value);
    const millionths = Math.floor(size * MILLION + 0.5);
    if (size < PLAIN_LIMIT && millionths / MILLION === size) this.#decimal(value < 0, size | 0, millionths);
    else this.raw(String(value));
  }

  #decimal(isNegative: boolean, whole: number, millionths: number): void {
    this.#reserve(LONGEST_PLAIN_NUMBER);
    const bytes = this.#bytes;
    let at = this.length;
    if (isNegative) bytes[at++] = MINUS;
    for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) at++;
    let place = at++;
    let rest = whole;
    do {
      bytes[place--] = ZERO + (rest % 10);
      rest = (rest / 10) | 0;
    } while (rest > 0);
    let fraction = (millionths - whole * MILLION) | 0;
    if (fraction > 0) bytes[at++] = POINT;
    for (; fraction > 0; fraction = ((fraction % 100_000) * 10) | 0) bytes[at++] = ZERO + ((fraction / 100_000) | 0);
    this.length = at;
  }
}
