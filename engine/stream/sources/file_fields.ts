// The fields of a file's rows: those that the job lists, or else those of the file's first rows.
import type { Planner } from "../../job/job.ts";
import { choices, FIELD_TYPES, type Field, type FieldType, isReserved } from "../../job/schema.ts";
import { longIntegerFields, type PlainRow } from "../../tables/json_rows.ts";
import { isLongInteger } from "../../tables/numbers.ts";
import type { Row } from "../compile/row.ts";

export type ListedFields = string[] | Record<string, FieldType>;

/** `names` gives the order, where the file has one: an object would put a name such as "2024" first. */
export function fieldsOf(rows: PlainRow[], names: string[]): Field[] {
  const types = new Map(rows.length > 0 ? names.map((name) => [name, new Set<string>()]) : []);
  for (const row of rows) {
    for (const [name, value] of Object.entries(row)) {
      const seen = types.get(name) ?? new Set();
      types.set(name, seen);
      if (value !== null) seen.add(typeof value);
    }
  }
  // A shorter one in a later row is a number.
  for (const name of longIntegerFields(rows)) types.get(name)?.add("number");
  return [...types].map(([name, seen]) => ({
    name,
    type: FIELD_TYPES.find((type) => seen.size === 1 && seen.has(type)) ?? "any",
  }));
}

export function chosenFields(
  found: Field[],
  { path, fields }: { path: string; fields?: ListedFields },
  format: "csv" | "ndjson",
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
  const listed = Array.isArray(fields) ? fields.map((name) => [name, undefined] as const) : Object.entries(fields);
  return listed.map(([name, type]) => {
    const seen = found.find((field) => field.name === name);
    if (!seen && found.length > 0 && (format === "csv" || !type))
      refuse(`${path} has no field "${name}". ${choices(name, names)}`, ["fields"]);
    return { name, type: type ?? seen?.type ?? "any" };
  });
}

/** Among long ids, the few that a double happens to hold become text too, so that they match those of a CSV file. */
export function spellLongIntegers(row: Row, names: string[]): void {
  for (const name of names) {
    if (typeof row[name] === "number" && isLongInteger(String(row[name]))) row[name] = String(row[name]);
  }
}

/**
 * Gives the function that finds what is wrong with a new row. A value of another type, or a field that the first rows
 * did not have, would be computed with or lost in silence. It rounds a long integer that the job lists as a number.
 */
export function rowChecker(
  fields: Field[],
  listed: ListedFields | undefined,
  format: "csv" | "ndjson",
): (row: Row, record: PlainRow) => string | undefined {
  const typed = fields.filter(({ type }) => type !== "any");
  const known = format === "ndjson" && !listed ? new Set(fields.map(({ name }) => name)) : undefined;
  const listedTypes = Array.isArray(listed) ? {} : (listed ?? {});
  return (row, record) => {
    for (const { name, type } of typed) {
      const value = row[name];
      if (value === null || typeof value === type) continue;
      if (type !== "number" || !isLongInteger(String(value)))
        return `${name} should be a ${type}. Mend the row, or give the field the type "any" in "fields".`;
      if (listedTypes[name] !== "number")
        return `${name} is too long for a number. In "fields", give it the type "any" to keep its digits, or "number" to round it.`;
      row[name] = Number(value);
    }
    const unknown = known && Object.keys(record).find((name) => !known.has(name));
    return unknown && `it has the field "${unknown}", which the first rows lack. List the fields to read in "fields".`;
  };
}
