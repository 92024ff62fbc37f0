// Tumbling windows of one length. Every bound is computed from its window's index, and never by adding lengths:
// with a length such as 0.1 ms, sums drift, and a window would be closed under another start than it was opened.

import type { Key } from "../../job/keys.ts";
import type { Awaitable } from "../operator.ts";
import type { Store } from "./store.ts";

export class Windows {
  readonly #lengthMs: number;
  /** The length is this many parts of a millisecond, so that a start needs only one rounding. */
  readonly #parts: number;
  readonly #partsPerMs: number;

  constructor(lengthMs: number) {
    this.#lengthMs = lengthMs;
    this.#partsPerMs = Number.isInteger(lengthMs) ? 1 : 1e6;
    this.#parts = Math.max(1, Math.round(lengthMs * this.#partsPerMs));
  }

  /** The start of the window that holds this time. */
  startOf(timeMs: number): number {
    if (this.#partsPerMs === 1) return Math.floor(timeMs / this.#lengthMs) * this.#lengthMs;
    const nearest = this.shifted(timeMs, 0);
    return nearest <= timeMs ? nearest : this.shifted(nearest, -1);
  }

  /** The start of the window `count` after the one that starts here. */
  shifted(startMs: number, count: number): number {
    const index = Math.round((startMs * this.#partsPerMs) / this.#parts);
    return ((index + count) * this.#parts) / this.#partsPerMs;
  }

  /** The event time of the results of a window that ends here. */
  resultTime(endMs: number): number {
    return Math.max(endMs - 1, this.shifted(endMs, -1));
  }

  /** At this watermark, no result that is still to come is earlier than this. */
  earliestResult(watermarkMs: number): number {
    return Math.min(watermarkMs, this.resultTime(this.shifted(this.startOf(watermarkMs), 1)));
  }

  /** Shows and then drops each window that has ended by this watermark, earliest first. */
  close<Value>(
    store: Store<Value>,
    watermarkMs: number,
    visit: (entries: [Key, Value][], startMs: number) => Awaitable<void>,
  ): Awaitable<void> {
    const openMs = this.startOf(watermarkMs);
    if (store.firstSpace() >= openMs) return;
    return (async () => {
      for (let startMs = store.firstSpace(); startMs < openMs; startMs = store.firstSpace()) {
        for await (const entries of store.scan(startMs)) await visit(entries, startMs);
        await store.drop(startMs);
      }
    })();
  }
}
