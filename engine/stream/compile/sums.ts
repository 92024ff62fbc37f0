// The code that keeps an aggregate's running values for one key and pane.
import { compile } from "./row.ts";

/** The latest row's id and due time, and then a count and a value for each aggregate. Checkpoints hold these. */
export type Sums = number[];

export interface Aggregate {
  name: string;
  operation: string;
  code: string;
}

const countAt = (index: number): number => 2 + 2 * index;
const valueAt = (index: number): number => 3 + 2 * index;

function latest(id: string, dueUs: string): string {
  return `if (${id} > sums[0]) sums[0] = ${id};\nif (${dueUs} > sums[1]) sums[1] = ${dueUs};`;
}

function fold({ operation }: Aggregate, index: number, count: string, value: string): string {
  const seen = `sums[${countAt(index)}]`;
  const own = `sums[${valueAt(index)}]`;
  if (operation === "count") return `${seen} += ${count};`;
  const isExtreme = operation === "min" || operation === "max";
  const next = isExtreme ? `${seen} === 0 ? +${value} : Math.${operation}(${own}, ${value})` : `${own} + +${value}`;
  return `${own} = ${next}; ${seen} += ${count};`;
}

export function emptySumsCode(aggregates: Aggregate[]): string {
  return `[${Array(countAt(aggregates.length)).fill(0).join(", ")}]`;
}

/** Adds the row in the locals to `sums`. `leaveOut` is the code of a function that hears of values that are no numbers. */
export function addingCode(aggregates: Aggregate[], leaveOut: string): string {
  const adds = aggregates.map((one, index) => {
    const folded = fold(one, index, "1", "value");
    const checked = `if (Number.isNaN(+value)) ${leaveOut}(weir_id, ${index}, value);\nelse if (value !== "") { ${folded} }`;
    return `{\nconst value = ${one.code};\nif (value != null) {\n${one.operation === "count" ? folded : checked}\n}\n}`;
  });
  return [latest("weir_id", "weir_due_us"), ...adds].join("\n");
}

/** The function gives new sums. */
export function merger(aggregates: Aggregate[]): (first: Sums, other: Sums) => Sums {
  const merges = aggregates.map((one, index) => {
    const count = `other[${countAt(index)}]`;
    return `if (${count} > 0) { ${fold(one, index, count, `other[${valueAt(index)}]`)} }`;
  });
  return compile(
    `function mergeSums(first, other) { const sums = first.slice(); ${latest("other[0]", "other[1]")} ${merges.join(" ")} return sums; }`,
  );
}

export function resultCode({ operation }: Aggregate, index: number): string {
  const seen = `sums[${countAt(index)}]`;
  const own = `sums[${valueAt(index)}]`;
  return operation === "count" ? seen : `${seen} === 0 ? null : ${own}${operation === "avg" ? ` / ${seen}` : ""}`;
}
