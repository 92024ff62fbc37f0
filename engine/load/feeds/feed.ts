// The rows to offer, and when each is due.

import type { Doubt } from "../../base/doubt.ts";
import { InputError } from "../../base/errors.ts";
import { generated } from "../../base/generated_code.ts";
import { importModule } from "../../runtime/build/build.ts";
import type { PlainRow } from "../../tables/row_file.ts";
import type { Timetable } from "../timetable.ts";
import { DEFAULT_SHAPE, generatedCode } from "./generated_rows.ts";
import { Repeats } from "./repeats.ts";

/** Gives rows without end. `take` may be called while `available` is above zero, and its row is the caller's own. */
export interface RowSupply {
  available: number;
  refill(): Promise<void>;
  take(): PlainRow;
  /** Passes over rows at less cost than taking them. */
  skip?(rows: number): void;
  close?(): Promise<unknown>;
  /** About the rows so far. */
  warnings?(): Doubt[];
}

export interface Feed extends RowSupply {
  /** It need only answer for the rows that are available. */
  timetable: Timetable;
  /** The rows in all, where that is known. */
  length: number | null;
}

/** The driver adds two fields to a row. On Node 20 that takes microseconds if the row was made by a bare spread. */
export function copyOf(row: PlainRow): PlainRow {
  return { __proto__: Object.prototype, ...row };
}

export function scheduled(supply: RowSupply, timetable: Timetable, length: number): Feed {
  return {
    length,
    get available() {
      return supply.available;
    },
    timetable,
    take: () => supply.take(),
    skip: supply.skip,
    refill: () => supply.refill(),
    close: async () => supply.close?.(),
    warnings: () => supply.warnings?.() ?? [],
  };
}

/** Ids advance by 10,000 a millisecond between trials, which no driver outruns: a database never sees one twice. */
export function firstUniqueId(atMs = Date.now()): number {
  return (atMs - Date.UTC(2025, 0)) * 10_000;
}

/** Shards give one `atMs`, and so share out one series of ids. */
function numbered(rowOf: (id: number, index: number) => PlainRow, atMs?: number): () => RowSupply {
  const firstId = firstUniqueId(atMs);
  let index = 0;
  return () => ({
    available: Number.POSITIVE_INFINITY,
    refill: async () => {},
    take: () => rowOf(firstId + index, index++),
    skip: (rows) => {
      index += rows;
    },
  });
}

export function generatedRows(payloadCharacters: number, atMs?: number): () => RowSupply {
  const { scope, prelude, fields } = generatedCode({ ...DEFAULT_SHAPE, payloadCharacters });
  const row = `{ id: uniqueId, key: ${fields.key}, value: ${fields.value}, payload: ${fields.payload} }`;
  return numbered(generated(`(uniqueId, id) => { ${prelude} return ${row}; }`, scope), atMs);
}

/** The module's default export makes a row from an id. */
export async function moduleRows(path: string, atMs?: number): Promise<() => RowSupply> {
  const { default: rowOf } = await importModule(path);
  const refusal = new InputError(
    `Cannot use --rows ${path}: its default export must make a row from an id, as in: export default (id) => ({ id })`,
  );
  if (typeof rowOf !== "function") throw refusal;
  return numbered((id, index) => {
    const row = rowOf(id, index);
    if (typeof row !== "object" || row === null || row instanceof Promise) throw refusal;
    return copyOf(row);
  }, atMs);
}

/** One reading of a file or a source, to its end. Its rows are the caller's own. */
export interface Pass {
  /** Of its first row, if it goes on where another stopped. */
  firstIndex?: number;
  batches: AsyncGenerator<PlainRow[]>;
  warnings(): Doubt[];
}

/** Each supply starts `open` again whenever it ends. A later pass finds nothing new to warn of. */
export function looped(open: () => Pass, name: string): () => RowSupply {
  const repeats = new Repeats();
  return () => {
    const firstPass = open();
    let { batches } = firstPass;
    let rows: PlainRow[] = [];
    let at = 0;
    let index = firstPass.firstIndex ?? 0;
    return {
      get available() {
        return rows.length - at;
      },
      async refill() {
        let next = await batches.next();
        if (next.done) {
          repeats.fileRows = Math.min(repeats.fileRows, index);
          batches = open().batches;
          next = await batches.next();
        }
        if (next.done) throw new InputError(`Cannot replay ${name}: it has no rows. Check the file.`);
        rows = next.value;
        at = 0;
      },
      take() {
        repeats.offer(index++);
        return rows[at++];
      },
      close: () => batches.return(undefined),
      warnings: () => [...firstPass.warnings(), ...repeats.warnings(name)],
    };
  };
}
