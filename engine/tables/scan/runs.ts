// Goes through a file's pieces, and gives its usual lines as scanned cells and the others as rows, in the file's order.
import { LAST_LINES, type PlainRow, type RecordReader } from "../record_reader.ts";
import type { LineLayout } from "./line_layout.ts";
import { type LineRun, type Piece, Scanner } from "./lines.ts";

/** Fewer lines than this cost more to hand on than to read in full. */
const LEAST_LINES = 4;

/** A run of lines holds until the next is asked for. */
export type Run = PlainRow[] | LineRun;

/** Joins pieces while a record goes on past one. Each try at least doubles the bytes, so the work stays linear. */
class Unfinished {
  #parts: Buffer[] = [];
  #bytes = 0;
  #wantedBytes = 0;

  keep(rest: Buffer): void {
    this.#parts = rest.length > 0 ? [Buffer.from(rest)] : [];
    this.#bytes = rest.length;
    this.#wantedBytes = 2 * rest.length;
  }

  /** The piece to read now, if any. Without one, the file has ended. */
  with(piece: Piece | undefined): Piece | undefined {
    if (this.#parts.length === 0) return piece;
    if (piece !== undefined) this.#parts.push(Buffer.from(piece.bytes));
    this.#bytes += piece?.bytes.length ?? 0;
    return piece === undefined || this.#bytes >= this.#wantedBytes ? { bytes: Buffer.concat(this.#parts) } : undefined;
  }
}

/** The first run is always rows. `layoutAfter` is then asked what the later lines look like. A run may be empty. */
export async function* runsOf(
  pieces: AsyncIterator<Piece>,
  reader: RecordReader,
  layoutAfter: (firstRows: PlainRow[]) => LineLayout | undefined,
): AsyncGenerator<Run> {
  const unfinished = new Unfinished();
  let scanner: Scanner | undefined;
  let isOpening = true;

  function takeRows(): PlainRow[] {
    const rows = reader.take();
    const layout = isOpening ? layoutAfter(rows) : undefined;
    if (layout !== undefined) scanner = new Scanner(layout);
    isOpening = false;
    return rows;
  }

  for (let isLast = false; !isLast; ) {
    const next = await pieces.next();
    isLast = next.done === true;
    const piece = unfinished.with(next.value);
    if (piece === undefined) continue;
    const { bytes } = piece;
    let lines = scanner?.linesOf(piece);
    let at = 0;
    while (at < bytes.length) {
      const run = lines?.runFrom(at);
      if (run !== undefined && run.length >= LEAST_LINES) {
        if (reader.batcher.hasItems) yield takeRows();
        const last = run.first + run.length - 1;
        const lastLines = Array.from({ length: LAST_LINES }, (_, back) => last - back).reverse();
        reader.pass(
          run.length,
          lastLines.map((line) => bytes.subarray(run.lines.startOf(line), run.lines.endOf(line))),
        );
        at = run.lines.endOf(last);
        yield run;
        continue;
      }
      const end = reader.read(bytes, at, isLast);
      if (end < 0) break;
      at = end;
      if (!reader.batcher.isFull) continue;
      yield takeRows();
      lines ??= scanner?.linesOf(piece);
    }
    unfinished.keep(bytes.subarray(at));
  }
  yield takeRows();
  reader.end();
}
