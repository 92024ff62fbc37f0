// Where a scanner puts what it finds. A cell is a number, with NaN for null, or the two ends of a text in the bytes.
import { PIECE_BYTES } from "./pieces.ts";

/** Enough for a piece of the shortest lines. Lines that find no room are left to the full reader. */
export const CELLS_BYTES = 8 * PIECE_BYTES;
/** The start of a text that is null. */
export const NO_TEXT = -1;

export class Cells {
  readonly numbers: Float64Array;
  /** The same memory. An end is negated, by `~`, where the text is not simply its bytes. */
  readonly ends: Int32Array;

  constructor(memory: ArrayBufferLike = new ArrayBuffer(CELLS_BYTES)) {
    this.numbers = new Float64Array(memory);
    this.ends = new Int32Array(memory);
  }
}

export interface LineScanner {
  /** Fills the cells from `at` on with the line that starts at `from`. Returns its end, or -1 if it is not a usual one. */
  scan(bytes: Buffer, view: DataView, from: number, cells: Cells, at: number): number;
  /** A text that is not simply its bytes. */
  decode(bytes: Buffer, from: number, to: number): string;
}
