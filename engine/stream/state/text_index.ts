// A hash table from ASCII texts, given as bytes, to numbers. A key is found without making a string of it.
import type { Lines } from "../../tables/scan/lines.ts";

const FIRST_SLOTS = 1024;
export const LINES_AT_ONCE = 128;
const hashes = new Int32Array(LINES_AT_ONCE);

/** A text's word at `at`. The last overlaps the one before it, and a text shorter than a word is padded. */
function wordAt(view: DataView, from: number, at: number, to: number): number {
  if (to - from >= 4) return view.getInt32(Math.min(at, to - 4), true);
  let word = 0;
  for (let last = to - 1; last >= at; last--) word = (word << 8) | view.getUint8(last);
  return word;
}

function hashOf(view: DataView, from: number, to: number): number {
  let hash = to - from;
  for (let at = from; at < to; at += 4) {
    hash = Math.imul(hash ^ wordAt(view, from, at, to), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

export class TextIndex {
  /** For each slot, a hash and the place of its entry, or 0. At least half of them stay free. */
  #slots = new Int32Array(2 * FIRST_SLOTS);
  /** For each text, its number, its length and its words. */
  #entries = new Int32Array(4 * FIRST_SLOTS);
  #end = 1;
  #size = 0;

  /** -1 if it has none. */
  find(view: DataView, from: number, to: number, hash = hashOf(view, from, to)): number {
    const slots = this.#slots;
    const entries = this.#entries;
    const mask = slots.length - 2;
    for (let slot = hash & mask; slots[slot + 1] !== 0; slot = (slot + 2) & mask) {
      const entry = slots[slot + 1];
      if (slots[slot] !== hash || entries[entry + 1] !== to - from) continue;
      let at = from;
      for (let word = entry + 2; at < to && entries[word] === wordAt(view, from, at, to); word++) at += 4;
      if (at >= to) return entries[entry];
    }
    return -1;
  }

  /**
   * Finds the texts of `count` lines from this cell on, and -1 for any that is not simply its bytes. A large table is
   * not in the cache. Each short pass here has many reads under way at once, where one search would wait for each.
   */
  findAll({ view, ends, width }: Lines, cell: number, count: number, numbers: Int32Array): void {
    const slots = this.#slots;
    const entries = this.#entries;
    const mask = slots.length - 2;
    const step = 2 * width;
    for (let line = 0, at = 2 * cell; line < count; line++, at += step)
      hashes[line] = (ends[at] | ends[at + 1]) < 0 ? 0 : hashOf(view, ends[at], ends[at + 1]);
    for (let line = 0; line < count; line++) numbers[line] = slots[(hashes[line] & mask) + 1];
    for (let line = 0; line < count; line++) numbers[line] = entries[numbers[line]];
    for (let line = 0, at = 2 * cell; line < count; line++, at += step)
      numbers[line] = (ends[at] | ends[at + 1]) < 0 ? -1 : this.find(view, ends[at], ends[at + 1], hashes[line]);
  }

  /** The text must be new. */
  add(view: DataView, from: number, to: number, number: number): void {
    const end = this.#end + 2 + Math.ceil((to - from) / 4);
    if (end > this.#entries.length) {
      const grown = new Int32Array(2 * end);
      grown.set(this.#entries);
      this.#entries = grown;
    }
    if (4 * ++this.#size > this.#slots.length) this.#growSlots();
    this.#place(hashOf(view, from, to), this.#end);
    this.#entries[this.#end++] = number;
    this.#entries[this.#end++] = to - from;
    for (let at = from; at < to; at += 4) this.#entries[this.#end++] = wordAt(view, from, at, to);
  }

  #place(hash: number, entry: number): void {
    const mask = this.#slots.length - 2;
    let slot = hash & mask;
    while (this.#slots[slot + 1] !== 0) slot = (slot + 2) & mask;
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = entry;
  }

  #growSlots(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(2 * old.length);
    for (let slot = 0; slot < old.length; slot += 2) if (old[slot + 1] !== 0) this.#place(old[slot], old[slot + 1]);
  }
}
