// Rows from a CSV or NDJSON file. Their fields are those that the job lists, or else those of the file's first rows.
import { resolve } from "node:path";
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import { choices, FIELD_TYPES, type Field, isReserved } from "../../job/schema.ts";
import { whole } from "../../job/settings.ts";
import { type PlainRow, type RowFileOptions, readRows } from "../../tables/row_file.ts";
import { RowError, rowImporter } from "../compile/row.ts";
import { defineSource } from "../operator.ts";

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
    expectedFields,
    isText: (name) => types[name] === "string",
  };
}

function fieldsOf(rows: PlainRow[]): Field[] {
  const types = new Map<string, Set<string>>();
  for (const row of rows) {
    for (const [name, value] of Object.entries(row)) {
      types.set(name, types.get(name) ?? new Set());
      if (value !== null) types.get(name)?.add(typeof value);
    }
  }
  const named = [...types].filter(([name]) => !isReserved(name));
  return named.map(([name, seen]) => ({
    name,
    type: FIELD_TYPES.find((type) => seen.size === 1 && seen.has(type)) ?? "any",
  }));
}

/** A value of another type, or a field that the first rows did not have, would be computed with or lost in silence. */
function misfit(record: PlainRow, fields: Field[], known: Set<string> | undefined): string | undefined {
  for (const { name, type } of fields) {
    const value = record[name] ?? null;
    if (value !== null && type !== "any" && typeof value !== type) {
      return `${name} should be a ${type}. Mend the row, or give the field the type "any" in "fields".`;
    }
  }
  const unknown = known && Object.keys(record).find((name) => !known.has(name) && !isReserved(name));
  return unknown && `it has the field "${unknown}", which the first rows lack. List the fields to read in "fields".`;
}

export const fileSource = (format: "csv" | "ndjson") =>
  defineSource({
    options,
    async plan(given, planner) {
      const path = resolve(planner.folder, given.path);
      const batches = readRows(path, reading(given, format));
      const first = await batches.next().catch((thrown) => planner.refuse(messageOf(thrown), ["path"]));
      await batches.return(undefined);
      const found = fieldsOf(first.value ?? []);
      if (found.length === 0 && !given.fields)
        planner.refuse(`${given.path} has no rows to learn its fields from. List them in "fields".`, ["path"]);
      const listed = Array.isArray(given.fields)
        ? given.fields.map((name) => [name, undefined] as const)
        : given.fields && Object.entries(given.fields);
      const fields = listed?.map(([name, type]): Field => {
        const seen = found.find((field) => field.name === name);
        if (!seen && found.length > 0 && (format === "csv" || !type)) {
          planner.refuse(
            `${given.path} has no field "${name}". ${choices(
              name,
              found.map((field) => field.name),
            )}`,
            ["fields"],
          );
        }
        return { name, type: type ?? seen?.type ?? "any" };
      });
      return { config: { ...given, path }, schema: { fields: fields ?? found, timed: false }, single: true };
    },
    open(config, { node }) {
      const { schema } = node.outputs[0];
      const importRow = rowImporter(schema);
      const known = format === "ndjson" && !config.fields ? new Set(schema.fields.map(({ name }) => name)) : undefined;
      const batches = readRows(config.path, reading(config, format));
      let records: PlainRow[] = [];
      let recordsFromId = 0;
      return {
        async read(firstId, _, count) {
          while (firstId >= recordsFromId + records.length) {
            const next = await batches.next();
            if (next.done) return null;
            recordsFromId += records.length;
            records = next.value;
          }
          return records.slice(firstId - recordsFromId, firstId - recordsFromId + count).map((record, at) => {
            const row = importRow(record, firstId + at);
            const fault = misfit(record, schema.fields, known);
            if (fault) throw new RowError(row, `in ${config.path}, ${fault}`);
            return row;
          });
        },
        close: async () => void (await batches.return(undefined)),
      };
    },
  });
