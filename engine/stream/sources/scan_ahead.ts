// Has other threads help to scan a file. The source still takes the lines in the file's order, so their ids, the
// watermark, sums, warnings and checkpoints are those of one thread, and any job can be read this way.
import { setImmediate } from "node:timers/promises";
import type { Worker } from "node:worker_threads";
import { park, ringCount } from "../../runtime/park.ts";
import { startThread } from "../../runtime/thread.ts";
import type { LineLayout } from "../../tables/scan/line_layout.ts";
import type { Piece } from "../../tables/scan/lines.ts";
import { shareTrays, TRAY_BYTES, Trays } from "./trays.ts";

const TRAYS_PER_THREAD = 8;
const PATIENCE_MS = 100;

/** Kept for the next job on this thread, which then finds their code optimised. They end with it. */
const idle: Worker[] = [];

export async function startScanners(count: number): Promise<Worker[]> {
  const start = (): Worker | Promise<Worker> =>
    idle.pop() ?? startThread(new URL("./scanner_thread.ts", import.meta.url), "scanner");
  return Promise.all(Array.from({ length: count }, start));
}

export function releaseScanners(threads: Worker[]): void {
  idle.push(...threads.filter(({ threadId }) => threadId !== -1));
}

/** While the next piece is not ready, the calling thread scans too. So it waits for no thread to start. */
export async function* scannedAhead(
  pieces: AsyncIterable<Piece>,
  layout: LineLayout,
  threads: Worker[],
): AsyncGenerator<Piece> {
  const shared = shareTrays(layout, TRAYS_PER_THREAD * (threads.length + 1));
  const trays = new Trays(shared);
  for (const thread of threads) thread.postMessage(shared);
  let put = 0;
  let given = 0;

  async function next(): Promise<Piece> {
    for (;;) {
      const seen = ringCount(shared.scanned);
      const piece = trays.get(given);
      if (piece !== undefined) {
        given++;
        return piece;
      }
      if (trays.scanNext()) continue;
      park(shared.scanned, seen, PATIENCE_MS);
      // A thread that has failed is heard of here, and fails this one.
      if (ringCount(shared.scanned) === seen) await setImmediate();
    }
  }

  async function* rest(): AsyncGenerator<Piece> {
    while (given < put) yield next();
  }

  try {
    for await (const piece of pieces) {
      if (piece.bytes.length > TRAY_BYTES) {
        yield* rest();
        yield piece;
        continue;
      }
      put = trays.put(piece.bytes);
      if (put - given === shared.bytes.length) yield next();
    }
    yield* rest();
  } catch (thrown) {
    // A fault further on in the file is met only when the source comes to it.
    yield* rest();
    throw thrown;
  } finally {
    trays.close();
  }
}
