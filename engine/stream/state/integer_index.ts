// A hash table from 32-bit integers to numbers. It adds a key several times as fast as a Map.

export class IntegerIndex {
  /** For each slot, a key and its number plus 1, or 0. At least half of them stay free. */
  #slots: Int32Array;
  #size = 0;

  constructor(expectedKeys: number) {
    this.#slots = new Int32Array(4 * 2 ** Math.ceil(Math.log2(expectedKeys + 1)));
  }

  /** -1 if it has none. */
  find(key: number): number {
    return this.#slots[this.#slotOf(key) + 1] - 1;
  }

  /** The key must be new. */
  add(key: number, number: number): void {
    if (4 * ++this.#size > this.#slots.length) {
      const old = this.#slots;
      this.#slots = new Int32Array(2 * old.length);
      for (let slot = 0; slot < old.length; slot += 2) if (old[slot + 1] !== 0) this.#put(old[slot], old[slot + 1]);
    }
    this.#put(key, number + 1);
  }

  #put(key: number, value: number): void {
    const slot = this.#slotOf(key);
    this.#slots[slot] = key;
    this.#slots[slot + 1] = value;
  }

  /** The key's own, or the free one where it would go. */
  #slotOf(key: number): number {
    const slots = this.#slots;
    const mask = slots.length - 2;
    let slot = (Math.imul(key, 0x9e3779b1) >>> Math.clz32(mask)) & mask;
    while (slots[slot + 1] !== 0 && slots[slot] !== key) slot = (slot + 2) & mask;
    return slot;
  }
}
