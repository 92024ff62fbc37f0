// Rows as the bytes of a frame: a cell and a tag for each field, then all their text as one string, then the rest.
// One call into the runtime for a whole batch's text costs far less than one for each string.
import { deserialize, serialize } from "node:v8";
import { fieldNames, type Schema } from "../../job/schema.ts";
import { compile, propertiesOf, type Row, rowLiteral } from "../compile/row.ts";

const NUMBER = 0;
const TEXT = 1;
const OTHER = 2;
/** Rows, bytes of text, bytes of other values, and whether the text has two bytes a character. */
const HEADER_BYTES = 16;
/** V8 answers this at once for a string that it keeps in single bytes. */
const WIDE = /[\u0100-\uffff]/;

export interface Encoded {
  sizeBytes: number;
  /** `at` is a multiple of 8. */
  writeTo(bytes: Buffer, at: number): void;
}

export function encoder(schema: Schema): (rows: Row[]) => Encoded {
  const properties = propertiesOf(schema);
  const own = properties.length - schema.fields.length;
  const statements = properties.map((name, index) => {
    const value = `row[${JSON.stringify(name)}]`;
    const cell = `at + ${index}`;
    if (index < own) return `cells[${cell}] = ${value};`;
    return `{ const value = ${value};
      if (typeof value === "number") { tags[${cell}] = ${NUMBER}; cells[${cell}] = value; }
      else if (typeof value === "string") { tags[${cell}] = ${TEXT}; cells[${cell}] = value.length; text += value; }
      else { tags[${cell}] = ${OTHER}; cells[${cell}] = others.push(value) - 1; } }`;
  });
  const fill = compile<(rows: Row[], cells: Float64Array, tags: Uint8Array, others: unknown[]) => string>(
    `function encodeRows(rows, cells, tags, others) { let text = "";
      for (let index = 0, at = 0; index < rows.length; index++, at += ${properties.length}) {
        const row = rows[index]; ${statements.join(" ")} }
      return text; }`,
  );
  let cells = new Float64Array(0);
  let tags = new Uint8Array(0);
  return (rows) => {
    const count = rows.length * properties.length;
    if (cells.length < count) [cells, tags] = [new Float64Array(count), new Uint8Array(count)];
    const others: unknown[] = [];
    const text = fill(rows, cells, tags, others);
    const wide = WIDE.test(text);
    const textBytes = text.length * (wide ? 2 : 1);
    const rest = others.length > 0 ? serialize(others) : undefined;
    const textAt = HEADER_BYTES + count * 9;
    return {
      sizeBytes: textAt + textBytes + (rest?.length ?? 0),
      writeTo(bytes, at) {
        new Int32Array(bytes.buffer, at, 4).set([rows.length, textBytes, rest?.length ?? 0, Number(wide)]);
        bytes.set(new Uint8Array(cells.buffer, 0, count * 8), at + HEADER_BYTES);
        bytes.set(tags.subarray(0, count), at + HEADER_BYTES + count * 8);
        bytes.write(text, at + textAt, textBytes, wide ? "utf16le" : "latin1");
        rest?.copy(bytes, at + textAt + textBytes);
      },
    };
  };
}

/** A whole number that is read as a double would be boxed in every row. */
function plain(value: number): number {
  return Object.is(value | 0, value) ? value | 0 : value;
}

export function decoder(schema: Schema): (bytes: Buffer, at: number) => Row[] {
  const width = propertiesOf(schema).length;
  const literal = rowLiteral(schema, (name, index) => {
    const cell = `cells[at + ${index}]`;
    const tag = `tags[at + ${index}]`;
    if (!fieldNames(schema).includes(name)) return `plain(${cell})`;
    return `${tag} === ${NUMBER} ? plain(${cell}) : ${tag} === ${TEXT} ? text.slice(from, from += ${cell} | 0) : others[${cell}]`;
  });

  const build = compile<(count: number, cells: Float64Array, tags: Buffer, text: string, others: unknown) => Row[]>(
    `function decodeRows(count, cells, tags, text, others) { const rows = new Array(count); let from = 0;
      for (let index = 0, at = 0; index < count; index++, at += ${width}) rows[index] = ${literal};
      return rows; }`,
    { plain },
  );
  return (bytes, at) => {
    const [rows, textBytes, restBytes, wide] = new Int32Array(bytes.buffer, at, 4);
    const count = rows * width;
    const textAt = at + HEADER_BYTES + count * 9;
    const text = bytes.toString(wide ? "utf16le" : "latin1", textAt, textAt + textBytes);
    // A copy, since a buffer among the values would otherwise point into the ring.
    const others =
      restBytes > 0 && deserialize(Buffer.from(bytes.subarray(textAt + textBytes, textAt + textBytes + restBytes)));
    return build(
      rows,
      new Float64Array(bytes.buffer, at + HEADER_BYTES, count),
      bytes.subarray(textAt - count, textAt),
      text,
      others,
    );
  };
}
