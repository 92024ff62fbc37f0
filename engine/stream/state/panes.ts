// An aggregate's state in memory. The sums of all a pane's keys lie in one array, so a key costs no object.
import type { Key } from "../../job/keys.ts";
import type { Merge, Sums } from "../compile/sums.ts";
import type { Context, OperatorMetrics } from "../operator.ts";
import { Budget } from "./budget.ts";
import { KeyTable } from "./key_table.ts";
import { OrderedMap } from "./ordered_map.ts";
import { bytesOf, MAP_ENTRY_BYTES } from "./size.ts";

const SIZED_KEYS = 32;
const PANE_BYTES = 300;

type Pane = KeyTable<Float64Array>;

export class Panes {
  size = 0;
  readonly #budget: Budget;
  readonly #width: number;
  /** The next pane is likely to get as many keys as this one. */
  #latest: Pane | undefined;
  #summedKeys = 0;
  readonly #panes = new OrderedMap<Pane>();

  constructor(context: Pick<Context, "heldBytes" | "job">, width: number) {
    this.#budget = new Budget(context);
    this.#width = width;
  }

  paneAt(startMs: number): Pane {
    const known = this.#panes.get(startMs);
    if (known !== undefined) return known;
    this.#latest = this.#emptyPane(this.#latest?.keys.length ?? 1);
    this.#panes.set(startMs, this.#latest);
    return this.#latest;
  }

  /** Gives a new key empty sums, and returns its number. */
  open(pane: Pane, key: Key): number {
    this.size++;
    return this.#add(pane, key);
  }

  #add(pane: Pane, key: Key): number {
    if (pane.values.length === pane.keys.length * this.#width) {
      const grown = new Float64Array(2 * pane.values.length);
      grown.set(pane.values);
      pane.values = grown;
    }
    return pane.add(key);
  }

  #emptyPane(expectedKeys: number): Pane {
    return new KeyTable(this.#width, new Float64Array(this.#width * Math.ceil(1 + 1.1 * expectedKeys)));
  }

  /** These panes as one, which must not be changed. */
  summed(starts: number[], merge: Merge): Pane {
    const panes = starts.flatMap((startMs) => this.#panes.get(startMs) ?? []);
    if (panes.length === 1) return panes[0];
    const width = this.#width;
    const total = this.#emptyPane(this.#summedKeys);
    for (const { keys, values } of panes) {
      for (let number = 0; number < keys.length; number++) {
        const found = total.find(keys[number]);
        const own = found < 0 ? this.#add(total, keys[number]) : found;
        merge(total.values, width * own, values, width * number);
      }
    }
    this.#summedKeys = total.keys.length;
    return total;
  }

  firstSpace(): number {
    return this.#panes.leastKey;
  }

  drop(startMs: number): void {
    this.size -= this.#panes.get(startMs)?.keys.length ?? 0;
    this.#panes.delete(startMs);
  }

  /** In the shape that every store in memory has in a checkpoint. */
  snapshot(): Map<number, Map<Key, Sums>> {
    const width = this.#width;
    const entriesOf = ({ keys, values }: Pane): Map<Key, Sums> =>
      new Map(keys.map((key, number) => [key, Array.from({ length: width }, (_, at) => values[width * number + at])]));
    return new Map([...this.#panes.entries].map(([startMs, pane]) => [startMs, entriesOf(pane)]));
  }

  restore(saved: unknown): void {
    for (const [startMs, entries] of saved as ReturnType<Panes["snapshot"]>) {
      for (const [key, sums] of entries) {
        const pane = this.paneAt(startMs);
        const number = this.open(pane, key);
        pane.values.set(sums, number * this.#width);
      }
    }
  }

  /** The size is an estimate from a few keys. */
  metrics(): OperatorMetrics {
    const sized = this.#panes.get(this.firstSpace())?.keys.slice(0, SIZED_KEYS) ?? [];
    const keyBytes = sized.reduce((bytes: number, key) => bytes + bytesOf(key), 0) / (sized.length || 1);
    const bytes = this.size * (MAP_ENTRY_BYTES + keyBytes + 8 * this.#width) + PANE_BYTES * this.#panes.entries.size;
    this.#budget.hold(bytes);
    return { state_bytes: Math.round(bytes) };
  }

  close(): void {}
}
