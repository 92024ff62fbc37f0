/** The first batch is what column types and times are settled from, so it is larger than the rest. */
const FIRST_BATCH = { rows: 5000, characters: 4 * 2 ** 20 };
const LATER_BATCH = { rows: 256, characters: 2 ** 18 };

/** Gathers items into batches, which are closed by a number of rows or of characters. */
export class Batcher<Item> {
  #items: Item[] = [];
  #characters = 0;
  #limit = FIRST_BATCH;

  /** True when the batch is full. */
  add(item: Item, characters: number): boolean {
    this.#characters += characters;
    return this.#items.push(item) >= this.#limit.rows || this.#characters >= this.#limit.characters;
  }

  take(): Item[] {
    this.#characters = 0;
    this.#limit = LATER_BATCH;
    return this.#items.splice(0);
  }
}
