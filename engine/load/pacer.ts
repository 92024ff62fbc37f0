// The one pacer, of the load driver and of the engine's sources. A row that cannot go on time keeps its due time.
import type { Timetable } from "./timetable.ts";

/** `rows` go now, of the `behind` that are due. */
export type Beat =
  { kind: "due"; rows: number; behind: number } | { kind: "sleep"; untilUs: number } | { kind: "ended" };

export interface Pacing {
  timetable: Timetable;
  /** When row 0 is due. */
  originUs: number;
  /** The rows in all, where there is an end. The timetable can also end them, with a row that is never due. */
  rows?: number | null;
  /** It paces the rows `firstIndex`, `firstIndex + stride` and so on, so that several can share a timetable. */
  firstIndex?: number;
  stride?: number;
  /** Less than a full batch waits this long after the last one. */
  lingerUs?: number;
}

export class Pacer {
  /** Of the next row. */
  index: number;
  readonly #timetable: Timetable;
  readonly #originUs: number;
  readonly #rows: number;
  readonly #stride: number;
  readonly #lingerUs: number;
  #lingerUntilUs = 0;

  constructor({ timetable, originUs, rows, firstIndex = 0, stride = 1, lingerUs = 0 }: Pacing) {
    this.index = firstIndex;
    this.#timetable = timetable;
    this.#originUs = originUs;
    this.#rows = rows ?? Number.POSITIVE_INFINITY;
    this.#stride = stride;
    this.#lingerUs = lingerUs;
  }

  dueAtUs(index: number = this.index): number {
    return this.#originUs + this.#timetable.dueUs(index);
  }

  /** What to do at this time, where a batch holds `batchRows`. */
  beat(atUs: number, batchRows: number): Beat {
    const dueAtUs = this.index < this.#rows ? this.dueAtUs() : Number.POSITIVE_INFINITY;
    if (dueAtUs === Number.POSITIVE_INFINITY) return { kind: "ended" };
    const behind = Math.min(this.#rows, this.#timetable.rowsDue(atUs - this.#originUs)) - this.index;
    // At least one, since the timetable's two answers may round apart.
    const rows = Math.max(1, Math.min(batchRows, Math.ceil(behind / this.#stride)));
    if (dueAtUs > atUs || (rows < batchRows && atUs < this.#lingerUntilUs)) {
      return { kind: "sleep", untilUs: Math.max(dueAtUs, this.#lingerUntilUs) };
    }
    this.#lingerUntilUs = atUs + this.#lingerUs;
    return { kind: "due", rows, behind };
  }

  /** These many rows have gone. */
  advance(rows: number): void {
    this.index += rows * this.#stride;
  }
}
