// What reads any record of one format in full: the first rows, and each later one that is not a usual line.
import type { LineLayout } from "./scan/line_layout.ts";

/** Holds the line of a row with a long integer. A copy of the row keeps it, and JSON.stringify does not see it. */
export const LINE = Symbol("line");

/** A row as a file or a target has it: any fields, and none of the engine's own. */
export type PlainRow = Record<string, unknown> & { [LINE]?: string };

/** A total may have a line or two of notes below it. */
export const LAST_LINES = 3;

export interface RecordReader {
  /** The bytes end with a line. Returns where the record ends, or -1 if it goes on past them and they are not the last. */
  read(bytes: Buffer, from: number, isLast: boolean): number;
  readonly batcher: { hasItems: boolean; isFull: boolean };
  /** The rows since the last call. */
  take(): PlainRow[];
  /** So many usual lines came next, and these were the last of them. */
  pass(count: number, lastLines: Buffer[]): void;
  /** What a usual line looks like, if the file has such. */
  layoutOf(firstRows: PlainRow[]): LineLayout | undefined;
  end(): void;
}
