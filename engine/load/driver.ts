// The one load driver. It sends a feed's rows to a target as the pacer says, and tells its own delays from the target's.

import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import { nowUs } from "../runtime/clock.ts";
import type { PlainRow } from "../tables/row_file.ts";
import type { Feed } from "./feeds/feed.ts";
import { countLatency, createCounts } from "./latency_counts.ts";
import type { Ledger } from "./ledger.ts";
import { Pacer } from "./pacer.ts";
import type { Target, Tickets } from "./target.ts";

export const MOST_BATCH_ROWS = 256;
/** For a target that only counts, each send may be a round trip. */
const MOST_COUNTED_BATCH_ROWS = 4096;
/** Answers are read at least this often. */
const TURN_US = 1000;
/** So that an interrupt is noticed between the rows of a slow feed. */
const LONGEST_SLEEP_MS = 50;

export interface Offer {
  feed: Feed;
  startUs: number;
  paced: boolean;
  /** Asked before each batch, with how late its first row is. */
  shouldStop(lateUs: number): boolean;
}

/** The time for which this thread has had nothing to do. */
function idleUs(): number {
  return performance.eventLoopUtilization().idle * 1000;
}

export class Driver {
  /** For each batch, how late it was through Weir's own doing. */
  readonly ownLateness = createCounts();
  /** On a thread that is shared with the target, the time that went to Weir. */
  ownWorkUs = 0;
  /** Since when the target has not been ready for rows. */
  blockedSinceUs: number | undefined;
  lastSentUs = 0;
  /** The longest that a row has waited for the target to be ready. */
  longestWaitUs = 0;
  /** The most rows that were due and not finished, sent or not. */
  peakBacklogRows = 0;
  #behindRows = 0;
  readonly #target: Target;
  readonly #ledger: Ledger;
  #wake = (): void => {};

  constructor(target: Target, ledger: Ledger) {
    this.#target = target;
    this.#ledger = ledger;
  }

  /** Stops waiting for a target that is not ready. */
  interrupt(): void {
    this.#wake();
  }

  /** Due and not done. */
  get backlogRows(): number {
    return this.#ledger.openRows + this.#behindRows;
  }

  /** Returns whether the whole feed was sent. */
  async offer({ feed, startUs, paced, shouldStop }: Offer): Promise<boolean> {
    const { sharedCostUs, completed, replies, room, routeOf } = this.#target;
    const marksRows = !completed && !replies;
    const mostRows = completed ? MOST_COUNTED_BATCH_ROWS : MOST_BATCH_ROWS;
    const pacer = new Pacer({ timetable: feed.timetable, originUs: startUs, rows: feed.length });
    let turnAtUs = 0;
    let excusedUs = 0;
    let ownLateUs = 0;
    let lastDueUs = startUs;
    for (;;) {
      let fromUs = nowUs();
      if (feed.available === 0) await feed.refill();
      const readingUs = nowUs() - fromUs;
      fromUs = nowUs();
      const beat = pacer.beat(fromUs, Math.min(feed.available, room?.() ?? mostRows));
      if (beat.kind === "ended") return true;
      const firstDueUs = pacer.dueAtUs();
      if (shouldStop(fromUs - (paced ? firstDueUs : startUs))) return false;
      if (beat.kind === "sleep") {
        await sleep(Math.min(LONGEST_SLEEP_MS, (beat.untilUs - fromUs) / 1000));
        continue;
      }
      const rows: PlainRow[] = [];
      const tickets: Tickets = { firstId: this.#ledger.total.sent, duesUs: [] };
      const previousDueUs = lastDueUs;
      while (rows.length < beat.rows) {
        const row = feed.take();
        lastDueUs = Math.ceil(paced ? pacer.dueAtUs(pacer.index + rows.length) : fromUs);
        if (marksRows) {
          row.weir_id = tickets.firstId + rows.length;
          row.weir_due_us = lastDueUs;
        }
        tickets.duesUs.push(lastDueUs);
        rows.push(row);
      }
      if (routeOf && !completed) tickets.routes = rows.map((row) => routeOf(row));
      pacer.advance(rows.length);
      this.#behindRows = paced ? beat.behind : 0;
      if (paced) this.peakBacklogRows = Math.max(this.peakBacklogRows, this.backlogRows);
      if (sharedCostUs === undefined) {
        excusedUs = Math.min(excusedUs, fromUs - firstDueUs);
        ownLateUs = fromUs - firstDueUs - excusedUs;
      } else {
        // On a shared thread the clock cannot tell whose time it was. This is the lateness that Weir's work alone would cause.
        const workUs = readingUs + nowUs() - fromUs + sharedCostUs * rows.length;
        this.ownWorkUs += workUs;
        ownLateUs = Math.max(0, ownLateUs + workUs - (lastDueUs - previousDueUs));
      }
      countLatency(this.ownLateness, ownLateUs, rows.length);
      this.#ledger.sent(tickets, completed !== undefined);
      this.lastSentUs = fromUs;
      const busy = this.#target.send(rows, tickets);
      if (busy !== undefined) {
        excusedUs += await this.#waitFor(busy);
        this.longestWaitUs = Math.max(this.longestWaitUs, Math.min(excusedUs, nowUs() - lastDueUs));
      }
      if (nowUs() < turnAtUs) continue;
      await turn();
      turnAtUs = nowUs() + TURN_US;
    }
  }

  /** Returns the part of the wait that was the target's: reading its answers meanwhile is Weir's work. */
  async #waitFor(ready: Promise<unknown>): Promise<number> {
    const before = idleUs();
    this.blockedSinceUs = nowUs();
    await new Promise<unknown>((resolve) => {
      this.#wake = () => resolve(null);
      ready.then(resolve, resolve);
    });
    this.blockedSinceUs = undefined;
    return idleUs() - before;
  }
}
