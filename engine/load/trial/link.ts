// A trial's line to its target: what was heard from it and when, whether its input is open, and why it failed.
import { setTimeout as sleep } from "node:timers/promises";
import { nowUs } from "../../runtime/clock.ts";
import { Driver } from "../driver.ts";
import { Ledger } from "../ledger.ts";
import type { OpenTarget, Target } from "../target.ts";
import type { TrialPlan } from "./plan.ts";
import { initialState } from "./progress.ts";

/** Characters of a failed target's output to show. */
export const LAST_WORDS_CHARACTERS = 1500;

export class Link {
  readonly plan: TrialPlan;
  readonly ledger = new Ledger();
  readonly state = initialState();
  target!: Target;
  driver!: Driver;
  input: "open" | "ended" | "closed" = "open";
  over = false;
  /** When the last result of this trial came. */
  heardUs = 0;
  /** When the last result came that showed new work. A target can repeat one result for ever. */
  advancedUs = 0;
  /** The results since then. */
  repeats = 0;
  /** Results that are older than this trial, such as an earlier one's backlog in a server. */
  readonly leftovers = { rows: 0, heardUs: 0 };
  readonly #bornUs = nowUs();
  readonly #signal: AbortSignal | undefined;

  constructor(plan: TrialPlan, signal?: AbortSignal) {
    this.plan = plan;
    this.#signal = signal;
  }

  async open(open: OpenTarget): Promise<void> {
    this.target = await open({
      receive: (id, dueUs, atUs) => {
        if (dueUs >= this.#bornUs) return this.heard(atUs, this.ledger.receive(id, dueUs, atUs));
        this.leftovers.rows++;
        this.leftovers.heardUs = atUs;
      },
      reject: (id, dueUs, cause) => {
        this.ledger.reject(id, dueUs, cause);
        this.heard(nowUs(), true);
      },
      replied: (status, dueUs) => this.ledger.replied(status, dueUs),
      closed: (how) => {
        if (this.input === "open") this.fail(`it ${how} before its input ended`);
        else this.input = "closed";
      },
      fail: (cause) => this.fail(cause),
    });
    this.driver = new Driver(this.target, this.ledger);
  }

  heard(atUs: number, isNew: boolean): void {
    this.heardUs = atUs;
    if (isNew) this.advancedUs = atUs;
    this.repeats = isNew ? 0 : this.repeats + 1;
  }

  /** The first cause is the one that is kept. */
  fail(cause: string): void {
    if (this.over || this.state.failure !== null) return;
    const lastWords = this.target?.errorOutput?.().trim().slice(-LAST_WORDS_CHARACTERS);
    this.state.failure = lastWords ? `${cause}. Its stderr ended with:\n${lastWords}` : cause;
    this.driver?.interrupt();
  }

  get interrupted(): boolean {
    return Boolean(this.#signal?.aborted);
  }

  get stopped(): boolean {
    return this.state.failure !== null || this.interrupted;
  }

  /** Each row is to come back, once. */
  get owesAll(): boolean {
    return Boolean(this.target.replies) || (this.plan.expectsAll && !this.target.reshapes);
  }

  get owedRows(): number {
    return this.ledger.total.sent - this.ledger.total.received;
  }

  /** Returns whether it came to be so within the limit. */
  async until(done: () => boolean, limitMs: number): Promise<boolean> {
    for (const endUs = nowUs() + limitMs * 1000; !done() && nowUs() < endUs && !this.stopped; ) await sleep(1);
    return done();
  }

  quietFor(milliseconds: number, sinceUs = 0): boolean {
    return nowUs() - Math.max(this.heardUs, sinceUs) > milliseconds * 1000;
  }

  /** It has shown no new work for its timeout. Leftovers excuse that only for as long as the plan allows. */
  overdue(sinceUs: number): boolean {
    const { timeoutMs, leftoversMs = 0 } = this.plan;
    const excusedUs = Math.min(this.leftovers.heardUs, this.#bornUs + leftoversMs * 1000);
    return nowUs() - Math.max(this.advancedUs, excusedUs, sinceUs) > timeoutMs * 1000;
  }

  async endInput(limitMs: number, enough = (): boolean => false): Promise<void> {
    this.input = "ended";
    this.target.end?.();
    if (this.target.end) await this.until(() => this.input === "closed" || enough(), limitMs);
  }

  async close(): Promise<void> {
    this.over = true;
    await Promise.race([this.target.stop().catch(() => {}), sleep(this.plan.timeoutMs, null, { ref: false })]);
  }
}
