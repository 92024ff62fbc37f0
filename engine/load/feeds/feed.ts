// The rows to offer, and when each is due.

import { InputError } from "../../base/errors.ts";
import { importModule } from "../../runtime/build/build.ts";
import type { PlainRow } from "../../tables/row_file.ts";
import type { Timetable } from "../timetable.ts";
import { DEFAULT_SHAPE, generatedCode } from "./generated_rows.ts";

/** Gives rows without end. `take` may be called while `available` is above zero, and its row is the caller's own. */
export interface RowSupply {
  available: number;
  refill(): Promise<void>;
  take(): PlainRow;
  close?(): Promise<unknown>;
}

export interface Feed extends RowSupply {
  /** It need only answer for the rows that are available. */
  timetable: Timetable;
  /** The rows in all, where that is known. */
  length: number | null;
  notes?(): string[];
}

export function scheduled(supply: RowSupply, timetable: Timetable, length: number): Feed {
  return {
    length,
    get available() {
      return supply.available;
    },
    timetable,
    take: () => supply.take(),
    refill: () => supply.refill(),
    close: async () => supply.close?.(),
  };
}

/** Ids advance by 10,000 a millisecond between trials, which no driver outruns: a database never sees one twice. */
function numbered(rowOf: (id: number, index: number) => PlainRow): () => RowSupply {
  const firstId = (Date.now() - Date.UTC(2025, 0)) * 10_000;
  let index = 0;
  return () => ({
    available: Number.POSITIVE_INFINITY,
    refill: async () => {},
    take: () => rowOf(firstId + index, index++),
  });
}

export function generatedRows(payloadCharacters: number): () => RowSupply {
  const { scope, prelude, fields } = generatedCode({ ...DEFAULT_SHAPE, payloadCharacters });
  const row = `{ id: uniqueId, key: ${fields.key}, value: ${fields.value}, payload: ${fields.payload} }`;
  const maker = new Function(...Object.keys(scope), `return (uniqueId, id) => { ${prelude} return ${row}; }`);
  return numbered(maker(...Object.values(scope)));
}

/** The module's default export makes a row from an id. */
export async function moduleRows(path: string): Promise<() => RowSupply> {
  const { default: rowOf } = await importModule(path);
  const refusal = new InputError(
    `Cannot use --rows ${path}: its default export must make a row from an id, as in: export default (id) => ({ id })`,
  );
  if (typeof rowOf !== "function") throw refusal;
  return numbered((id, index) => {
    const row = rowOf(id, index);
    if (typeof row !== "object" || row === null || row instanceof Promise) throw refusal;
    return { ...row };
  });
}

/** Starts `open` again whenever it ends. */
export function looped(open: () => AsyncGenerator<PlainRow[]>, name: string): RowSupply {
  let batches = open();
  let rows: PlainRow[] = [];
  let at = 0;
  return {
    get available() {
      return rows.length - at;
    },
    async refill() {
      let next = await batches.next();
      if (next.done) {
        batches = open();
        next = await batches.next();
      }
      if (next.done) throw new InputError(`Cannot replay ${name}: it has no rows. Check the file.`);
      rows = next.value;
      at = 0;
    },
    take: () => ({ ...rows[at++] }),
    close: () => batches.return(undefined),
  };
}
