// A source's batch as whole rows or as their times, for a caller outside the loop.
import type { Expression } from "../../job/expression.ts";
import type { JobNode } from "../../job/job.ts";
import { fieldNames } from "../../job/schema.ts";
import { headOf } from "../kinds.ts";
import type { Batch } from "../operator.ts";
import { declarations, type Head, type HeadFragment, ROWS_HEAD } from "./fragment.ts";
import { compile, type Row, rowLiteral, type UserFunctions } from "./row.ts";

/** A function of `batch` and `count`, which gives the value of `itemCode` for each of the batch's first rows. */
function listMaker<Item>(
  node: JobNode,
  ownHead: ((fragment: HeadFragment) => Head) | undefined,
  itemCode: (head: Head) => string,
  given: Record<string, unknown> = {},
): (batch: Batch, count: number) => Item[] {
  const scope = { ...given };
  const setUp: string[] = [];
  const head =
    ownHead?.({
      node,
      before: (code) => void setUp.push(code),
      constant(name, value) {
        scope[name] = value;
        return name;
      },
    }) ?? ROWS_HEAD;
  return compile(
    `function makeList(batch, count) {
      ${setUp.join("\n")}
      const items = [];
      for (let index = 0; index < count; index++) {
        ${head.prelude}
        ${itemCode(head)}
      }
      return items;
    }`,
    scope,
  );
}

/** The rows have the fields of the node's output, and those that its `event_time` reads. It gives the first `count`. */
export function rowsMaker(node: JobNode): (batch: Batch, count?: number) => Row[] {
  const { schema } = node.outputs[0];
  const names = new Set([...fieldNames(schema), ...node.reads]);
  const fields = [...names].map((name) => ({ name, type: "any" as const }));
  const own: Record<string, string> = { weir_id: "weir_id", weir_due_us: "0" };
  const timed = schema.timed && node.source?.event_time === undefined;
  const make = listMaker<Row>(node, headOf(node), ({ codeOf }) => {
    const literal = rowLiteral({ fields, timed }, (name) => (Object.hasOwn(own, name) ? own[name] : codeOf(name)));
    return `items.push(${literal});`;
  });
  return (batch, count = batch.length) => (Array.isArray(batch) ? batch.slice(0, count) : make(batch, count));
}

/** Gives only the rows' event times, which costs far less than the rows. */
export function timesMaker(
  node: JobNode,
  { reads, code }: Expression,
  scope: { times: { timeMs(value: unknown): number }; functions: UserFunctions },
): (batch: Batch) => number[] {
  const itemCode = ({ eventTimeMs = "NaN", codeOf }: Head): string => `if (Number.isNaN(${eventTimeMs})) {
      ${declarations(reads, codeOf)}
      items.push(times.timeMs(${code}));
    } else items.push(${eventTimeMs});`;
  const [ofRows, ofSpan] = [undefined, headOf(node)].map((head) => listMaker<number>(node, head, itemCode, scope));
  return (batch) => (Array.isArray(batch) ? ofRows : ofSpan)(batch, batch.length);
}
