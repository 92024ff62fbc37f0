/** A binary heap, least first. It works in the array that it is given, which must be empty, sorted or a heap's. */
export class Heap<Item> {
  readonly #items: Item[];
  readonly #compare: (a: Item, b: Item) => number;

  constructor(compare: (a: Item, b: Item) => number, items: Item[] = []) {
    this.#compare = compare;
    this.#items = items;
  }

  get size(): number {
    return this.#items.length;
  }

  get least(): Item | undefined {
    return this.#items[0];
  }

  push(item: Item): void {
    const items = this.#items;
    let at = items.length;
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (this.#compare(items[parent], item) <= 0) break;
      items[at] = items[parent];
      at = parent;
    }
    items[at] = item;
  }

  pop(): Item | undefined {
    const items = this.#items;
    const least = items[0];
    const last = items.pop() as Item;
    if (items.length === 0) return least;
    let at = 0;
    for (let child = 1; child < items.length; child = 2 * at + 1) {
      if (child + 1 < items.length && this.#compare(items[child + 1], items[child]) < 0) child++;
      if (this.#compare(last, items[child]) <= 0) break;
      items[at] = items[child];
      at = child;
    }
    items[at] = last;
    return least;
  }
}

const ascending = (a: number, b: number): number => a - b;

/** A map by number that knows its least key. */
export class OrderedMap<Value> {
  /** Only for reading, and for a checkpoint. */
  readonly entries: Map<number, Value>;
  /** A deleted key stays until it comes to the top, or until such keys are the greater part. */
  #keys = new Heap(ascending);

  constructor(entries = new Map<number, Value>()) {
    this.entries = entries;
    this.#rebuild();
  }

  /** Infinity when there is none. */
  get leastKey(): number {
    return this.#keys.least ?? Number.POSITIVE_INFINITY;
  }

  get(key: number): Value | undefined {
    return this.entries.get(key);
  }

  set(key: number, value: Value): void {
    if (!this.entries.has(key)) this.#keys.push(key);
    this.entries.set(key, value);
  }

  delete(key: number): void {
    this.entries.delete(key);
    while (this.#keys.size > 0 && !this.entries.has(this.leastKey)) this.#keys.pop();
    if (this.#keys.size > 2 * this.entries.size) this.#rebuild();
  }

  #rebuild(): void {
    this.#keys = new Heap(ascending, [...this.entries.keys()].sort(ascending));
  }
}
