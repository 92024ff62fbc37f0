// Outside a loop, a row is a plain object. Code that makes or reads rows is generated for its schema, so that V8 sees one shape.
import { inspect } from "node:util";
import { messageOf } from "../../base/errors.ts";
import { generated } from "../../base/generated_code.ts";
import type { Expression } from "../../job/expression.ts";
import { matchKey } from "../../job/keys.ts";
import { fieldNames, isReserved, localOf, type Schema } from "../../job/schema.ts";

/** Never changed once emitted: several operators may hold the same row. */
export interface Row {
  /** Its index at its source. A row made from several takes the latest one's, and its due time. */
  weir_id: number;
  /** 0 if its source is unpaced. */
  weir_due_us: number;
  /** Its event time, where the schema is `timed`. */
  weir_time_ms?: number;
  [field: string]: unknown;
}

export type UserFunctions = Record<string, unknown>;

/** Something went wrong with one row. The engine adds the operator's name. */
export class RowError extends Error {
  constructor(row: Row, cause: unknown) {
    const fields = Object.fromEntries(Object.entries(row).filter(([name]) => !isReserved(name)));
    const shown = inspect(fields, { maxStringLength: 60, breakLength: Number.POSITIVE_INFINITY }).slice(0, 400);
    super(`at row ${row.weir_id + 1}: ${messageOf(cause)}\n  The row: ${shown}`, { cause });
  }
}

/** The engine's own fields, and then the schema's. */
export function propertiesOf(schema: Schema): string[] {
  return ["weir_id", "weir_due_us", ...(schema.timed ? ["weir_time_ms"] : []), ...fieldNames(schema)];
}

/** The source of a row. A property for which `codeOf` gives no code is copied from `row`. */
export function rowLiteral(schema: Schema, codeOf: (name: string, index: number) => string | undefined): string {
  const properties = propertiesOf(schema).map((name, index) => {
    const quoted = JSON.stringify(name);
    return `${quoted}: ${codeOf(name, index) ?? `row[${quoted}]`}`;
  });
  return `{ ${properties.join(", ")} }`;
}

/** Evaluates the source of a function, which may use `RowError`, `matchKey` and the names in `scope`. */
export function compile<Compiled>(source: string, scope: Record<string, unknown> = {}): Compiled {
  return generated(source, { RowError, matchKey, ...scope });
}

/** Declares the locals that an expression's code needs, from `row`. */
export function localsFromRow(names: string[]): string {
  return names.map((name) => `const ${localOf(name)} = row[${JSON.stringify(name)}];`).join("\n");
}

export function evaluator<Value = unknown>(expression: Expression, functions: UserFunctions): (row: Row) => Value {
  const body = `try { return ${expression.code}; } catch (thrown) { throw new RowError(row, thrown); }`;
  return compile(`function evaluate(row) { ${localsFromRow(expression.reads)} ${body} }`, { functions });
}

/** Makes an unpaced row from a record that came from outside. A field that the record lacks is null. */
export function rowImporter(schema: Schema): (record: object, id: number) => Row {
  const own: Record<string, string> = { weir_id: "id", weir_due_us: "0", weir_time_ms: "0" };
  const literal = rowLiteral(schema, (name) => {
    const value = `record[${JSON.stringify(name)}] ?? null`;
    const inherited = name in Object.prototype;
    return inherited ? `Object.hasOwn(record, "${name}") ? ${value} : null` : (own[name] ?? value);
  });
  return compile(`function importRow(record, id) { return ${literal}; }`);
}
