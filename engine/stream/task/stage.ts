// One operator on one thread: its calls in order, its watermarks, its counters and its outputs.
import { messageOf, RunFailure } from "../../base/errors.ts";
import type { JobNode } from "../../job/job.ts";
import type { Row } from "../compile/row.ts";
import { type Meter, ROWS_IN, ROWS_OUT } from "../observe/meter.ts";
import type { Tracer } from "../observe/tracer.ts";
import type { Awaitable, Operator } from "../operator.ts";

/** In place of a watermark: do not wait for this input. */
export const QUIET = Number.NaN;

export interface Receiver {
  rows(rows: Row[]): void;
  watermark(timeMs: number): void;
}

/** The job cannot go on. The message names the operator. */
export class JobFailure extends RunFailure {
  static of(node: JobNode, thrown: unknown): JobFailure {
    return thrown instanceof JobFailure
      ? thrown
      : new JobFailure(`"${node.name}" (${node.place}) failed: ${messageOf(thrown)}`);
  }
}

/** The least watermark among the inputs that are not quiet. One that is quiet has not ended, and may yet go on. */
export function leastWatermark(watermarks: number[]): number {
  const active = watermarks.filter((timeMs) => !Number.isNaN(timeMs));
  const least = Math.min(...active);
  return least === Number.POSITIVE_INFINITY && active.length < watermarks.length ? QUIET : least;
}

export class Stage {
  readonly node: JobNode;
  readonly account: number;
  readonly receivers: Receiver[][];
  readonly rowsByInput: number[];
  operator: Operator = { process() {} };
  watermarkMs = Number.NEGATIVE_INFINITY;
  /** Set while a call of the operator's is unsettled. It resolves when all that waited behind it is done too. */
  pending: Promise<void> | undefined;
  /** Sees each batch that a sink has taken. */
  onConsumed: ((rows: Row[]) => void) | undefined;
  readonly #meter: Meter;
  readonly #tracer: Tracer;
  readonly #watermarks: number[];
  readonly #queue: (() => Awaitable<void>)[] = [];
  #sentMs = Number.NEGATIVE_INFINITY;

  constructor(node: JobNode, account: number, meter: Meter, tracer: Tracer) {
    this.node = node;
    this.account = account;
    this.receivers = node.outputs.map(() => []);
    this.rowsByInput = node.inputs.map(() => 0);
    this.#watermarks = node.inputs.map(() => Number.NEGATIVE_INFINITY);
    this.#meter = meter;
    this.#tracer = tracer;
  }

  input(index: number): Receiver {
    return {
      rows: (rows) => this.call(() => this.#process(rows, index)),
      watermark: (timeMs) => this.call(() => this.#advance(timeMs, index)),
    };
  }

  emit(rows: Row[], output = 0): void {
    if (rows.length === 0) return;
    if (Number.isNaN(this.#sentMs)) this.emitWatermark(this.watermarkMs);
    this.#meter.counters[this.account + ROWS_OUT] += rows.length;
    this.#tracer.stamp(rows, this.node.name);
    for (const receiver of this.receivers[output]) receiver.rows(rows);
  }

  emitWatermark(timeMs: number): void {
    if (Object.is(timeMs, this.#sentMs)) return;
    this.#sentMs = timeMs;
    for (const receivers of this.receivers) for (const receiver of receivers) receiver.watermark(timeMs);
  }

  /** Runs this now, or after the calls before it. */
  call(work: () => Awaitable<void>): void {
    if (this.pending !== undefined) return void this.#queue.push(work);
    const caller = this.#meter.switchTo(this.account);
    try {
      const outcome = work();
      if (outcome !== undefined) this.pending = this.#settle(outcome);
      // A failure is met when the thread waits for this stage, which may be a little later.
      this.pending?.catch(() => {});
    } catch (thrown) {
      throw JobFailure.of(this.node, thrown);
    }
    this.#meter.switchTo(caller);
  }

  async #settle(first: Promise<void>): Promise<void> {
    try {
      await first;
      for (let work = this.#queue.shift(); work !== undefined; work = this.#queue.shift()) await work();
    } catch (thrown) {
      throw JobFailure.of(this.node, thrown);
    }
    this.pending = undefined;
  }

  #process(rows: Row[], input: number): Awaitable<void> {
    this.#meter.counters[this.account + ROWS_IN] += rows.length;
    this.rowsByInput[input] += rows.length;
    const outcome = this.operator.process(rows, input);
    return this.node.role === "sink" ? after(outcome, () => this.#consumed(rows)) : outcome;
  }

  #consumed(rows: Row[]): void {
    this.#tracer.stamp(rows, this.node.name);
    this.onConsumed?.(rows);
  }

  #advance(timeMs: number, input: number): Awaitable<void> {
    this.#watermarks[input] = timeMs;
    const least = this.#watermarks.length === 1 ? timeMs : leastWatermark(this.#watermarks);
    if (Number.isNaN(least)) return this.emitWatermark(QUIET);
    // A restored job that had ended must hear of the end again.
    if (least <= this.watermarkMs && least < Number.POSITIVE_INFINITY) return this.emitWatermark(this.watermarkMs);
    this.watermarkMs = least;
    return after(this.operator.watermark?.(least), () => this.emitWatermark(least));
  }
}

/** Like `then`, with no promise where none is needed. */
export function after(outcome: Awaitable<void>, next: () => Awaitable<void>): Awaitable<void> {
  return outcome === undefined ? next() : outcome.then(next);
}
