// Rows from a CSV or NDJSON file.
import { resolve } from "node:path";
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import type { RunWarning } from "../../formats/pipeline_sample.ts";
import { FIELD_TYPES, type Field } from "../../job/schema.ts";
import { whole } from "../../job/settings.ts";
import type { TableFormat } from "../../tables/csv_rows.ts";
import { longIntegerFields } from "../../tables/json_rows.ts";
import { type PlainRow, type RowFileOptions, readRows } from "../../tables/row_file.ts";
import { Tally } from "../../tables/tally.ts";
import { RowError, rowImporter } from "../compile/row.ts";
import { defineSource } from "../operator.ts";
import { chosenFields, fieldsOf, rowChecker, spellLongIntegers } from "./file_fields.ts";

const KEPT_CHARACTERS = 1000;

const options = {
  path: v.string(),
  fields: v.optional(
    v.union(
      [v.array(v.string()), v.record(v.string(), v.picklist(FIELD_TYPES))],
      `it needs names, or names with types (${FIELD_TYPES.join(", ")})`,
    ),
  ),
  delimiter: v.optional(v.string()),
  decimal: v.optional(v.picklist([".", ","])),
  header_row: v.optional(whole(1)),
};
type Options = v.InferOutput<v.ObjectSchema<typeof options, undefined>>;

function reading({ fields, delimiter, decimal, header_row }: Options, format: "csv" | "ndjson"): RowFileOptions {
  const types = Array.isArray(fields) ? {} : (fields ?? {});
  const expectedFields = Array.isArray(fields) ? fields : Object.keys(types);
  return {
    format,
    delimiter,
    decimal,
    decimalSetting: "decimal:",
    headerRow: header_row,
    headerSetting: '"header_row"',
    expectedFields,
    isText: (name) => types[name] === "string",
  };
}

/** What a checkpoint keeps, so that a restored job reads the file as before, even if it has grown. */
interface Learned {
  table: TableFormat | undefined;
  fields: Field[];
  longFields: string[];
  /** Its first values, by which the file is known again. */
  firstRow: string;
}

/** A field that was empty may have got a type since, and one whose stray cell was mended may have. */
function sameFields(before: Field[], now: Field[]): boolean {
  const fits = ({ name, type }: Field, at: number): boolean =>
    name === now[at].name && (type === now[at].type || type === "any" || now[at].type === "any");
  return before.length === now.length && before.every(fits);
}

function changed(path: string, how: string): Error {
  return new Error(`${path} has changed since the checkpoint: ${how}. Put it back, or run the job anew.`);
}

/** The first release took a repeated header for a row, so the place that its checkpoint keeps may be too far on. */
function shiftWarnings(warnings: RunWarning[], path: string): RunWarning[] {
  const message = `The checkpoint counted the repeated headers of ${path} as rows, so as many may be missing. Run the job anew.`;
  return warnings.some(({ code }) => code === "repeated_header") ? [{ code: "shifted_rows", message }] : [];
}

export const fileSource = (format: "csv" | "ndjson") =>
  defineSource({
    options,
    async plan(given, planner) {
      const path = resolve(planner.folder, given.path);
      let names: string[] = [];
      const onTable = ({ columns }: TableFormat): void => {
        names = columns.map(({ name }) => name).filter((name) => name !== "");
      };
      const batches = readRows(path, { ...reading(given, format), onTable });
      const first = await batches.next().catch((thrown) => planner.refuse(messageOf(thrown), ["path"]));
      await batches.return(undefined);
      const fields = chosenFields(fieldsOf(first.value ?? [], names), given, format, planner);
      return { config: { ...given, path }, schema: { fields, timed: false }, single: true };
    },
    open(config, { node, restored }) {
      const { path } = config;
      const { schema } = node.outputs[0];
      // Null in a checkpoint that was taken before the first row, and missing in one of the first release.
      const saved = restored?.state as Learned | null | undefined;
      if (saved && !sameFields(saved.fields, schema.fields)) throw changed(path, "its fields or their types differ");
      const importRow = rowImporter(schema);
      const faultOf = rowChecker(schema.fields, config.fields, format);
      // A restored source reads past the earlier rows, and so counts what was odd in them too.
      const tally = new Tally();
      let table = saved?.table;
      const onTable = (settled: TableFormat): void => {
        table = settled;
      };
      const batches = readRows(path, { ...reading(config, format), tally, table, onTable });
      let learned = saved ?? null;
      let opening: PlainRow[] = [];
      let records: PlainRow[] = [];
      let recordsFromId = 0;

      function learnFrom(firstRecords: PlainRow[], isResuming: boolean): void {
        const firstRow = JSON.stringify(firstRecords[0]).slice(0, KEPT_CHARACTERS);
        if (saved && isResuming && saved.firstRow !== firstRow) throw changed(path, "its first row differs");
        opening = firstRecords;
        learned = {
          table,
          fields: schema.fields,
          longFields: saved?.longFields ?? longIntegerFields(opening),
          firstRow,
        };
      }

      return {
        async read(firstId, _, count) {
          while (firstId >= recordsFromId + records.length) {
            const next = await batches.next();
            recordsFromId += records.length;
            records = next.value ?? [];
            if (next.done && saved && firstId > recordsFromId)
              throw changed(path, `it has ${recordsFromId} rows, and ${firstId} had been read`);
            if (next.done) return null;
            if (recordsFromId === 0) learnFrom(records, firstId > 0);
          }
          const longFields = learned?.longFields ?? [];
          return records.slice(firstId - recordsFromId, firstId - recordsFromId + count).map((record, at) => {
            const row = importRow(record, firstId + at);
            spellLongIntegers(row, longFields);
            const fault = faultOf(row, record);
            if (fault) throw new RowError(row, `in ${path}, ${fault}`);
            return row;
          });
        },
        firstRows: () => opening.map(importRow),
        snapshot: () => learned,
        warnings: () => [
          ...tally.warnings(),
          ...(restored && saved === undefined ? shiftWarnings(tally.warnings(), path) : []),
        ],
        close: async () => void (await batches.return(undefined)),
      };
    },
  });
