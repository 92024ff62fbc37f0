// The code that seeks a row's key in a `KeyTable`. A key that is just a file's text is sought by its bytes.
import type { Expression } from "../../job/expression.ts";
import type { Key } from "../../job/keys.ts";
import { localOf } from "../../job/schema.ts";
import type { Fragment } from "./fragment.ts";

const fieldOf = ({ reads, code }: Expression): string | undefined =>
  reads.find((name) => code === `(${localOf(name)})`);

/** The fields whose locals the search needs. */
export const decodedFor = (key: Expression): string[] => (fieldOf(key) === undefined ? key.reads : []);

/** `find` is a call of one of the table's methods. It and `key` come after the `declaration`. Without a key, it is 0. */
export function keySearch(
  key: Expression | undefined,
  convert: ((value: unknown) => Key) | undefined,
  { cellOf, codeOf, constant }: Fragment,
): { declaration: string; key: string; find: string } {
  const field = key && fieldOf(key);
  const value = field === undefined ? (key?.code ?? "0") : codeOf(field);
  const cell = field !== undefined && convert === undefined ? cellOf(field) : undefined;
  if (cell !== undefined) return { declaration: "", key: value, find: `findAt(lines, ${cell})` };
  const converted = convert ? `${constant("toKey", convert)}(${value})` : value;
  return { declaration: `const key = ${converted};`, key: "key", find: "find(key)" };
}
