// State in RocksDB, behind a cache that writes back. RocksDB answers only asynchronously, so reads go in batches.
import { mkdir, mkdtemp, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { Awaitable, Context, OperatorMetrics } from "../operator.ts";
import { Budget } from "./budget.ts";
import { openRocks, type Rocks, rocksMetrics } from "./rocks.ts";
import { bytesOf } from "./size.ts";
import { firstOf, type Key, SCAN_ENTRIES, type Store } from "./store.ts";

const ENTRY_BYTES = 120;
const METRICS_MS = 250;

/** An entry without a value records that the key is absent. */
interface Entry<Value> {
  value: Value | undefined;
  dirty: boolean;
  bytes: number;
}

function addressOf(space: number, key: Key): string {
  return `${space}/${typeof key === "string" ? JSON.stringify(key) : key}`;
}

function keyOf(address: string): Key {
  const text = address.slice(address.indexOf("/") + 1);
  return /^(NaN|-?Infinity)$/.test(text) ? Number(text) : JSON.parse(text);
}

/** "0" follows "/". */
function rangeOf(space: number): { gte: Buffer; lt: Buffer } {
  return { gte: Buffer.from(`${space}/`), lt: Buffer.from(`${space}0`) };
}

export class DiskStore<Value> implements Store<Value> {
  readonly size = null;
  readonly #rocks: Rocks;
  readonly #budget: Budget;
  readonly #limitBytes: number;
  /** Least recently used first. */
  readonly #cache = new Map<string, Entry<Value>>();
  readonly #changed = new Map<string, Entry<Value>>();
  readonly #counts = { cache_lookups: 0, cache_misses: 0 };
  #spaces = new Set<number>();
  #bytes = 0;
  #stored: OperatorMetrics = {};
  #metricsAtMs = 0;

  static async open<Value>(
    context: Pick<Context, "heldBytes" | "job" | "workFolder">,
    cacheBytes: number,
  ): Promise<DiskStore<Value>> {
    return new DiskStore(
      await openRocks(await mkdtemp(join(context.workFolder, "store-"))),
      new Budget(context),
      cacheBytes,
    );
  }

  private constructor(rocks: Rocks, budget: Budget, cacheBytes: number) {
    this.#rocks = rocks;
    this.#budget = budget;
    this.#limitBytes = cacheBytes;
  }

  async using(wanted: () => [number, Key][], work: () => void): Promise<void> {
    const missing = new Map<string, Entry<Value>>();
    for (const [space, key] of wanted()) {
      const address = addressOf(space, key);
      const cached = this.#cache.get(address);
      const entry = cached ?? { value: undefined, dirty: false, bytes: 0 };
      this.#counts.cache_lookups++;
      if (cached) this.#cache.delete(address);
      else this.#changed.set(address, entry);
      this.#cache.set(address, entry);
      // A space that was never written needs no visit to the disk.
      if (!cached && this.#spaces.has(space)) missing.set(address, entry);
    }
    if (missing.size > 0) await this.#fetch(missing);
    work();
    await this.#evict();
    if (performance.now() < this.#metricsAtMs) return;
    this.#metricsAtMs = performance.now() + METRICS_MS;
    this.#stored = await rocksMetrics(this.#rocks);
  }

  get(space: number, key: Key): Value | undefined {
    return this.#cache.get(addressOf(space, key))?.value;
  }

  set(space: number, key: Key, value: Value | undefined): void {
    const address = addressOf(space, key);
    const entry = Object.assign(this.#cache.get(address) ?? { bytes: 0 }, { value, dirty: true });
    this.#cache.set(address, entry);
    this.#changed.set(address, entry);
    if (value !== undefined) this.#spaces.add(space);
  }

  update(space: number, key: Key, create: () => Value): Value {
    const value = this.get(space, key) ?? create();
    this.set(space, key, value);
    return value;
  }

  delete(space: number, key: Key): void {
    this.set(space, key, undefined);
  }

  firstSpace(): number {
    return firstOf(this.#spaces);
  }

  async *scan(space: number): AsyncIterable<[Key, Value][]> {
    if (!this.#spaces.has(space)) return;
    await this.#writeBack(this.#cached(space));
    const entries: [Key, Value][] = [];
    for await (const { key, value } of this.#rocks.iterator(rangeOf(space), { capacity: SCAN_ENTRIES })) {
      if (entries.push([keyOf(key.toString()), deserialize(value)]) === SCAN_ENTRIES) yield entries.splice(0);
    }
    if (entries.length > 0) yield entries;
  }

  drop(space: number): Awaitable<void> {
    if (!this.#spaces.delete(space)) return;
    for (const [address, entry] of this.#cached(space)) this.#forget(address, entry);
    this.#budget.hold(this.#bytes);
    const { gte, lt } = rangeOf(space);
    return this.#write((batch) => batch.tryDeleteRange(gte, lt));
  }

  /** The whole store, in blocks that each open with their length. */
  async snapshot(file: string): Promise<unknown> {
    await this.#writeBack([...this.#cache]);
    await mkdir(dirname(file), { recursive: true });
    const handle = await open(file, "w");
    const pairs: Buffer[] = [];
    const append = (): Promise<void> => {
      const block = serialize(pairs.splice(0));
      const length = Buffer.alloc(4);
      length.writeUInt32LE(block.length);
      return handle.appendFile(Buffer.concat([length, block]));
    };
    try {
      for await (const { key, value } of this.#rocks.iterator({}, { capacity: SCAN_ENTRIES })) {
        if (pairs.push(key, value) >= 2 * SCAN_ENTRIES) await append();
      }
      await append();
    } finally {
      await handle.close();
    }
    return this.#spaces;
  }

  async restore(saved: unknown, file: string): Promise<void> {
    this.#spaces = saved as Set<number>;
    const handle = await open(file);
    try {
      for (const length = Buffer.alloc(4); (await handle.read(length, 0, 4)).bytesRead === 4; ) {
        const pairs: Buffer[] = deserialize(
          (await handle.read(Buffer.alloc(length.readUInt32LE()), 0, length.readUInt32LE())).buffer,
        );
        await this.#write((batch) => {
          for (let at = 0; at < pairs.length; at += 2) batch.tryPut(pairs[at], pairs[at + 1]);
        });
      }
    } finally {
      await handle.close();
    }
  }

  metrics(): OperatorMetrics {
    return { ...this.#stored, ...this.#counts };
  }

  close(): Promise<void> {
    return this.#rocks.close();
  }

  async #fetch(missing: Map<string, Entry<Value>>): Promise<void> {
    this.#counts.cache_misses += missing.size;
    const batch = this.#rocks.read();
    const reads = [...missing].map(async ([address, entry]) => {
      const stored = await batch.get(Buffer.from(address));
      if (stored !== null) entry.value = deserialize(stored);
    });
    await Promise.all([batch.flush(), ...reads]).finally(() => batch.destroy());
  }

  async #evict(): Promise<void> {
    for (const [address, entry] of this.#changed) {
      const bytes = ENTRY_BYTES + address.length + bytesOf(entry.value);
      this.#bytes += bytes - entry.bytes;
      entry.bytes = bytes;
    }
    this.#changed.clear();
    const targetBytes = Math.min(this.#limitBytes, this.#bytes * (1 - this.#budget.hold(this.#bytes)));
    const victims: [string, Entry<Value>][] = [];
    for (const victim of this.#bytes > targetBytes ? this.#cache : []) {
      if (this.#bytes <= targetBytes) break;
      victims.push(victim);
      this.#forget(...victim);
    }
    this.#budget.hold(this.#bytes);
    await this.#writeBack(victims);
  }

  #cached(space: number): [string, Entry<Value>][] {
    return [...this.#cache].filter(([address]) => address.startsWith(`${space}/`));
  }

  #forget(address: string, entry: Entry<Value>): void {
    this.#cache.delete(address);
    this.#bytes -= entry.bytes;
  }

  #writeBack(entries: [string, Entry<Value>][]): Awaitable<void> {
    const dirty = entries.filter(([, entry]) => entry.dirty);
    if (dirty.length === 0) return;
    return this.#write((batch) => {
      for (const [address, entry] of dirty) {
        entry.dirty = false;
        if (entry.value === undefined) batch.tryDelete(Buffer.from(address));
        else batch.tryPut(Buffer.from(address), serialize(entry.value));
      }
    });
  }

  async #write(fill: (batch: ReturnType<Rocks["write"]>) => void): Promise<void> {
    const batch = this.#rocks.write();
    fill(batch);
    await batch.flush().finally(() => batch.destroy());
  }
}
