// A file that a job reads, and the fields of its rows: those that the job lists, or else those of its first rows.
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import type { Planner } from "../../job/job.ts";
import { choices, FIELD_TYPES, type Field, type FieldType, isReserved } from "../../job/schema.ts";
import { named, whole } from "../../job/settings.ts";
import type { TableFormat } from "../../tables/csv_rows.ts";
import { longIntegerFields, type PlainRow } from "../../tables/json_rows.ts";
import { isLongInteger } from "../../tables/numbers.ts";
import { type RowFileOptions, readRuns } from "../../tables/row_file.ts";
import type { LineLayout } from "../../tables/scan/line_layout.ts";
import { type Row, RowError, rowImporter } from "../compile/row.ts";

export type ListedFields = string[] | Map<string, FieldType>;
type Format = "csv" | "ndjson";

export const fileOptions = {
  path: v.string(),
  fields: v.optional(
    v.union(
      [v.array(v.string()), named(v.picklist(FIELD_TYPES))],
      `it needs names, or names with types (${FIELD_TYPES.join(", ")})`,
    ),
  ),
  delimiter: v.optional(
    v.pipe(v.string(), v.regex(/^[^"\r\n]+$/, "it needs a character other than a quote or a line break")),
  ),
  decimal: v.optional(v.picklist([".", ","])),
  header_row: v.optional(whole(1)),
};
type FileOptions = v.InferOutput<v.ObjectSchema<typeof fileOptions, undefined>>;

/** What checking a job learns of a file. */
export interface SurveyedFile {
  path: string;
  format: Format;
  options: FileOptions;
  fields: Field[];
  table: TableFormat | undefined;
  /** Given where a usual line always has the fields' types. */
  layout: LineLayout | undefined;
}

export function readingOf({ fields, delimiter, decimal, header_row }: FileOptions, format?: Format): RowFileOptions {
  const types = Array.isArray(fields) ? undefined : fields;
  const expectedFields = Array.isArray(fields) ? fields : [...(types?.keys() ?? [])];
  return {
    format,
    delimiter,
    decimal,
    decimalSetting: "decimal:",
    headerRow: header_row,
    headerSetting: '"header_row"',
    expectedFields,
    isText: (name) => types?.get(name) === "string",
    isNumber: (name) => types?.get(name) === "number",
  };
}

/** `names` gives the order, where the file has one: an object would put a name such as "2024" first. */
function fieldsOf(rows: PlainRow[], names: string[]): Field[] {
  const types = new Map(rows.length > 0 ? names.map((name) => [name, new Set<string>()]) : []);
  for (const row of rows) {
    for (const name of Object.keys(row)) {
      if (!types.has(name)) types.set(name, new Set());
      if (row[name] !== null) types.get(name)?.add(typeof row[name]);
    }
  }
  // A shorter one in a later row is a number.
  for (const name of longIntegerFields(rows)) types.get(name)?.add("number");
  return [...types].map(([name, seen]) => ({
    name,
    type: FIELD_TYPES.find((type) => seen.size === 1 && seen.has(type)) ?? "any",
  }));
}

function chosenFields(
  found: Field[],
  { path, fields }: { path: string; fields?: ListedFields },
  format: Format,
  { refuse }: Planner,
): Field[] {
  const names = found.map(({ name }) => name);
  if (fields === undefined) {
    if (found.length === 0) refuse(`${path} has no rows to learn its fields from. List them in "fields".`, ["path"]);
    const reserved = names.find(isReserved);
    if (reserved !== undefined)
      refuse(`${path} has a field "${reserved}", a name that is reserved. Rename it, or list the others in "fields".`, [
        "path",
      ]);
    return found;
  }
  const listed = Array.isArray(fields) ? fields.map((name) => [name, undefined] as const) : [...fields];
  return listed.map(([name, type]) => {
    const seen = found.find((field) => field.name === name);
    if (!seen && found.length > 0 && (format === "csv" || !type))
      refuse(`${path} has no field "${name}". ${choices(name, names)}`, ["fields"]);
    return { name, type: type ?? seen?.type ?? "any" };
  });
}

/** `options.path` is absolute. Where no format is given, the file's own start or name tells. */
export async function surveyFile(
  options: FileOptions,
  given: Format | undefined,
  planner: Planner,
): Promise<SurveyedFile> {
  const { path } = options;
  const found: Pick<SurveyedFile, "table" | "layout"> = { table: undefined, layout: undefined };
  const runs = readRuns(path, {
    ...readingOf(options, given),
    keyNames: planner.keyTexts,
    onTable: (table) => void Object.assign(found, { table }),
    chooseLayout: (layout) => void Object.assign(found, { layout }),
  });
  const first = await runs.next().catch((thrown) => planner.refuse(messageOf(thrown), ["path"]));
  await runs.return(undefined);
  const { table, layout } = found;
  const format = given ?? (table ? "csv" : "ndjson");
  const names = table?.columns.map(({ name }) => name).filter((name) => name !== "") ?? [];
  const fields = chosenFields(fieldsOf(first.value ?? [], names), options, format, planner);
  const types = new Map(fields.map(({ name, type }) => [name, type]));
  const fits = layout?.columns.every(({ name, type }) => [type, "any", undefined].includes(types.get(name)));
  return { path, format, options, fields, table, layout: fits ? layout : undefined };
}

/** Among long ids, the few that a double happens to hold become text too, so that they match those of a CSV file. */
function spellLongIntegers(row: Row, names: string[]): void {
  for (const name of names) {
    if (typeof row[name] === "number" && isLongInteger(String(row[name]))) row[name] = String(row[name]);
  }
}

/**
 * Gives the function that finds what is wrong with a new row. A value of another type, or a field that the first rows
 * did not have, would be computed with or lost in silence. It rounds a long integer that the job lists as a number.
 */
function rowChecker(
  fields: Field[],
  listed: ListedFields | undefined,
  format: Format,
): (row: Row, record: PlainRow) => string | undefined {
  const typed = fields.filter(({ type }) => type !== "any");
  const known = format === "ndjson" && !listed ? new Set(fields.map(({ name }) => name)) : undefined;
  const listedTypes = Array.isArray(listed) ? undefined : listed;
  return (row, record) => {
    for (const { name, type } of typed) {
      const value = row[name];
      if (value === null || typeof value === type) continue;
      if (type !== "number" || !isLongInteger(String(value)))
        return `${name} should be a ${type}. Mend the row, or give the field the type "any" in "fields".`;
      if (listedTypes?.get(name) !== "number")
        return `${name} is too long for a number. In "fields", give it the type "any" to keep its digits, or "number" to round it.`;
      row[name] = Number(value);
    }
    const unknown = known && Object.keys(record).find((name) => !known.has(name));
    return unknown && `it has the field "${unknown}", which the first rows lack. List the fields to read in "fields".`;
  };
}

/** Gives the function that makes a row of a record, or throws. `longFields` are those with long integers. */
export function rowConverter({
  path,
  format,
  options,
  fields,
}: SurveyedFile): (record: PlainRow, id: number, longFields: string[]) => Row {
  const importRow = rowImporter({ fields, timed: true });
  const faultOf = rowChecker(fields, options.fields, format);
  return (record, id, longFields) => {
    const row = importRow(record, id);
    spellLongIntegers(row, longFields);
    const fault = faultOf(row, record);
    if (fault) throw new RowError(row, `in ${path}, ${fault}`);
    return row;
  };
}
