// A thread's counters, in shared memory: the client can read them while the thread is blocked or deep in a batch.
import { nowUs } from "../../runtime/clock.ts";

const ACCOUNT = 0;
const SINCE_US = 1;
/** At each moment, a thread's time goes to one account: one of these, or an operator's. */
export const IDLE = 2;
export const BACKPRESSURED = 3;
/** A loop's time, until it is divided among its operators at the end of the batch. */
export const IN_LOOP = 4;
/** Offsets from an operator's account. */
export const ROWS_IN = 1;
export const ROWS_OUT = 2;

export function accountOf(stage: number): number {
  return 5 + 3 * stage;
}

export function createCounters(stages: number): Float64Array {
  const counters = new Float64Array(new SharedArrayBuffer(8 * accountOf(stages)));
  counters[ACCOUNT] = IDLE;
  return counters;
}

export function millisecondsOn(counters: Float64Array, account: number): number {
  const closedUs = counters[account];
  const sinceUs = counters[SINCE_US];
  return (closedUs + (counters[ACCOUNT] === account && sinceUs > 0 ? Math.max(0, nowUs() - sinceUs) : 0)) / 1000;
}

export class Meter {
  readonly counters: Float64Array;
  readonly #timed: boolean;

  /** Rows are always counted. Time is kept only if asked for. */
  constructor(counters: Float64Array, timed: boolean) {
    this.counters = counters;
    this.#timed = timed;
  }

  /** When the open account was opened. */
  get sinceUs(): number {
    return this.counters[SINCE_US];
  }

  /** Returns the account that was open. */
  switchTo(account: number): number {
    if (!this.#timed) return account;
    const { counters } = this;
    const open = counters[ACCOUNT];
    const sinceUs = counters[SINCE_US];
    const atUs = nowUs();
    counters[SINCE_US] = atUs;
    if (sinceUs > 0) counters[open] += atUs - sinceUs;
    counters[ACCOUNT] = account;
    return open;
  }
}
