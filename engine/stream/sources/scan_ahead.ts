// Has other threads scan a file. The source still takes the lines in the file's order, so their ids, the
// watermark, warnings and checkpoints are those of one thread, and any job can be read this way.
import { on } from "node:events";
import type { Worker } from "node:worker_threads";
import { startThread } from "../../runtime/thread.ts";
import { CELLS_BYTES, Cells } from "../../tables/scan/cells.ts";
import type { LineLayout } from "../../tables/scan/line_layout.ts";
import type { Piece } from "../../tables/scan/lines.ts";
import { PIECE_BYTES } from "../../tables/scan/pieces.ts";
import type { ScannerMessage, Tray } from "./scanner_thread.ts";

const TRAYS_PER_THREAD = 8;
/** A piece is longer than a read by the line that the read before it began. */
const TRAY_BYTES = 2 * PIECE_BYTES;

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

const tell = (thread: Worker, message: ScannerMessage): void => thread.postMessage(message);

export async function* scannedAhead(
  pieces: AsyncIterable<Piece>,
  layout: LineLayout,
  threads: Worker[],
): AsyncGenerator<Piece> {
  const trays = Array.from(
    { length: TRAYS_PER_THREAD * threads.length },
    (): Tray => ({ bytes: new SharedArrayBuffer(TRAY_BYTES), cells: new SharedArrayBuffer(CELLS_BYTES) }),
  );
  const cells = trays.map((tray) => new Cells(tray.cells));
  const answers = threads.map((thread) => on(thread, "message"));
  for (const thread of threads) tell(thread, { kind: "file", layout, trays });

  async function scanned({ bytes }: Piece, turn: number): Promise<Piece> {
    if (bytes.length > TRAY_BYTES) return { bytes: Buffer.from(bytes) };
    const tray = turn % trays.length;
    const kept = Buffer.from(trays[tray].bytes, 0, bytes.length);
    bytes.copy(kept);
    tell(threads[turn % threads.length], { kind: "piece", tray, length: bytes.length });
    const [count] = (await answers[turn % threads.length].next()).value;
    return { bytes: kept, scanned: { cells: cells[tray], count } };
  }

  const underWay: Promise<Piece>[] = [];
  let turn = 0;
  try {
    for await (const piece of pieces) {
      underWay.push(scanned(piece, turn++));
      if (underWay.length === trays.length) yield underWay.shift() as Promise<Piece>;
    }
    while (underWay.length > 0) yield underWay.shift() as Promise<Piece>;
  } finally {
    // An answer that came later would be taken for the next file's.
    await Promise.allSettled(underWay);
    for (const answer of answers) await answer.return?.();
  }
}
