// Gathers the stamps of all threads: into a file each second, and into the recent traces that snapshots show.
import { appendFile } from "node:fs/promises";
import { fileError } from "../../base/file_errors.ts";
import type { Snapshot } from "../../formats/recording.ts";
import type { RunOptions } from "../client/run_options.ts";
import type { Stamp } from "./tracer.ts";

const RECENT_TRACES = 100;

export class TraceLog {
  readonly #options: RunOptions;
  readonly #recent = new Map<number, Stamp[]>();
  readonly #timer: NodeJS.Timeout | undefined;
  #unwritten: object[] = [{ kind: "trace", version: 1 }];
  #writing = Promise.resolve();

  constructor(options: RunOptions) {
    this.#options = options;
    if (options.traceFile !== undefined) this.#timer = setInterval(() => this.#flush(), 1000);
  }

  add(stamps: Stamp[]): void {
    if (this.#timer !== undefined) this.#unwritten.push(...stamps);
    for (const stamp of stamps) this.#recent.set(stamp.row, [...(this.#recent.get(stamp.row) ?? []), stamp]);
    for (const row of [...this.#recent.keys()].slice(0, -RECENT_TRACES)) this.#recent.delete(row);
  }

  recent(): Snapshot["traces"] {
    return [...this.#recent].map(([row, unordered]) => {
      const stamps = unordered.toSorted((a, b) => a.at_us - b.at_us);
      const fromUs = (at: number): number => stamps[at - 1]?.at_us ?? (stamps[0].due_us || stamps[0].at_us);
      return {
        row,
        stages: stamps.map(({ stage, at_us }, at) => ({ name: stage, ms: Math.round(at_us - fromUs(at)) / 1000 })),
      };
    });
  }

  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.#flush();
  }

  #flush(): Promise<void> {
    const { traceFile, notify } = this.#options;
    const text = this.#unwritten
      .splice(0)
      .map((line) => `${JSON.stringify(line)}\n`)
      .join("");
    if (traceFile === undefined || text === "") return this.#writing;
    this.#writing = this.#writing
      .then(() => appendFile(traceFile, text))
      .catch((thrown) => notify?.(fileError("write", traceFile, thrown).message));
    return this.#writing;
  }
}
