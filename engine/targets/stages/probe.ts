// What watches one stage. Rows are always counted, and everything else is seen only while the clock is timing.
import type { StageClock, State, Timed } from "./stage_clock.ts";

const dueUsOf = (row: unknown): number => Number(Object(row).weir_due_us);

export abstract class Probe implements Timed {
  name = "";
  /** Stages that it has joined inside itself. While one of them works, it only waits for them. */
  parts: Probe[] = [];
  /** Chunks of bytes are joined and cut on their way, so their count says nothing of the rows. */
  takesBytes = false;
  givesBytes = false;
  /** How many rows it last took in a row, and then gave in a row. */
  batchRows = 0;
  protected readonly clock: StageClock;
  #takenDueUs = Number.NaN;
  #leads = { sumUs: 0, count: 0 };
  #leadUs = 0;
  #run = { taken: 0, given: 0 };

  constructor(clock: StageClock) {
    this.clock = clock;
  }

  abstract get rowsIn(): number;
  abstract get rowsOut(): number | null;
  protected abstract ownState(): State;

  /** Rows in its buffers, as far as their limits allow for them. */
  queuedRows(): number | null {
    return null;
  }

  /** Rows that it has given beyond the limit of its buffer. */
  overflowRows(): number {
    return 0;
  }

  state(): State {
    const own = this.ownState();
    return own === "working" && this.parts.some((part) => part.state() === "working") ? "idle" : own;
  }

  resume(): void {
    this.#takenDueUs = Number.NaN;
  }

  /**
   * How much later the row that it took last was due than the row that it gives: the mean since the last call.
   * That shows rows which it keeps where nobody can count them, and does not mistake a filter's for such.
   */
  leadUs(): number {
    const { sumUs, count } = this.#leads;
    if (count > 0) this.#leadUs = Math.max(0, sumUs / count);
    this.#leads = { sumUs: 0, count: 0 };
    return this.#leadUs;
  }

  protected took(row: unknown): void {
    const run = this.#run;
    if (run.given > 0) {
      this.batchRows = Math.min(run.taken, run.given);
      this.#run = { taken: 0, given: 0 };
    }
    this.#run.taken++;
    this.#takenDueUs = dueUsOf(row);
  }

  protected gave(row: unknown): void {
    this.#run.given++;
    const leadUs = this.#takenDueUs - dueUsOf(row);
    if (Number.isNaN(leadUs)) return;
    this.#leads.sumUs += leadUs;
    this.#leads.count++;
  }
}
