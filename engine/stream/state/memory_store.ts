import type { Key } from "../../job/keys.ts";
import type { Context, OperatorMetrics } from "../operator.ts";
import { Budget } from "./budget.ts";
import { OrderedMap } from "./ordered_map.ts";
import { bytesOf, MAP_ENTRY_BYTES } from "./size.ts";
import { SCAN_ENTRIES, type Store } from "./store.ts";

const SIZED_ENTRIES = 32;
const SIZED_SPACES = 64;

function* inBatches<Value>(map: Map<Key, Value>): Iterable<[Key, Value][]> {
  const entries = map.entries();
  for (let left = map.size; left > 0; left -= SCAN_ENTRIES) yield nextBatch(entries, Math.min(left, SCAN_ENTRIES));
}

/** Apart from the generator, whose loops V8 optimises less well. */
function nextBatch<Entry>(entries: Iterator<Entry>, count: number): Entry[] {
  const batch = new Array<Entry>(count);
  for (let at = 0; at < count; at++) batch[at] = entries.next().value;
  return batch;
}

export class MemoryStore<Value> implements Store<Value> {
  readonly #budget: Budget;
  #spaces = new OrderedMap<Map<Key, Value>>();
  #size = 0;
  /** Neighbouring rows are nearly always in one window. */
  #latestSpace = Number.NaN;
  #latest = new Map<Key, Value>();

  constructor(context: Pick<Context, "heldBytes" | "job">) {
    this.#budget = new Budget(context);
  }

  get size(): number {
    return this.#size;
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
    }
    this.#size -= this.#latest.size;
    this.#size += this.#latest.set(key, value).size;
  }

  update(space: number, key: Key, create: () => Value): Value {
    const found = this.get(space, key);
    if (found !== undefined) return found;
    const value = create();
    this.set(space, key, value);
    return value;
  }

  delete(space: number, key: Key): void {
    if (this.#spaces.get(space)?.delete(key)) this.#size--;
  }

  firstSpace(): number {
    return this.#spaces.leastKey;
  }

  spaces(): number[] {
    return [...this.#spaces.entries.keys()];
  }

  scan(space: number): Iterable<[Key, Value][]> {
    return inBatches(this.#spaces.get(space) ?? new Map());
  }

  drop(space: number): void {
    this.#size -= this.#spaces.get(space)?.size ?? 0;
    this.#spaces.delete(space);
    this.#latestSpace = Number.NaN;
  }

  snapshot(): unknown {
    return this.#spaces.entries;
  }

  restore(saved: unknown): void {
    this.#spaces = new OrderedMap(saved as Map<number, Map<Key, Value>>);
    for (const { size } of this.#spaces.entries.values()) this.#size += size;
  }

  /** The size is an estimate from a few entries of a few spaces. */
  metrics(): OperatorMetrics {
    const sized = { spaces: 0, entries: 0, bytes: 0 };
    for (const entries of this.#spaces.entries.values()) {
      let count = 0;
      let sampledBytes = 0;
      for (const [key, value] of entries) {
        sampledBytes += MAP_ENTRY_BYTES + bytesOf(key) + bytesOf(value);
        if (++count === SIZED_ENTRIES) break;
      }
      if (count === 0) continue;
      sized.bytes += (sampledBytes / count) * entries.size;
      sized.entries += entries.size;
      if (++sized.spaces === SIZED_SPACES) break;
    }
    const bytes = sized.entries === 0 ? 0 : (sized.bytes / sized.entries) * this.#size;
    this.#budget.hold(bytes);
    return { state_bytes: Math.round(bytes) };
  }

  close(): void {}
}
