// The far ends of long queues of rows. Only a queue's front stays in its key's entry, and the rest waits in pages:
// otherwise taking one row would move all the others, and a store on disk would write them all again.

import type { Key } from "../../job/keys.ts";
import type { Row } from "../compile/row.ts";
import type { Store } from "./store.ts";

/** The most rows in a queue's front, but for those brought forward for a batch, and in a page. */
const PAGE_ROWS = 256;
/** No window starts here, so none closes it. */
export const PAGE_SPACE = Number.POSITIVE_INFINITY;

/** One input's queue for one key and window. */
export interface Queue {
  space: number;
  key: Key;
  input: number;
}

/** By queue, the numbers of its first page and of its next. A checkpoint keeps it. */
export type PageRanges = Map<string, { first: number; next: number }>;

function nameOf({ space, key, input }: Queue): string {
  return `${space}/${input}/${typeof key}/${key}`;
}

/** A page is stored as an entry with one queue. */
export class Overflow {
  readonly #store: Store<Row[][]>;
  readonly #ranges: PageRanges;
  /** The pages begun since `seal`. An older one may be on disk, so it is never added to. */
  readonly #filling = new Map<string, Row[]>();

  constructor(store: Store<Row[][]>, ranges: PageRanges) {
    this.#store = store;
    this.#ranges = ranges;
  }

  get isEmpty(): boolean {
    return this.#ranges.size === 0;
  }

  has(queue: Queue): boolean {
    return !this.isEmpty && this.#ranges.has(nameOf(queue));
  }

  /** Within the store's `using`. */
  push(queue: Queue, front: Row[], row: Row): void {
    if (front.length < PAGE_ROWS && !this.has(queue)) return void front.push(row);
    const name = nameOf(queue);
    const page = this.#filling.get(name);
    if (page !== undefined && page.length < PAGE_ROWS) return void page.push(row);
    const range = this.#ranges.get(name) ?? { first: 0, next: 0 };
    const begun = [row];
    this.#ranges.set(name, range);
    this.#filling.set(name, begun);
    this.#store.set(PAGE_SPACE, `${range.next++}/${name}`, [begun]);
  }

  /** Between one batch and the next. */
  seal(): void {
    if (this.#filling.size > 0) this.#filling.clear();
  }

  /** Moves pages to the queue's front, until it has this many rows or all that there are. */
  async bringForward(queue: Queue, frontOf: () => Row[], rows: number, alsoFetch: [number, Key][] = []): Promise<void> {
    const store = this.#store;
    const name = nameOf(queue);
    const range = this.#ranges.get(name);
    for (let isShort = true; isShort && range !== undefined && range.first < range.next; ) {
      const pageKey = `${range.first}/${name}`;
      await store.using(
        () => [[PAGE_SPACE, pageKey], ...alsoFetch],
        () => {
          const front = frontOf();
          isShort = front.length < rows;
          if (!isShort) return;
          front.push(...(store.get(PAGE_SPACE, pageKey) as Row[][])[0]);
          store.delete(PAGE_SPACE, pageKey);
          if (++range.first === range.next) this.#ranges.delete(name);
        },
      );
    }
  }
}
