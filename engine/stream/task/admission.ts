// Limits what a source lets in: rows a second, and the bytes that are at work at one time.
import { queuedBytes } from "../transport/channel.ts";
import type { TaskSpec } from "./task_spec.ts";

/** Rows may come in a burst of this length. */
const BURST_US = 10_000;

export class Admission {
  reservedBytes = 0;
  readonly #periodUs: number;
  readonly #limitBytes: number;
  #freeAtUs = 0;
  #owedRows = 0;

  constructor({ rate, memory }: { rate?: number; memory?: number }, subtasks = 1) {
    this.#periodUs = rate === undefined ? 0 : (1e6 * subtasks) / rate;
    this.#limitBytes = (memory ?? Number.POSITIVE_INFINITY) / subtasks;
  }

  /** How many rows of this size may come in now. One always fits while nothing is reserved. */
  allowance(atUs: number, rowBytes: number): number {
    this.#freeAtUs = Math.max(this.#freeAtUs, atUs - BURST_US);
    const byRate =
      this.#periodUs === 0 ? Number.POSITIVE_INFINITY : Math.ceil((atUs - this.#freeAtUs) / this.#periodUs);
    const byMemory = Math.floor((this.#limitBytes - this.reservedBytes) / rowBytes);
    return Math.max(0, Math.min(byRate, Math.max(byMemory, this.#owedRows, this.reservedBytes === 0 ? 1 : 0)));
  }

  /**
   * Between batches, what is at work is what waits in the channels. Those rows may be waiting for this subtask's, to be
   * put in order with them, so it may always draw level with the source's other subtasks.
   */
  takeStock({ underWay, subtask }: Pick<TaskSpec, "underWay" | "subtask">, position: number): void {
    this.reservedBytes = 0;
    if (underWay === undefined) return;
    const { channels, positions } = underWay;
    for (const channel of channels) this.reservedBytes += queuedBytes(channel) / positions.length;
    positions[subtask] = position;
    this.#owedRows = Math.max(...positions) - position;
  }

  admit(rows: number, bytes: number): void {
    this.#freeAtUs += rows * this.#periodUs;
    this.reservedBytes += bytes;
  }

  release(bytes: number): void {
    this.reservedBytes -= bytes;
  }
}
