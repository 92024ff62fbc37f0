// A file's bytes, in pieces that are UTF-8 and end where a line does.
import { isUtf8 } from "node:buffer";
import { closeSync, createReadStream, openSync, readSync, statSync } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { LINE_TOO_LONG, MAX_ROW_CHARACTERS } from "../lines.ts";
import { NEWLINE, RETURN } from "./bytes.ts";

/** As a string, a piece stays below the size from which V8 maps new memory for each. */
export const PIECE_BYTES = 120 * 1024;
const MOST_BYTES_IN_A_CHARACTER = 3;
export const NOT_UTF8 = "it is not UTF-8 text. Save it as UTF-8.";

/** 0 if there is none. A return in the last place may be half of a line's end. */
function lastLineEnd(chunk: Buffer): number {
  return chunk.lastIndexOf(NEWLINE) + 1 || chunk.subarray(0, -1).lastIndexOf(RETURN) + 1;
}

/** A stream would take new memory for each chunk, and hand it over from another thread. */
function* chunksOfFile(path: string): Generator<Buffer> {
  const file = openSync(path, "r");
  const chunk = Buffer.allocUnsafe(PIECE_BYTES);
  try {
    for (let length = readSync(file, chunk); length > 0; length = readSync(file, chunk))
      yield chunk.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

function chunksOf(path: string): Iterable<Buffer> | AsyncIterable<Buffer> {
  const stream = (): Readable => createReadStream(path, { highWaterMark: PIECE_BYTES });
  if (/\.gz$/i.test(path)) return pipeline(stream(), createGunzip({ chunkSize: PIECE_BYTES }), () => {});
  return statSync(path).isFile() ? chunksOfFile(path) : stream();
}

/** The bytes of the next piece so far. */
class Gathered {
  length = 0;
  #bytes = Buffer.allocUnsafe(2 * PIECE_BYTES);

  add(more: Buffer): void {
    const length = this.length + more.length;
    if (length > MOST_BYTES_IN_A_CHARACTER * MAX_ROW_CHARACTERS) throw new Error(LINE_TOO_LONG);
    if (length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * length);
    this.length += more.copy(this.#bytes, this.length);
  }

  take(): Buffer {
    const piece = this.#bytes.subarray(0, this.length);
    if (!isUtf8(piece)) throw new Error(NOT_UTF8);
    this.length = 0;
    return piece;
  }
}

/**
 * A piece holds until the next is asked for. The last gets a newline, whether or not the file ends in one.
 * A name that ends in .gz is unzipped.
 */
export async function* piecesOf(path: string): AsyncGenerator<Buffer> {
  const gathered = new Gathered();
  for await (const chunk of chunksOf(path)) {
    const end = lastLineEnd(chunk);
    gathered.add(chunk.subarray(0, end));
    if (end > 0) yield gathered.take();
    gathered.add(chunk.subarray(end));
  }
  gathered.add(Buffer.of(NEWLINE));
  yield gathered.take();
}
