// A file whose source states no `max_delay` has no late rows. Its times are read once more, ahead of the job, and the
// watermark then never passes a row that is still to come.
import { statSync } from "node:fs";
import type { Job, JobNode } from "../../job/job.ts";
import type { Batch, Source } from "../operator.ts";

const BLOCK_ROWS = 1024;
/** A smaller file is read ahead in less time than a job takes to start. */
const LARGE_FILE_BYTES = 4 * 2 ** 20;
/** An operator that holds this many rows or entries can no longer wait for the end of its input. */
export const CROWDED_ENTRIES = 100_000;

/** A second reading of the source, with the event times of each of its batches. */
export type Rereading = () => Promise<{ source: Source; timesOf(batch: Batch): number[] }>;

/**
 * Whether to keep every window open until an operator is crowded. Most jobs never are, and so read their file once.
 * A job that is paced, watched or short of memory needs its windows to close as it goes.
 */
function canWait({ settings }: Job, { source, file = "" }: JobNode): boolean {
  const isPlain = !settings.observability && settings.memory === undefined && settings.state === "memory";
  return isPlain && !source?.rate && !source?.admission && statSync(file).size >= LARGE_FILE_BYTES;
}

export class LookAhead {
  readonly #node: JobNode;
  readonly #reread: Rereading;
  /** For each block of rows: the earliest time, from it on, of a row that is earlier than one before it. */
  #floorsMs: number[] | undefined;

  private constructor(node: JobNode, reread: Rereading) {
    this.#node = node;
    this.#reread = reread;
  }

  static async open(job: Job, node: JobNode, reread: Rereading): Promise<LookAhead> {
    const ahead = new LookAhead(node, reread);
    const needsOrder = job.nodes.some(({ role, order }) => role === "operator" && order.input !== undefined);
    if (!needsOrder) ahead.#floorsMs = [];
    else if (!canWait(job, node)) await ahead.read(() => false);
    return ahead;
  }

  get hasRead(): boolean {
    return this.#floorsMs !== undefined;
  }

  /** The watermark must not pass this while the row with this id has not been passed on. */
  floorMs(rowId: number): number {
    if (this.#floorsMs === undefined) return Number.NEGATIVE_INFINITY;
    return this.#floorsMs[Math.floor(rowId / BLOCK_ROWS)] ?? Number.POSITIVE_INFINITY;
  }

  async read(isStopped: () => boolean): Promise<void> {
    const { source, timesOf } = await this.#reread();
    const { rows = Number.POSITIVE_INFINITY } = this.#node.source ?? {};
    const floorsMs: number[] = [];
    let latestMs = Number.NEGATIVE_INFINITY;
    try {
      for (let id = 0; id < rows && !isStopped(); ) {
        const batch = await source.read(id, 1, Math.min(rows - id, BLOCK_ROWS - (id % BLOCK_ROWS)));
        if (batch === null) break;
        const block = Math.floor(id / BLOCK_ROWS);
        floorsMs[block] ??= Number.POSITIVE_INFINITY;
        for (const timeMs of timesOf(batch)) {
          if (timeMs >= latestMs) latestMs = timeMs;
          else if (timeMs < floorsMs[block]) floorsMs[block] = timeMs;
        }
        id += batch.length;
      }
    } catch {
      // The job fails when it comes to this row, and says why. Until then, nothing closes that a mended row might need.
      floorsMs.push(Number.NEGATIVE_INFINITY);
    } finally {
      await source.close?.();
    }
    for (let block = floorsMs.length - 2; block >= 0; block--)
      floorsMs[block] = Math.min(floorsMs[block], floorsMs[block + 1]);
    this.#floorsMs = floorsMs;
  }
}
