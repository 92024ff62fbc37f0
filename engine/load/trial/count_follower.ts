// For a target that only counts: turns its count into finished rows, for as long as the count can be one of rows.

import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { nowUs } from "../../runtime/clock.ts";
import { deadline } from "../deadline.ts";
import type { Link } from "./link.ts";

const POLL_MS = 10;
/** A count that has not moved for this long stands still. */
const STANDSTILL_MS = 200;
/** A count may be this far ahead of the rows sent, as after a retry. Further ahead, it would hide an overload. */
const AHEAD = { rows: 5, share: 0.01 };

export class CountFollower {
  readonly #link: Link;
  readonly #completed: () => Promise<number>;
  #base = 0;
  #count = 0;

  constructor(link: Link, completed: () => Promise<number>) {
    this.#link = link;
    this.#completed = completed;
  }

  /** The count must stand still first: an earlier trial's backlog would pass for this one's rows. */
  async start(): Promise<void> {
    const { timeoutMs, leftoversMs = 0 } = this.#link.plan;
    await this.#read();
    await this.#awaitStandstill(timeoutMs + leftoversMs, () => this.#read());
    this.#base = this.#count;
    void this.#follow();
  }

  /** A count that seems to have reached the last row may only be passing it. */
  confirmEnd(): Promise<void> {
    return this.#awaitStandstill(this.#link.plan.timeoutMs);
  }

  /** `refresh` reads the count while nothing else does. */
  async #awaitStandstill(limitMs: number, refresh?: () => Promise<void>): Promise<void> {
    const link = this.#link;
    const endUs = nowUs() + limitMs * 1000;
    while (!link.stopped) {
      const earlier = this.#count;
      await sleep(STANDSTILL_MS);
      await refresh?.();
      if (this.#count === earlier) return;
      if (nowUs() > endUs)
        link.fail(
          "completed() keeps rising while nothing is sent. Count only the rows that Weir sends. If it is an earlier backlog, let it drain or raise --timeout",
        );
    }
  }

  async #read(): Promise<void> {
    const link = this.#link;
    const { timeoutMs } = link.plan;
    try {
      this.#count = await deadline(timeoutMs, this.#completed(), `it gave no count for ${timeoutMs / 1000} s`);
    } catch (thrown) {
      link.fail(`completed() failed: ${messageOf(thrown)}`);
    }
  }

  async #follow(): Promise<void> {
    const link = this.#link;
    const { total } = link.ledger;
    while (!link.over && !link.stopped) {
      await this.#read();
      const rows = this.#count - this.#base;
      if (rows - total.sent > Math.max(AHEAD.rows, AHEAD.share * total.sent))
        link.fail(
          `completed() counted ${rows} rows when ${total.sent} had been sent, so it cannot show whether the target keeps up. Count each row once: an offset also counts transaction markers, retries and other senders' rows`,
        );
      const before = total.received;
      link.ledger.finished(rows, nowUs());
      if (total.received > before) link.heard(nowUs(), true);
      await sleep(POLL_MS);
    }
  }
}
