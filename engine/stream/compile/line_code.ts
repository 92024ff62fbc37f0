// The code that writes the row at hand as a line of CSV or NDJSON.
import { fieldNames, type Schema } from "../../job/schema.ts";
import { LineWriter } from "../sinks/line_writer.ts";
import type { Fragment } from "./fragment.ts";
import { compile, type Row } from "./row.ts";

/** `writer` is the code for a `LineWriter`. */
export function lineCode(
  format: "csv" | "ndjson",
  schema: Schema,
  writer: string,
  { cellOf, codeOf }: Pick<Fragment, "cellOf" | "codeOf">,
): string {
  const method = format === "csv" ? "csv" : "json";
  const put = (text: string): string =>
    text.length === 1 ? `${writer}.byte(${text.charCodeAt(0)});` : `${writer}.raw(${JSON.stringify(text)});`;
  const fields = fieldNames(schema).map((name, at) => {
    const cell = cellOf(name);
    const opening = `${at > 0 ? "," : ""}${format === "csv" ? "" : `${JSON.stringify(name)}:`}`;
    const value = cell === undefined ? `${method}(${codeOf(name)})` : `${method}Cell(lines, ${cell})`;
    return `${opening && put(opening)} ${writer}.${value};`;
  });
  return (format === "csv" ? [...fields, put("\n")] : [put("{"), ...fields, put("}\n")]).join("\n");
}

/** The same lines, of whole rows. */
export function ndjsonEncoder(schema: Schema): (rows: Row[]) => string {
  const fields = { cellOf: () => undefined, codeOf: (name: string) => `row[${JSON.stringify(name)}]` };
  const write = compile<(writer: LineWriter, rows: Row[]) => void>(
    `function writeRows(writer, rows) { for (const row of rows) { ${lineCode("ndjson", schema, "writer", fields)} } }`,
  );
  const writer = new LineWriter(false);
  return (rows) => {
    // A call that threw has left part of a line.
    writer.take();
    write(writer, rows);
    return writer.take().toString();
  };
}
