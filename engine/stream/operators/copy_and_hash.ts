import * as v from "valibot";
import { localOf, withFields } from "../../job/schema.ts";
import { whole } from "../../job/settings.ts";
import { withComputed } from "../compile/fragment.ts";
import { defineOperator } from "../operator.ts";

/** Each step needs the one before it, so a processor cannot overlap them. It has 30 bits, which V8 never boxes. */
function hashSteps(id: number, text: string, steps: number): number {
  let hash = id | 0;
  for (let left = steps; left > 0 && text.length > 0; left -= text.length) {
    const count = Math.min(left, text.length);
    for (let at = 0; at < count; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return hash >>> 2;
}

/** The benchmarks' stand-in for real work: a copy of the row, with a `hash` of its index and one text field. */
export const copyAndHash = defineOperator({
  options: { operations: v.optional(whole(0, 2 ** 30), 64), field: v.optional(v.string(), "payload") },
  plan(options, { inputs, field, refuse }) {
    if (field(options.field, ["field"]).type !== "string")
      refuse(`"${options.field}" is not text. Name a text field in "field".`);
    return { config: options, isHeavy: true, schema: withFields(inputs[0].schema, [{ name: "hash", type: "number" }]) };
  },
  fragment({ operations, field }, fragment) {
    const code = `${fragment.constant("hashSteps", hashSteps)}(weir_id, ${localOf(field)}, ${operations})`;
    return withComputed([{ name: "hash", code }], fragment);
  },
});
