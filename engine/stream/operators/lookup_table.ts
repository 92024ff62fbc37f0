// The file of a lookup, in memory.

import type { Doubt } from "../../base/doubt.ts";
import { isBlank, type Key } from "../../job/keys.ts";
import { longIntegerFields } from "../../tables/json_rows.ts";
import { readRows } from "../../tables/row_file.ts";
import { quoted, Tally } from "../../tables/tally.ts";
import { readingOf, rowConverter, type SurveyedFile } from "../sources/file_fields.ts";

const MAX_LOOKUP_ROWS = 5_000_000;

/** By key, each row's `values`. A row whose key is missing or empty can match nothing, and is left out. */
export async function readTable(
  file: SurveyedFile,
  match: string,
  keyOf: (value: unknown) => Key,
  values: string[],
): Promise<{ rows: Map<unknown, unknown[]>; warnings: Doubt[] }> {
  const { path, table } = file;
  const tally = new Tally();
  const convert = rowConverter(file);
  const rows = new Map<unknown, unknown[]>();
  let longFields: string[] | undefined;
  let id = 0;
  for await (const records of readRows(path, { ...readingOf(file.options, file.format), tally, table })) {
    longFields ??= longIntegerFields(records);
    for (const record of records) {
      const row = convert(record, id++, longFields);
      const key = keyOf(row[match]);
      if (isBlank(key)) continue;
      if (rows.has(key))
        throw new Error(`row ${id} of ${path} repeats the ${match} ${quoted(String(key))}. Keep one row for each.`);
      rows.set(
        key,
        values.map((name) => row[name]),
      );
    }
    if (id > MAX_LOOKUP_ROWS)
      throw new Error(
        `${path} has over ${MAX_LOOKUP_ROWS.toLocaleString("en-US")} rows, the limit for a lookup. Read it as a source, into a table.`,
      );
  }
  return { rows, warnings: tally.warnings() };
}
