import type { Context, OperatorMetrics } from "../operator.ts";
import { Budget } from "./budget.ts";
import { bytesOf } from "./size.ts";
import { firstOf, type Key, SCAN_ENTRIES, type Store } from "./store.ts";

const SIZED_ENTRIES = 32;
const MAP_ENTRY_BYTES = 40;

export class MemoryStore<Value> implements Store<Value> {
  readonly #budget: Budget;
  #spaces = new Map<number, Map<Key, Value>>();
  #first = Number.POSITIVE_INFINITY;
  /** Neighbouring rows are nearly always in one window. */
  #latestSpace = Number.NaN;
  #latest = new Map<Key, Value>();

  constructor(context: Pick<Context, "heldBytes" | "job">) {
    this.#budget = new Budget(context);
  }

  get size(): number {
    return [...this.#spaces.values()].reduce((count, { size }) => count + size, 0);
  }

  using(_: unknown, work: () => void): void {
    work();
  }

  get(space: number, key: Key): Value | undefined {
    return (space === this.#latestSpace ? this.#latest : this.#spaces.get(space))?.get(key);
  }

  set(space: number, key: Key, value: Value): void {
    if (space !== this.#latestSpace) {
      this.#latest = this.#spaces.get(space) ?? new Map();
      this.#latestSpace = space;
      this.#spaces.set(space, this.#latest);
      this.#first = Math.min(this.#first, space);
    }
    this.#latest.set(key, value);
  }

  update(space: number, key: Key, create: () => Value): Value {
    const found = this.get(space, key);
    if (found !== undefined) return found;
    const value = create();
    this.set(space, key, value);
    return value;
  }

  delete(space: number, key: Key): void {
    this.#spaces.get(space)?.delete(key);
  }

  firstSpace(): number {
    return this.#first;
  }

  *scan(space: number): Iterable<[Key, Value][]> {
    const entries: [Key, Value][] = [];
    for (const entry of this.#spaces.get(space) ?? [])
      if (entries.push(entry) === SCAN_ENTRIES) yield entries.splice(0);
    if (entries.length > 0) yield entries;
  }

  drop(space: number): void {
    this.#spaces.delete(space);
    this.#latestSpace = Number.NaN;
    this.#first = firstOf(this.#spaces.keys());
  }

  snapshot(): unknown {
    return this.#spaces;
  }

  restore(saved: unknown): void {
    this.#spaces = saved as Map<number, Map<Key, Value>>;
    this.#first = firstOf(this.#spaces.keys());
  }

  /** The size is an estimate from a few entries of each space. */
  metrics(): OperatorMetrics {
    let bytes = 0;
    for (const entries of this.#spaces.values()) {
      let count = 0;
      let sampledBytes = 0;
      for (const [key, value] of entries) {
        sampledBytes += MAP_ENTRY_BYTES + bytesOf(key) + bytesOf(value);
        if (++count === SIZED_ENTRIES) break;
      }
      bytes += count && (sampledBytes / count) * entries.size;
    }
    this.#budget.hold(bytes);
    return { state_bytes: Math.round(bytes) };
  }

  close(): void {}
}
