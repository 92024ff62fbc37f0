// Rows as the bytes of a frame: a cell and a tag for each field, then all their text as one string, then the rest.
// One call into the runtime for a whole batch's text costs far less than one for each string.
import { deserialize, serialize } from "node:v8";
import { fieldNames, localOf, type Schema } from "../../job/schema.ts";
import { compile, localsFromRow, propertiesOf, type Row, rowLiteral } from "../compile/row.ts";

const NUMBER = 0;
const TEXT = 1;
const OTHER = 2;
/** Rows, bytes of text, bytes of other values, and whether the text has two bytes a character. */
const HEADER_BYTES = 16;
const CELL_AND_TAG_BYTES = 9;
const MOST_ROWS = 1024;
/** V8 answers this at once for a string that it keeps in single bytes. */
const WIDE = /[\u0100-\uffff]/;

export interface Encoded {
  sizeBytes: number;
  /** `at` is a multiple of 8. */
  writeTo(bytes: Buffer, at: number): void;
}

/** The rows of the next frame. */
export class Draft {
  rows = 0;
  text = "";
  others: unknown[] = [];
  readonly cells: Float64Array;
  readonly tags: Uint8Array;
  readonly #schema: Schema;
  readonly #width: number;
  readonly #mostRows: number;
  readonly #mostCharacters: number;

  /** Cells and text each get half of a frame's bytes, so that only a large row can overfill one. */
  constructor(schema: Schema, maxRows: number, maxBytes: number) {
    this.#schema = schema;
    this.#width = propertiesOf(schema).length;
    const fitting = Math.floor(maxBytes / 2 / CELL_AND_TAG_BYTES / this.#width);
    this.#mostRows = Math.max(1, Math.min(maxRows, MOST_ROWS, fitting));
    this.#mostCharacters = maxBytes / 4;
    this.cells = new Float64Array(this.#mostRows * this.#width);
    this.tags = new Uint8Array(this.cells.length);
  }

  isFull(): boolean {
    return this.rows === this.#mostRows || this.text.length > this.#mostCharacters;
  }

  encoded(): Encoded {
    const { rows, text, cells, tags, others } = this;
    const count = rows * this.#width;
    const wide = WIDE.test(text);
    const textBytes = text.length * (wide ? 2 : 1);
    const rest = others.length > 0 ? serialize(others) : undefined;
    const textAt = HEADER_BYTES + count * CELL_AND_TAG_BYTES;
    return {
      sizeBytes: textAt + textBytes + (rest?.length ?? 0),
      writeTo(bytes, at) {
        for (const [place, value] of [rows, textBytes, rest?.length ?? 0, Number(wide)].entries())
          bytes.writeInt32LE(value, at + 4 * place);
        bytes.set(new Uint8Array(cells.buffer, 0, count * 8), at + HEADER_BYTES);
        bytes.set(tags.subarray(0, count), at + HEADER_BYTES + count * 8);
        if (textBytes > 0) bytes.write(text, at + textAt, textBytes, wide ? "utf16le" : "latin1");
        rest?.copy(bytes, at + textAt + textBytes);
      },
    };
  }

  asRows(): Row[] {
    return rowBuilder(this.#schema)(this.rows, this.cells, this.tags, this.text, this.others);
  }

  clear(): void {
    this.rows = 0;
    this.text = "";
    this.others = [];
  }
}

/** Statements that add the row in the locals to `draft`. */
export function encodingCode(schema: Schema): string {
  const properties = propertiesOf(schema);
  const own = properties.length - schema.fields.length;
  const statements = properties.map((name, index) => {
    const value = localOf(name);
    const cell = `cells[at + ${index}]`;
    const tag = `tags[at + ${index}]`;
    if (index < own) return `${cell} = ${value};`;
    return `if (typeof ${value} === "number") { ${tag} = ${NUMBER}; ${cell} = ${value}; }
      else if (typeof ${value} === "string") { ${tag} = ${TEXT}; ${cell} = ${value}.length; draft.text += ${value}; }
      else { ${tag} = ${OTHER}; ${cell} = draft.others.push(${value}) - 1; }`;
  });
  return `const { cells, tags } = draft;
    const at = draft.rows++ * ${properties.length};
    ${statements.join("\n")}`;
}

/** The function adds rows to a draft until it is full, and returns the index of the first that is left. */
export function encoder(schema: Schema): (draft: Draft, rows: Row[], from: number) => number {
  return compile(`function encodeRows(draft, rows, from) {
    let index = from;
    do {
      const row = rows[index++];
      ${localsFromRow(propertiesOf(schema))}
      ${encodingCode(schema)}
    } while (index < rows.length && !draft.isFull());
    return index;
  }`);
}

/** A whole number that is read as a double would be boxed in every row. */
function plain(value: number): number {
  return Object.is(value | 0, value) ? value | 0 : value;
}

function rowBuilder(
  schema: Schema,
): (count: number, cells: Float64Array, tags: Uint8Array, text: string, others: unknown) => Row[] {
  const literal = rowLiteral(schema, (name, index) => {
    const cell = `cells[at + ${index}]`;
    const tag = `tags[at + ${index}]`;
    if (!fieldNames(schema).includes(name)) return `plain(${cell})`;
    return `${tag} === ${NUMBER} ? plain(${cell}) : ${tag} === ${TEXT} ? text.slice(from, from += ${cell} | 0) : others[${cell}]`;
  });
  return compile(
    `function decodeRows(count, cells, tags, text, others) { const rows = new Array(count); let from = 0;
      for (let index = 0, at = 0; index < count; index++, at += ${propertiesOf(schema).length}) rows[index] = ${literal};
      return rows; }`,
    { plain },
  );
}

export function decoder(schema: Schema): (bytes: Buffer, at: number) => Row[] {
  const width = propertiesOf(schema).length;
  const build = rowBuilder(schema);
  return (bytes, at) => {
    const [rows, textBytes, restBytes, wide] = [0, 4, 8, 12].map((offset) => bytes.readInt32LE(at + offset));
    const count = rows * width;
    const textAt = at + HEADER_BYTES + count * CELL_AND_TAG_BYTES;
    const text = bytes.toString(wide ? "utf16le" : "latin1", textAt, textAt + textBytes);
    // A copy, since a buffer among the values would otherwise point into the ring.
    const others =
      restBytes > 0 && deserialize(Buffer.from(bytes.subarray(textAt + textBytes, textAt + textBytes + restBytes)));
    const { buffer } = bytes;
    const tags = new Uint8Array(buffer, textAt - count, count);
    return build(rows, new Float64Array(buffer, at + HEADER_BYTES, count), tags, text, others);
  };
}
