import TinyQueue from "tinyqueue";

const ascending = (a: number, b: number): number => a - b;

/** A map by number that knows its least key. */
export class OrderedMap<Value> {
  /** Only for reading, and for a checkpoint. */
  readonly entries: Map<number, Value>;
  /** A deleted key stays until it comes to the top, or until such keys are the greater part. */
  #keys: TinyQueue<number>;

  constructor(entries = new Map<number, Value>()) {
    this.entries = entries;
    this.#keys = new TinyQueue([...entries.keys()], ascending);
  }

  /** Infinity when there is none. */
  get leastKey(): number {
    return this.#keys.peek() ?? Number.POSITIVE_INFINITY;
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
    while (this.#keys.length > 0 && !this.entries.has(this.leastKey)) this.#keys.pop();
    if (this.#keys.length > 2 * this.entries.size) this.#keys = new TinyQueue([...this.entries.keys()], ascending);
  }
}
