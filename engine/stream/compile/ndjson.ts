// A row as one line of JSON.
import { fieldNames, type Schema } from "../../job/schema.ts";
import { type Row, rowExporter } from "./row.ts";

export function ndjsonEncoder(schema: Schema): (rows: Row[]) => string {
  const names = fieldNames(schema);
  // An object would put a field such as "2024" first.
  if (names.some((name) => /^\d+$/.test(name))) {
    const pairOf = (row: Row, name: string): string => `${JSON.stringify(name)}:${JSON.stringify(row[name]) ?? null}`;
    return (rows) => rows.map((row) => `{${names.map((name) => pairOf(row, name))}}\n`).join("");
  }
  const exportRow = rowExporter(schema);
  return (rows) => rows.map((row) => `${JSON.stringify(exportRow(row))}\n`).join("");
}
