// A source's batch as whole rows, for a caller outside the loop.
import type { JobNode } from "../../job/job.ts";
import { fieldNames } from "../../job/schema.ts";
import { headOf } from "../kinds.ts";
import type { Batch } from "../operator.ts";
import { compile, type Row, rowLiteral } from "./row.ts";

/** The rows have the fields of the node's output, and those that its `event_time` reads. It gives the first `count`. */
export function rowsMaker(node: JobNode): (batch: Batch, count?: number) => Row[] {
  const scope: Record<string, unknown> = {};
  const setUp: string[] = [];
  const head = headOf(node)?.({
    node,
    before: (code) => void setUp.push(code),
    constant(name, value) {
      scope[name] = value;
      return name;
    },
  });
  const { schema } = node.outputs[0];
  const names = new Set([...fieldNames(schema), ...node.reads]);
  const fields = [...names].map((name) => ({ name, type: "any" as const }));
  const own: Record<string, string> = { weir_id: "weir_id", weir_due_us: "0" };
  const codeOf = (name: string): string | undefined => (Object.hasOwn(own, name) ? own[name] : head?.codeOf(name));
  const timed = schema.timed && node.source?.event_time === undefined;
  const make = compile<(batch: Batch, count: number) => Row[]>(
    `function makeRows(batch, count) {
      ${setUp.join("\n")}
      const rows = [];
      for (let index = 0; index < count; index++) {
        ${head?.prelude ?? ""}
        rows.push(${rowLiteral({ fields, timed }, codeOf)});
      }
      return rows;
    }`,
    scope,
  );
  return (batch, count = batch.length) => (Array.isArray(batch) ? batch.slice(0, count) : make(batch, count));
}
