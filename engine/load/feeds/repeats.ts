// Counts how often a trial offers a file's rows, over all its phases. A target may answer a repeat without its work.
import type { RunWarning } from "../../formats/pipeline_sample.ts";
import { counted } from "../../tables/tally.ts";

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

  warnings(name: string): RunWarning[] {
    if (!this.#looped) return [];
    const times = Number((this.#offered / this.fileRows).toPrecision(2));
    const message =
      `${name} was looped: its ${counted(this.fileRows, "row")} went out about ${counted(times, "time")}, warm-up included, with the same ids and keys. ` +
      "A target that skips or caches repeats seems faster than it is. Use a longer file, or --rows.";
    return [{ code: "repeated_rows", count: this.#offered - this.fileRows, message }];
  }
}
