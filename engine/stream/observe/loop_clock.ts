// Divides a loop's time among its operators. Reading the clock between them can cost more than they do, so only some
// batches are timed, and their shares divide the others. Timed or not, the same compiled code runs.
import { nowUs } from "../../runtime/clock.ts";
import { sum } from "../../stats/estimate.ts";
import { IN_LOOP, type Meter } from "./meter.ts";
import type { Tracer } from "./tracer.ts";

/** The share of a loop's time that may go to timing it. Where rows are slow, that is enough for every batch. */
const BUDGET = 0.005;
const MOST_CREDIT_US = 10_000;
/** A pause that falls into a lap would otherwise end the timing for long. */
const MOST_DEBT_US = 500;
const HALF_LIFE_US = 1e6;
/** A timed batch counts for at most this many usual ones: a pause of the host would otherwise outweigh all the others. */
const MOST_WEIGHT = 2;
/** The mean starts at zero, so the first batches, whose code is cold, count for little. */
const MEAN_BATCHES = 200;

interface Member {
  name: string;
  account: number;
  /** Its recent time in timed batches, without the clock's. */
  weightUs: number;
  share: number;
  /** Of the batch at hand. */
  accountWasUs: number;
  laps: number;
  /** Set if the traced row has left it. */
  tracedDueUs: number | undefined;
}

export class LoopClock {
  readonly #meter: Meter;
  readonly #tracer: Tracer;
  readonly #members: Member[];
  #creditUs = 0;
  #learnedAtUs = 0;
  #meanBatchUs = 0;
  #timed = false;
  #rows = 0;
  #caller = 0;
  #startUs = 0;

  constructor(stages: { name: string; account: number }[], meter: Meter, tracer: Tracer) {
    this.#meter = meter;
    this.#tracer = tracer;
    const share = 1 / stages.length;
    this.#members = stages.map((one) => ({
      ...one,
      weightUs: 0,
      share,
      accountWasUs: 0,
      laps: 0,
      tracedDueUs: undefined,
    }));
  }

  /** Returns whether this batch is timed. */
  start(): boolean {
    this.#caller = this.#meter.switchTo(IN_LOOP);
    this.#startUs = this.#meter.sinceUs;
    this.#timed = this.#creditUs >= 0 && this.#members.length > 1;
    if (this.#timed) for (const member of this.#members) member.accountWasUs = this.#meter.counters[member.account];
    return this.#timed;
  }

  /** Nothing runs between this and the next lap, so its time is what a lap costs. */
  beginRow(): void {
    this.#rows++;
    this.#meter.switchTo(IN_LOOP);
  }

  lap(at: number): void {
    const member = this.#members[at];
    member.laps++;
    this.#meter.switchTo(member.account);
  }

  passed(at: number, dueUs: number): void {
    this.#members[at].tracedDueUs ??= dueUs;
  }

  stop(): void {
    const { counters } = this.#meter;
    this.#meter.switchTo(this.#caller);
    const undividedUs = counters[IN_LOOP];
    counters[IN_LOOP] = 0;
    if (this.#timed) {
      this.#learn(undividedUs / Math.max(1, this.#rows));
    } else {
      this.#creditUs = Math.min(MOST_CREDIT_US, this.#creditUs + BUDGET * undividedUs);
      this.#noteBatch(undividedUs);
    }
    for (const { account, share } of this.#members) counters[account] += share * undividedUs;
    if (this.#tracer.tracedId >= 0) this.#stamp();
  }

  #learn(lapUs: number): void {
    const members = this.#members;
    const laps = sum(members.map((member) => member.laps));
    const spentUs = members.map(
      (member) => this.#meter.counters[member.account] - member.accountWasUs - member.laps * lapUs,
    );
    const workUs = sum(spentUs);
    const creditUs = this.#creditUs + BUDGET * workUs - (laps + this.#rows) * lapUs;
    this.#creditUs = Math.max(-MOST_DEBT_US, Math.min(MOST_CREDIT_US, creditUs));
    this.#noteBatch(Math.max(0, workUs));
    const kept = 0.5 ** ((nowUs() - this.#learnedAtUs) / HALF_LIFE_US);
    this.#learnedAtUs = nowUs();
    const trust = Math.min(1, (MOST_WEIGHT * this.#meanBatchUs) / sum(spentUs.map(Math.abs))) || 0;
    for (const [at, member] of members.entries()) {
      member.weightUs = kept * member.weightUs + trust * spentUs[at];
      member.laps = 0;
    }
    this.#rows = 0;
    const totalUs = sum(members.map(({ weightUs }) => Math.max(0, weightUs)));
    if (totalUs > 0) for (const member of members) member.share = Math.max(0, member.weightUs) / totalUs;
  }

  #noteBatch(lengthUs: number): void {
    this.#meanBatchUs += (lengthUs - this.#meanBatchUs) / MEAN_BATCHES;
  }

  /** A row waits for its whole batch at each operator, as if they took the batch in turn. */
  #stamp(): void {
    const lengthUs = this.#meter.sinceUs - this.#startUs;
    let atUs = this.#startUs;
    for (const member of this.#members) {
      atUs += member.share * lengthUs;
      if (member.tracedDueUs !== undefined) this.#tracer.stampAt(member.name, atUs, member.tracedDueUs);
      member.tracedDueUs = undefined;
    }
  }
}
