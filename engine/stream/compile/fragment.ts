// What a type is given to write its part of a chain's loop. Each field of the row at hand is the local `localOf(name)`.
import type { Job, JobNode } from "../../job/job.ts";
import { localOf } from "../../job/schema.ts";

export interface Fragment {
  job: Job;
  /** Its inputs and outputs have only the fields that are read. */
  node: JobNode;
  /** The code for what the type's `open` returned. */
  opened(): string;
  /** The code for a field's cell in `lines`, while the field is still the text that its file has. */
  cellOf(name: string): string | undefined;
  /** The code for a field, also one that the type's `decodes` has left out. */
  codeOf(name: string): string;
  /** A name that nothing else in the loop has. */
  local(stem: string): string;
  /** The name of a value that is the same in every run, such as a function. */
  constant(stem: string, value: unknown): string;
  /** Adds statements that run once for each batch. */
  before(code: string): void;
  after(code: string): void;
  /** The statements, made so that what they throw names this node and the row. */
  guarded(code: string): string;
  /** The code of all that reads its output. */
  next(): string;
  /** The same, for the rows that meet a condition. */
  nextIf(condition: string, output?: number): string;
  /** Of a sink: after each batch, its `took` is called with the number of rows and the value of this code. */
  handOver(code: string): void;
}

export type HeadFragment = Pick<Fragment, "node" | "constant" | "before">;

/** Where a loop's rows come from. The code may use `batch`, and `index` for the row's place in it. */
export interface Head {
  /** Statements for each row. They declare `weir_id` and `weir_due_us`. */
  prelude: string;
  /** The code for a field, or for `weir_time_ms` where rows come with one. */
  codeOf(name: string): string;
  /** Of a file's field of text: the code for its cell in `lines`. Such a field is decoded only where it is read. */
  cellOf?(name: string): string | undefined;
  /** The code for the job's `event_time` where the source has already read it. It may give NaN. */
  eventTimeMs?: string;
}

export const ROWS_HEAD: Head = {
  prelude: "const row = batch[index];\nconst { weir_id } = row;\nlet { weir_due_us } = row;",
  codeOf: (name) => `row[${JSON.stringify(name)}]`,
};

/** The start of the prelude of a source whose batches are spans. */
export const SPAN_PRELUDE = "const weir_id = batch.firstId + index * batch.step;\nlet weir_due_us = 0;";

export function declarations(names: string[], codeOf: (name: string) => string): string {
  return names.map((name) => `const ${localOf(name)} = ${codeOf(name)};`).join("\n");
}

/** Computes fields from the row as it came, and goes on with them in place of any that have their names. */
export function withComputed(
  fields: { name: string; code: string }[],
  fragment: Fragment,
  next: () => string = fragment.next,
): string {
  if (fields.length === 0) return next();
  const values = new Map(fields.map(({ name }) => [name, fragment.local("value")]));
  const assignments = fields.map(({ name, code }) => `${values.get(name)} = ${code};`);
  return `let ${[...values.values()].join(", ")};
    ${fragment.guarded(assignments.join("\n"))}
    {
      ${declarations([...values.keys()], (name) => values.get(name) as string)}
      ${next()}
    }`;
}
