// The file of a lookup, in memory.

import type { Doubt } from "../../base/doubt.ts";
import { isBlank, type Key } from "../../job/keys.ts";
import { longIntegerFields } from "../../tables/json_rows.ts";
import { readRows } from "../../tables/row_file.ts";
import { quoted, Tally } from "../../tables/tally.ts";
import { readingOf, rowConverter, type SurveyedFile } from "../sources/file_fields.ts";
import { KeyTable } from "../state/key_table.ts";

const MAX_LOOKUP_ROWS = 5_000_000;
const MOST_SHARED_TEXTS = 10_000;

/** Its keys, and for each of these `fields` the values by their keys' numbers. A row whose key is missing or empty can match nothing, and is left out. */
export async function readTable(
  file: SurveyedFile,
  match: string,
  keyOf: (value: unknown) => Key,
  fields: string[],
): Promise<{ keys: KeyTable<unknown[]>; columns: unknown[][]; warnings: Doubt[] }> {
  const { path, table } = file;
  const tally = new Tally();
  const convert = rowConverter(file);
  const columns = fields.map((): unknown[] => []);
  const keys = new KeyTable(Math.min(1, fields.length), columns[0] ?? []);
  // A text that many rows have is kept once, which also makes it quick as a later key.
  const texts = new Map<unknown, unknown>();
  function shared(value: unknown): unknown {
    if (typeof value !== "string") return value;
    if (texts.size < MOST_SHARED_TEXTS && !texts.has(value)) texts.set(value, value);
    return texts.get(value) ?? value;
  }
  let longFields: string[] | undefined;
  let id = 0;
  for await (const records of readRows(path, { ...readingOf(file.options, file.format), tally, table })) {
    longFields ??= longIntegerFields(records);
    for (const record of records) {
      const row = convert(record, id++, longFields);
      const key = keyOf(row[match]);
      if (isBlank(key)) continue;
      if (keys.find(key) >= 0)
        throw new Error(`row ${id} of ${path} repeats the ${match} ${quoted(String(key))}. Keep one row for each.`);
      keys.add(key);
      for (let at = 0; at < fields.length; at++) columns[at].push(shared(row[fields[at]]));
    }
    if (id > MAX_LOOKUP_ROWS)
      throw new Error(
        `${path} has over ${MAX_LOOKUP_ROWS.toLocaleString("en-US")} rows, the limit for a lookup. Read it as a source, into a table.`,
      );
  }
  return { keys, columns, warnings: tally.warnings() };
}
