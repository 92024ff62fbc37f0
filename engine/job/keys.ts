// The one rule by which keys match, in a join, a gather and a lookup.
import type { FieldType } from "./schema.ts";

export type Key = string | number | boolean | null;

/** A value of any type as a key, for state and for partitioning alike. A missing key is null, and an object is its JSON. */
export function asKey(value: unknown): Key {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : ((value ?? null) as Key);
}

/** Such a key matches nothing, not even another like it. */
export function isBlank(key: Key): boolean {
  return key === null || key === "" || Number.isNaN(key);
}

/** Whether keys of these types can be compared as they are, without `matchKey`. */
export function spelledAlike(types: FieldType[]): boolean {
  return types.every((type) => type !== "any" && type === types[0]);
}

/** A number or a boolean matches the text that spells it, since two files seldom agree on which an id is. */
export function matchKey(value: unknown): Key {
  if (typeof value === "boolean") return String(value);
  if (typeof value !== "string") return asKey(value);
  const number = Number(value);
  return Number.isFinite(number) && String(number) === value ? number : value;
}
