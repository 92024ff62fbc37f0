// Rows that are a function of their index and the seed, and so the same at any parallelism.

import * as v from "valibot";
import { fieldOf, type Schema } from "../../job/schema.ts";
import { duration, oneOrMore, whole } from "../../job/settings.ts";
import { DEFAULT_SHAPE, generatedCode } from "../../load/feeds/generated_rows.ts";
import { compile, type Row, rowLiteral } from "../compile/row.ts";
import { delayer } from "../delay.ts";
import { defineSource } from "../operator.ts";

const SCHEMA: Schema = {
  timed: false,
  fields: [
    { name: "id", type: "number" },
    { name: "key", type: "number" },
    { name: "value", type: "number" },
    { name: "payload", type: "string" },
  ],
};

export const generated = defineSource({
  options: {
    seed: v.optional(whole(0, 2 ** 30), DEFAULT_SHAPE.seed),
    payload_size: v.optional(whole(0, 2 ** 26), DEFAULT_SHAPE.payloadCharacters),
    keys: v.optional(whole(1, 2 ** 30), DEFAULT_SHAPE.keys),
    /** About the exponent of a Zipf distribution: 0 is even, and near 1 nearly every row has the key 0. */
    skew: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(0.999)), 0),
    fields: v.optional(oneOrMore(v.string())),
    fetch_time: v.optional(duration, 0),
  },
  plan: (options) => ({
    config: options,
    schema: { ...SCHEMA, fields: options.fields?.map((name) => fieldOf(SCHEMA, name)) ?? SCHEMA.fields },
  }),
  open({ seed, payload_size, keys, skew, fetch_time }, { node }) {
    const { scope, prelude, fields } = generatedCode({ seed, payloadCharacters: payload_size, keys, skew });
    const code: Record<string, string> = { weir_id: "id", weir_due_us: "0", weir_time_ms: "0", ...fields };
    const generate = compile<(firstId: number, step: number, count: number) => Row[]>(
      `function generateRows(firstId, step, count) { const rows = new Array(count);
        for (let index = 0, id = firstId; index < count; index++, id += step) {
          ${prelude} rows[index] = ${rowLiteral(node.outputs[0].schema, (name) => code[name])}; }
        return rows; }`,
      scope,
    );
    if (fetch_time === 0) return { read: generate, timeUnit: "ms" };
    const fetch = delayer(fetch_time);
    return {
      waits: true,
      timeUnit: "ms",
      read: (firstId, step, count) => fetch(count).then(() => generate(firstId, step, count)),
    };
  },
});
