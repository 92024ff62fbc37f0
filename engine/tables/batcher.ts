const LIMITS = {
  /** The first batch is what column types and times are settled from, so it is larger than the rest. */
  first: { rows: 5000, characters: 4 * 2 ** 20 },
  later: { rows: 256, characters: 2 ** 18 },
};

/** Gathers items into batches, which are closed by a number of rows or of characters. */
export class Batcher<Item> {
  #items: Item[] = [];
  #characters = 0;
  #limit: (typeof LIMITS)["first"];

  constructor(batch: keyof typeof LIMITS = "first") {
    this.#limit = LIMITS[batch];
  }

  get hasItems(): boolean {
    return this.#items.length > 0;
  }

  get isFull(): boolean {
    return this.#items.length >= this.#limit.rows || this.#characters >= this.#limit.characters;
  }

  /** True when the batch is full. */
  add(item: Item, characters: number): boolean {
    this.#characters += characters;
    this.#items.push(item);
    return this.isFull;
  }

  take(): Item[] {
    const items = this.#items;
    this.#items = [];
    this.#characters = 0;
    this.#limit = LIMITS.later;
    return items;
  }
}
