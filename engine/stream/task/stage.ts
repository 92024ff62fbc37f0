// One operator on one thread: its calls in order, its watermarks, its counters and its outputs.

import { messageOf, RunFailure } from "../../base/errors.ts";
import type { JobNode } from "../../job/job.ts";
import { keepsOrder } from "../../job/row_order.ts";
import type { Row } from "../compile/row.ts";
import { type Meter, ROWS_IN, ROWS_OUT } from "../observe/meter.ts";
import type { Tracer } from "../observe/tracer.ts";
import type { Awaitable, Operator } from "../operator.ts";
import { ENDED, isSame, leastWatermark, NOTHING_YET, type Watermark, watermarkAt } from "./watermark.ts";

export interface Receiver {
  rows(rows: Row[]): void;
  watermark(watermark: Watermark): void;
  /** No later row has a lower position in the stream's order: see lane_merger.ts. */
  mark(position: number): void;
}

/** The job cannot go on. The message names the operator. */
export class JobFailure extends RunFailure {
  static of(node: JobNode, thrown: unknown): JobFailure {
    return thrown instanceof JobFailure
      ? thrown
      : new JobFailure(`"${node.name}" (${node.place}) failed: ${messageOf(thrown)}`);
  }
}

export class Stage {
  readonly node: JobNode;
  readonly account: number;
  readonly receivers: Receiver[][];
  readonly inputs: Receiver[];
  operator: Operator = {};
  /** Takes its rows in place of the operator, where a loop starts here. */
  loop: { take(rows: Row[]): Awaitable<void> } | undefined;
  watermarkMs = Number.NEGATIVE_INFINITY;
  /** Set while a call of the operator's is unsettled. It resolves when all that waited behind it is done too. */
  pending: Promise<void> | undefined;
  /** Sees each batch that a sink has taken. */
  onConsumed: ((rows: Row[]) => void) | undefined;
  /** Some reader on another thread must put its rows back in order. */
  sendsMarks = false;
  readonly #meter: Meter;
  readonly #tracer: Tracer;
  readonly #rowsByInput: number[];
  readonly #watermarks: Watermark[];
  readonly #queue: (() => Awaitable<void>)[] = [];
  #sent = NOTHING_YET;

  constructor(node: JobNode, account: number, meter: Meter, tracer: Tracer) {
    this.node = node;
    this.account = account;
    this.receivers = node.outputs.map(() => []);
    this.inputs = node.inputs.map((_, index) => this.#input(index));
    this.#rowsByInput = node.inputs.map(() => 0);
    this.#watermarks = node.inputs.map(() => NOTHING_YET);
    this.#meter = meter;
    this.#tracer = tracer;
  }

  get rowsByInput(): number[] {
    return this.inputs.length === 1 ? [this.#meter.counters[this.account + ROWS_IN]] : this.#rowsByInput;
  }

  failure(thrown: unknown): JobFailure {
    return JobFailure.of(this.node, thrown);
  }

  /** A loop has run a batch through this sink's fragment. */
  took(rows: number, value: never): void {
    if (rows > 0) this.call(() => this.operator.took?.(rows, value));
  }

  consumed(rows: Row[]): void {
    this.#tracer.stamp(rows, this.node.name);
    this.onConsumed?.(rows);
  }

  #input(index: number): Receiver {
    return {
      rows: (rows) => this.call(() => (this.loop ? this.loop.take(rows) : this.#process(rows, index))),
      watermark: (watermark) => this.call(() => this.#advance(watermark, index)),
      mark: (position) => {
        if (this.sendsMarks && keepsOrder(this.node)) this.call(() => this.emitMark(position));
      },
    };
  }

  emit(rows: Row[], output = 0): void {
    if (rows.length === 0) return;
    if (this.#sent.kind === "quiet") this.#passWatermarkOn();
    this.#meter.counters[this.account + ROWS_OUT] += rows.length;
    this.#tracer.stamp(rows, this.node.name);
    for (const receiver of this.receivers[output]) receiver.rows(rows);
    if (this.sendsMarks && this.node.order.output === "time")
      this.emitMark(rows[rows.length - 1].weir_time_ms as number);
  }

  emitMark(position: number): void {
    for (const receivers of this.receivers) for (const receiver of receivers) receiver.mark(position);
  }

  emitWatermark(watermark: Watermark): void {
    if (isSame(watermark, this.#sent)) return;
    this.#sent = watermark;
    for (const receivers of this.receivers) for (const receiver of receivers) receiver.watermark(watermark);
    if (this.sendsMarks && this.node.order.output === "time" && watermark.kind === "time")
      this.emitMark(watermark.timeMs);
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
    this.#rowsByInput[input] += rows.length;
    const outcome = this.operator.process?.(rows, input);
    return this.node.role === "sink" ? after(outcome, () => this.consumed(rows)) : outcome;
  }

  #advance(watermark: Watermark, input: number): Awaitable<void> {
    this.#watermarks[input] = watermark;
    const least = leastWatermark(this.#watermarks);
    if (least.kind === "quiet") return this.emitWatermark(least);
    // A restored job that had ended must hear of the end again.
    const isNews = least.timeMs > this.watermarkMs || isSame(least, ENDED);
    if (!isNews) return this.#passWatermarkOn();
    this.watermarkMs = least.timeMs;
    return after(this.operator.watermark?.(least.timeMs), () => this.#passWatermarkOn());
  }

  #passWatermarkOn(): void {
    this.emitWatermark(watermarkAt(this.operator.earliestOutput?.(this.watermarkMs) ?? this.watermarkMs));
  }
}

/** Like `then`, with no promise where none is needed. */
export function after(outcome: Awaitable<void>, next: () => Awaitable<void>): Awaitable<void> {
  return outcome === undefined ? next() : outcome.then(next);
}
