// State in RocksDB, behind a cache that writes back. RocksDB answers only asynchronously, so reads go in batches.
import { mkdir, mkdtemp, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { Key } from "../../job/keys.ts";
import type { Awaitable, Context, OperatorMetrics } from "../operator.ts";
import { Budget } from "./budget.ts";
import { OrderedMap } from "./ordered_map.ts";
import { failToWrite, openRocks, type Rocks, rocksMetrics } from "./rocks.ts";
import { bytesOf } from "./size.ts";
import { SCAN_ENTRIES, type Store } from "./store.ts";

const ENTRY_BYTES = 120;
const SUMS_SPACE = Number.MIN_SAFE_INTEGER;
const METRICS_MS = 250;
/** An entry can be a whole batch of rows, so a checkpoint reads few at a time, and writes blocks of about this size. */
const SNAPSHOT_ENTRIES = 64;
const BLOCK_BYTES = 2 ** 20;

/** An entry without a value records that the key is absent. */
interface Entry<Value> {
  space: number;
  value: Value | undefined;
  dirty: boolean;
  bytes: number;
}

interface Space {
  /** The addresses of its entries in the cache. */
  cached: Set<string>;
  /** Some entry of it may be in RocksDB. */
  onDisk: boolean;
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
  readonly #folder: string;
  readonly #budget: Budget;
  readonly #limitBytes: number;
  /** Least recently used first. */
  readonly #cache = new Map<string, Entry<Value>>();
  readonly #changed = new Map<string, Entry<Value>>();
  readonly #counts = { cache_lookups: 0, cache_misses: 0 };
  #spaces = new OrderedMap<Space>();
  #bytes = 0;
  #stored: OperatorMetrics = {};
  #metricsAtMs = 0;

  static async open<Value>(
    context: Pick<Context, "heldBytes" | "job" | "workFolder">,
    cacheBytes: number,
  ): Promise<DiskStore<Value>> {
    const folder = await mkdtemp(join(context.workFolder, "store-"));
    return new DiskStore(await openRocks(folder), folder, new Budget(context), cacheBytes);
  }

  private constructor(rocks: Rocks, folder: string, budget: Budget, cacheBytes: number) {
    this.#rocks = rocks;
    this.#folder = folder;
    this.#budget = budget;
    this.#limitBytes = cacheBytes;
  }

  async using(wanted: () => [number, Key][], work: () => void): Promise<void> {
    const missing = new Map<string, Entry<Value>>();
    for (const [space, key] of wanted()) {
      const address = addressOf(space, key);
      const cached = this.#cache.get(address);
      const entry = cached ?? { space, value: undefined, dirty: false, bytes: 0 };
      this.#counts.cache_lookups++;
      if (cached) this.#cache.delete(address);
      else this.#changed.set(address, entry);
      this.#cache.set(address, entry);
      if (cached) continue;
      const known = this.#spaces.get(space);
      known?.cached.add(address);
      if (known?.onDisk) missing.set(address, entry);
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
    const entry = Object.assign(this.#cache.get(address) ?? { space, bytes: 0 }, { value, dirty: true });
    this.#cache.set(address, entry);
    this.#changed.set(address, entry);
    if (value !== undefined && !this.#spaces.get(space)) this.#spaces.set(space, { cached: new Set(), onDisk: false });
    this.#spaces.get(space)?.cached.add(address);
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
    return this.#spaces.leastKey;
  }

  spaces(): number[] {
    return [...this.#spaces.entries.keys()];
  }

  async *scan(space: number): AsyncIterable<[Key, Value][]> {
    const entries: [Key, Value][] = [];
    if (this.#spaces.get(space)?.onDisk) {
      await this.#writeBack(this.#cached(space));
      for await (const { key, value } of this.#rocks.iterator(rangeOf(space), { capacity: SCAN_ENTRIES })) {
        if (entries.push([keyOf(key.toString()), deserialize(value)]) === SCAN_ENTRIES) yield entries.splice(0);
      }
    } else {
      for (const [address, { value }] of this.#cached(space))
        if (value !== undefined && entries.push([keyOf(address), value]) === SCAN_ENTRIES) yield entries.splice(0);
    }
    if (entries.length > 0) yield entries;
  }

  /**
   * Each key of these spaces once, with the sum of its values in their order. `add` must change neither of its two.
   * The sums may be too many for the cache, so they get a space of their own.
   */
  async *scanSums(spaces: number[], add: (a: Value, b: Value) => Value): AsyncIterable<[Key, Value][]> {
    for (const space of spaces) {
      for await (const entries of this.scan(space)) {
        await this.using(
          () => entries.map(([key]) => [SUMS_SPACE, key]),
          () => {
            for (const [key, value] of entries) {
              const before = this.get(SUMS_SPACE, key);
              this.set(SUMS_SPACE, key, before === undefined ? value : add(before, value));
            }
          },
        );
      }
    }
    yield* this.scan(SUMS_SPACE);
    await this.drop(SUMS_SPACE);
  }

  drop(space: number): Awaitable<void> {
    const onDisk = this.#spaces.get(space)?.onDisk;
    for (const [address, entry] of this.#cached(space)) this.#forget(address, entry);
    this.#spaces.delete(space);
    this.#budget.hold(this.#bytes);
    if (onDisk) return this.#erase(space);
  }

  /** The whole store, in blocks that each open with their length. */
  async snapshot(file: string): Promise<unknown> {
    await this.#writeBack([...this.#cache]);
    await mkdir(dirname(file), { recursive: true });
    const handle = await open(file, "w");
    const pairs: Buffer[] = [];
    let blockBytes = 0;
    const append = (): Promise<void> => {
      blockBytes = 0;
      const block = serialize(pairs.splice(0));
      const length = Buffer.alloc(4);
      length.writeUInt32LE(block.length);
      return handle.appendFile(Buffer.concat([length, block]));
    };
    try {
      for await (const { key, value } of this.#rocks.iterator({}, { capacity: SNAPSHOT_ENTRIES })) {
        pairs.push(key, value);
        blockBytes += key.length + value.length;
        if (blockBytes >= BLOCK_BYTES) await append();
      }
      await append();
    } finally {
      await handle.close();
    }
    return new Set(this.spaces());
  }

  async restore(saved: unknown, file: string): Promise<void> {
    for (const space of saved as Set<number>) this.#spaces.set(space, { cached: new Set(), onDisk: true });
    const handle = await open(file);
    try {
      const length = Buffer.alloc(4);
      while ((await handle.read(length, 0, 4)).bytesRead === 4) {
        const block = Buffer.alloc(length.readUInt32LE());
        await handle.read(block, 0, block.length);
        const pairs: Buffer[] = deserialize(block);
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

  /** Each deleted range slows every later read until it is compacted, so a small space is deleted key by key. */
  async #erase(space: number): Promise<void> {
    const { gte, lt } = rangeOf(space);
    const keys: Buffer[] = [];
    for await (const { key } of this.#rocks.iterator({ gte, lt }, { capacity: SCAN_ENTRIES })) {
      if (keys.push(key) === SCAN_ENTRIES) return this.#write((batch) => batch.tryDeleteRange(gte, lt));
    }
    await this.#write((batch) => {
      for (const key of keys) batch.tryDelete(key);
    });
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
    for (const victim of this.#cache) {
      if (this.#bytes <= targetBytes) break;
      victims.push(victim);
      this.#forget(...victim);
    }
    this.#budget.hold(this.#bytes);
    await this.#writeBack(victims);
  }

  #cached(space: number): [string, Entry<Value>][] {
    const addresses = [...(this.#spaces.get(space)?.cached ?? [])];
    return addresses.map((address) => [address, this.#cache.get(address) as Entry<Value>]);
  }

  #forget(address: string, entry: Entry<Value>): void {
    this.#cache.delete(address);
    this.#spaces.get(entry.space)?.cached.delete(address);
    this.#bytes -= entry.bytes;
  }

  #writeBack(entries: [string, Entry<Value>][]): Awaitable<void> {
    const dirty = entries.filter(([, entry]) => entry.dirty);
    if (dirty.length === 0) return;
    return this.#write((batch) => {
      for (const [address, entry] of dirty) {
        entry.dirty = false;
        if (entry.value === undefined) batch.tryDelete(Buffer.from(address));
        else {
          batch.tryPut(Buffer.from(address), serialize(entry.value));
          (this.#spaces.get(entry.space) as Space).onDisk = true;
        }
      }
    });
  }

  async #write(fill: (batch: ReturnType<Rocks["write"]>) => void): Promise<void> {
    const batch = this.#rocks.write();
    fill(batch);
    await batch
      .flush()
      .catch((thrown) => failToWrite(this.#folder, thrown))
      .finally(() => batch.destroy());
  }
}
