// Counts how often a trial offers a file's rows, over all its phases. A target may answer a repeat without its work.

import { formatCount } from "../../base/count.ts";
import { type Doubt, doubt } from "../../base/doubt.ts";

export class Repeats {
  /** Unknown until the file has been read to its end. */
  fileRows = Number.POSITIVE_INFINITY;
  #offered = 0;
  #looped = false;

  /** `index` is the row's in the file, and counts on when the file starts again. */
  offer(index: number): void {
    this.#offered++;
    if (index >= this.fileRows) this.#looped = true;
  }

  warnings(name: string): Doubt[] {
    if (!this.#looped) return [];
    const times = Number((this.#offered / this.fileRows).toPrecision(2));
    const looped = doubt("repeated_rows", name, formatCount(this.fileRows, "row"), formatCount(times, "time"));
    return [{ ...looped, count: this.#offered - this.fileRows }];
  }
}
