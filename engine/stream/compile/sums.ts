// The code that keeps an aggregate's running values for one key and pane. They lie in `sums`, from the index `base` on.
import { compile } from "./row.ts";

/** The latest row's id and due time, and then a count and a value for each aggregate. Checkpoints hold these. */
export type Sums = number[];

export interface Aggregate {
  name: string;
  operation: string;
  code: string;
  reads: string[];
}

const countAt = (index: number): number => 2 + 2 * index;
const valueAt = (index: number): number => 3 + 2 * index;

function latest(id: string, dueUs: string): string {
  return `if (${id} > sums[base]) sums[base] = ${id};\nif (${dueUs} > sums[base + 1]) sums[base + 1] = ${dueUs};`;
}

function fold({ operation }: Aggregate, index: number, count: string, value: string): string {
  const seen = `sums[base + ${countAt(index)}]`;
  const own = `sums[base + ${valueAt(index)}]`;
  if (operation === "count") return `${seen} += ${count};`;
  const isExtreme = operation === "min" || operation === "max";
  const next = isExtreme ? `${seen} === 0 ? +${value} : Math.${operation}(${own}, ${value})` : `${own} + +${value}`;
  return `${own} = ${next}; ${seen} += ${count};`;
}

export const widthOf = (aggregates: Aggregate[]): number => countAt(aggregates.length);

/** Adds the row in the locals to `sums`. `leaveOut` is the code of a function that hears of values that are no numbers. */
export function addingCode(aggregates: Aggregate[], leaveOut: string): string {
  const adds = aggregates.map((one, index) => {
    const folded = fold(one, index, "1", "value");
    const checked = `if (Number.isNaN(+value)) ${leaveOut}(weir_id, ${index}, value);\nelse if (value !== "") { ${folded} }`;
    return `{\nconst value = ${one.code};\nif (value != null) {\n${one.operation === "count" ? folded : checked}\n}\n}`;
  });
  return [latest("weir_id", "weir_due_us"), ...adds].join("\n");
}

/** Adds the sums at `from` in `other` to those at `base`. */
export type Merge = (sums: Sums | Float64Array, base: number, other: Sums | Float64Array, from: number) => void;

export function merger(aggregates: Aggregate[]): Merge {
  const merges = aggregates.map((one, index) => {
    const count = `other[from + ${countAt(index)}]`;
    return `if (${count} > 0) { ${fold(one, index, count, `other[from + ${valueAt(index)}]`)} }`;
  });
  return compile(
    `function mergeSums(sums, base, other, from) { ${latest("other[from]", "other[from + 1]")} ${merges.join(" ")} }`,
  );
}

/** The same for sums that lie alone. The function gives new ones. */
export function copyingMerge(merge: Merge): (first: Sums, other: Sums) => Sums {
  return (first, other) => {
    const sums = first.slice();
    merge(sums, 0, other, 0);
    return sums;
  };
}

export function resultCode({ operation }: Aggregate, index: number): string {
  const seen = `sums[base + ${countAt(index)}]`;
  const own = `sums[base + ${valueAt(index)}]`;
  return operation === "count" ? seen : `${seen} === 0 ? null : ${own}${operation === "avg" ? ` / ${seen}` : ""}`;
}
