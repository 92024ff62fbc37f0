// The code that seeks a row's key in a `KeyTable`. A key that is just a file's text is sought by its bytes.
import { bareField, type Expression } from "../../job/expression.ts";
import type { Key } from "../../job/keys.ts";
import type { Fragment } from "./fragment.ts";

/** The fields whose locals the search needs. */
export const decodedFor = (key: Expression): string[] => (bareField(key) === undefined ? key.reads : []);

/** `find` is a call of one of the table's methods. It and `key` come after the `declaration`. Without a key, it is 0. */
export function keySearch(
  key: Expression | undefined,
  convert: ((value: unknown) => Key) | undefined,
  { cellOf, codeOf, constant }: Fragment,
): { declaration: string; key: string; find: string } {
  const field = key && bareField(key);
  const value = field === undefined ? (key?.code ?? "0") : codeOf(field);
  const cell = field !== undefined && convert === undefined ? cellOf(field) : undefined;
  if (cell !== undefined) return { declaration: "", key: value, find: `findAt(lines, ${cell})` };
  const converted = convert ? `${constant("toKey", convert)}(${value})` : value;
  return { declaration: `const key = ${converted};`, key: "key", find: "find(key)" };
}
