// A job's memory budget, which all its stores share.
import { USABLE_SHARE } from "../../formats/recording.ts";
import type { Context } from "../operator.ts";

/** Above each share of usable memory, the share of itself that a cache gives up after a batch. */
const EVICTION = [
  { above: 0.9, share: 0.5 },
  { above: 0.8, share: 0.1 },
  { above: 0.7, share: 0.02 },
];

/** One store's part in the budget. */
export class Budget {
  readonly #held: BigInt64Array;
  readonly #usableBytes: number;
  #ownBytes = 0;

  constructor({ heldBytes, job }: Pick<Context, "heldBytes" | "job">) {
    this.#held = heldBytes;
    this.#usableBytes = (job.settings.memory ?? Number.POSITIVE_INFINITY) * USABLE_SHARE;
  }

  /** Says what the store holds now, and returns the share of it to evict. */
  hold(bytes: number): number {
    const change = Math.round(bytes) - this.#ownBytes;
    this.#ownBytes += change;
    const used = (Number(Atomics.add(this.#held, 0, BigInt(change))) + change) / this.#usableBytes;
    return EVICTION.find(({ above }) => used > above)?.share ?? 0;
  }
}
