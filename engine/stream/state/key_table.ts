// Numbers its keys from 0 as they come, so that what is kept for them can lie in one array.
import type { Key } from "../../job/keys.ts";
import { LAST_ASCII } from "../../tables/scan/bytes.ts";
import type { Lines } from "../../tables/scan/lines.ts";
import { IntegerIndex } from "./integer_index.ts";
import { LINES_AT_ONCE, TextIndex } from "./text_index.ts";

/** With fewer keys, a map is as quick and far smaller. */
const MANY_KEYS = 256;
const LONGEST_INDEXED = 256;
const scratch = new DataView(new ArrayBuffer(LONGEST_INDEXED));

const isInteger = (key: Key): key is number => typeof key === "number" && (key | 0) === key;

/** Puts a key's bytes in `scratch`, and returns whether it is one that a text index takes. */
function encodeAscii(key: Key): key is string {
  if (typeof key !== "string" || key.length > LONGEST_INDEXED) return false;
  for (let at = 0; at < key.length; at++) {
    const code = key.charCodeAt(at);
    if (code > LAST_ASCII) return false;
    scratch.setUint8(at, code);
  }
  return true;
}

/** The numbers of the keys in the next lines of a file. */
interface Ahead {
  numbers: Int32Array;
  serial: number;
  firstCell: number;
  endCell: number;
  /** How many of them were asked for. */
  sought: number;
  /** It only keeps V8 from dropping a read. */
  touched: number;
}

/** Each key has `width` values, which begin at its number times that. */
export class KeyTable<Values extends ArrayLike<unknown>> {
  readonly keys: Key[] = [];
  values: Values;
  readonly #width: number;
  #integers: IntegerIndex | undefined;
  /** The keys that are in neither index. */
  #map: Map<Key, number> | undefined;
  /** Made once many keys are sought by their cells in a file. */
  #texts: TextIndex | undefined;
  #ahead: Ahead | undefined;

  constructor(width: number, values: Values) {
    this.#width = width;
    this.values = values;
  }

  /** -1 if it has none. */
  find(key: Key): number {
    if (isInteger(key)) return this.#integers?.find(key) ?? -1;
    if (this.#texts !== undefined && encodeAscii(key)) return this.#texts.find(scratch, 0, key.length);
    return this.#map?.get(key) ?? -1;
  }

  findAt(lines: Lines, cell: number): number {
    const ahead = this.#ahead;
    if (ahead !== undefined) return this.#findAhead(ahead, lines, cell);
    if (this.keys.length >= MANY_KEYS) this.#indexTexts();
    return this.find(lines.textAt(cell));
  }

  #findAhead(ahead: Ahead, lines: Lines, cell: number): number {
    ahead.sought++;
    if (lines.serial !== ahead.serial || cell >= ahead.endCell) this.#lookAhead(ahead, lines, cell);
    const number = ahead.numbers[((cell - ahead.firstCell) / lines.width) | 0];
    if (number >= 0) return number;
    // It may have been added since.
    const from = lines.ends[2 * cell];
    const to = lines.ends[2 * cell + 1];
    const isIndexed = (from | to) >= 0 && to - from <= LONGEST_INDEXED;
    return isIndexed ? (this.#texts as TextIndex).find(lines.view, from, to) : this.find(lines.textAt(cell));
  }

  /** It looks as far as the last look was of use: a filter, or rows out of order, may leave it few lines. */
  #lookAhead(ahead: Ahead, lines: Lines, cell: number): void {
    const { numbers } = ahead;
    const count = Math.min(LINES_AT_ONCE, 2 * ahead.sought, lines.count - Math.floor(cell / lines.width));
    (this.#texts as TextIndex).findAll(lines, cell, count, numbers);
    // Reading the values brings them into the cache too.
    for (let line = 0; line < count && this.#width > 0; line++) {
      const base = Math.max(0, numbers[line]) * this.#width;
      if (this.values[base] === this.values[base + this.#width - 1]) ahead.touched++;
    }
    ahead.serial = lines.serial;
    ahead.firstCell = cell;
    ahead.endCell = cell + count * lines.width;
    ahead.sought = 0;
  }

  /** The key must be new. Returns its number. */
  add(key: Key): number {
    this.#enter(key, this.keys.length);
    return this.keys.push(key === 0 ? 0 : key) - 1;
  }

  #enter(key: Key, number: number): void {
    if (isInteger(key)) {
      this.#integers ??= new IntegerIndex(this.values.length / (this.#width || 1));
      this.#integers.add(key, number);
    } else if (this.#texts !== undefined && encodeAscii(key)) {
      this.#texts.add(scratch, 0, key.length, number);
    } else {
      this.#map ??= new Map();
      this.#map.set(key, number);
    }
  }

  #indexTexts(): void {
    this.#texts = new TextIndex();
    this.#ahead = {
      numbers: new Int32Array(LINES_AT_ONCE),
      serial: -1,
      firstCell: 0,
      endCell: 0,
      sought: 0,
      touched: 0,
    };
    this.#map = undefined;
    this.#integers = undefined;
    for (let number = 0; number < this.keys.length; number++) this.#enter(this.keys[number], number);
  }
}
