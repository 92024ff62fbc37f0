// A subscriber's filter. It comes from outside, so it is read as data and never becomes code.
import { InputError } from "../base/errors.ts";
import { isLongInteger } from "../tables/numbers.ts";
import { fieldOf, type Schema } from "./schema.ts";

const MAX_COMPARISONS = 32;
const COMPARISON =
  /\s*("(?:[^"\\]|\\.)*"|[\p{L}\d_]+)\s*(==|!=|<=|>=|<|>|=)\s*("(?:[^"\\]|\\.)*"|'[^']*'|[\p{L}\d_.+-]+)\s*(?:&&|and\s|$)/uy;

const HOLDS: Record<string, (value: number, wanted: number) => boolean> = {
  "=": (value, wanted) => value === wanted,
  "==": (value, wanted) => value === wanted,
  "!=": (value, wanted) => value !== wanted,
  "<": (value, wanted) => typeof value === typeof wanted && value < wanted,
  "<=": (value, wanted) => typeof value === typeof wanted && value <= wanted,
  ">": (value, wanted) => typeof value === typeof wanted && value > wanted,
  ">=": (value, wanted) => typeof value === typeof wanted && value >= wanted,
};

function literalOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text.replace(/^'(.*)'$/s, "$1");
  }
}

/** Comparisons of a field with a value, joined by `&&`. */
export function rowFilter(text: string, schema: Schema): (row: Record<string, unknown>) => boolean {
  const tests: ((row: Record<string, unknown>) => boolean)[] = [];
  for (COMPARISON.lastIndex = 0; COMPARISON.lastIndex < text.length; ) {
    const [, left, operator, right] = (tests.length < MAX_COMPARISONS && COMPARISON.exec(text)) || [];
    if (left === undefined)
      throw new InputError(
        `a filter is up to ${MAX_COMPARISONS} comparisons joined by &&, such as: price > 100 && city == "Oslo"`,
      );
    const { name, type } = fieldOf(schema, String(literalOf(left)));
    const isText = type === "string" ? !/^(["']|null$)/.test(right) : type === "any" && isLongInteger(right);
    const wanted = isText ? right : literalOf(right);
    if (wanted !== null && type !== "any" && typeof wanted !== type)
      throw new InputError(`${name} is a ${type}, and ${right} is not. Compare it with a ${type}.`);
    tests.push((row) => HOLDS[operator](row[name] as number, wanted as number));
  }
  return (row) => tests.every((test) => test(row));
}
