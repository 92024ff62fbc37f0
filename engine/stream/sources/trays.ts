// Pieces of a file in shared memory. Each thread scans the next piece that none has taken.
import { createDoorbell, type Doorbell, ring } from "../../runtime/park.ts";
import { CELLS_BYTES, Cells } from "../../tables/scan/cells.ts";
import type { LineLayout } from "../../tables/scan/line_layout.ts";
import { type Piece, Scanner } from "../../tables/scan/lines.ts";
import { PIECE_BYTES } from "../../tables/scan/pieces.ts";

/** A piece is longer than a read by the line that the read before it began. */
export const TRAY_BYTES = 2 * PIECE_BYTES;
const [PUT, TAKEN, CLOSED] = [0, 1, 2];
const UNSCANNED = -1;

/** Plain data, so that it can be sent to a thread. */
export interface SharedTrays {
  layout: LineLayout;
  bytes: SharedArrayBuffer[];
  cells: SharedArrayBuffer[];
  /** For each tray, its piece's length, and how many lines were found in it. */
  lengths: Int32Array;
  counts: Int32Array;
  /** How many pieces were put and taken, and whether more will come. */
  progress: Int32Array;
  /** Rung when a piece is put, and when one is scanned. */
  put: Doorbell;
  scanned: Doorbell;
}

export function shareTrays(layout: LineLayout, count: number): SharedTrays {
  const memory = (bytes: number): SharedArrayBuffer[] =>
    Array.from({ length: count }, () => new SharedArrayBuffer(bytes));
  const [lengths, counts, progress] = [count, count, 3].map(
    (cells) => new Int32Array(new SharedArrayBuffer(4 * cells)),
  );
  const [put, scanned] = [createDoorbell(), createDoorbell()];
  return { layout, bytes: memory(TRAY_BYTES), cells: memory(CELLS_BYTES), lengths, counts, progress, put, scanned };
}

/** One thread's hold on them. Pieces are counted from 0, and use the trays in turn. */
export class Trays {
  readonly #shared: SharedTrays;
  readonly #cells: Cells[];
  readonly #scanner: Scanner;

  constructor(shared: SharedTrays) {
    this.#shared = shared;
    this.#cells = shared.cells.map((memory) => new Cells(memory));
    this.#scanner = new Scanner(shared.layout);
  }

  get isClosed(): boolean {
    return Atomics.load(this.#shared.progress, CLOSED) !== 0;
  }

  /** The piece that last had its tray must be done with. Returns how many there have been. */
  put(bytes: Buffer): number {
    const { lengths, counts, progress, put } = this.#shared;
    const tray = progress[PUT] % lengths.length;
    lengths[tray] = bytes.length;
    counts[tray] = UNSCANNED;
    // `copy` would go to shared memory a byte at a time.
    if (bytes.length > 0) this.#bytesOf(tray).fill(bytes);
    Atomics.add(progress, PUT, 1);
    ring(put);
    return progress[PUT];
  }

  /** Returns whether there was a piece left. */
  scanNext(): boolean {
    const { counts, progress, scanned } = this.#shared;
    const piece = Atomics.load(progress, TAKEN);
    if (piece === Atomics.load(progress, PUT)) return false;
    if (Atomics.compareExchange(progress, TAKEN, piece, piece + 1) !== piece) return true;
    const tray = piece % counts.length;
    Atomics.store(counts, tray, this.#scanner.fill(this.#bytesOf(tray), this.#cells[tray]));
    ring(scanned);
    return true;
  }

  /** Undefined until it is scanned. */
  get(piece: number): Piece | undefined {
    const tray = piece % this.#cells.length;
    const count = Atomics.load(this.#shared.counts, tray);
    return count === UNSCANNED
      ? undefined
      : { bytes: this.#bytesOf(tray), scanned: { cells: this.#cells[tray], count } };
  }

  close(): void {
    Atomics.store(this.#shared.progress, CLOSED, 1);
    ring(this.#shared.put);
  }

  #bytesOf(tray: number): Buffer {
    return Buffer.from(this.#shared.bytes[tray], 0, this.#shared.lengths[tray]);
  }
}
