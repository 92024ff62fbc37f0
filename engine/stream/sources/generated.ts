// Rows that are a function of their index and the seed, and so the same at any parallelism.

import * as v from "valibot";
import { fieldOf, type Schema } from "../../job/schema.ts";
import { duration, oneOrMore, whole } from "../../job/settings.ts";
import { DEFAULT_SHAPE, generatedCode } from "../../load/feeds/generated_rows.ts";
import { SPAN_PRELUDE } from "../compile/fragment.ts";
import { delayer } from "../delay.ts";
import { defineSource, spanOf } from "../operator.ts";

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
  head({ seed, payload_size, keys, skew }, { constant }) {
    const { scope, prelude, fields } = generatedCode({ seed, payloadCharacters: payload_size, keys, skew });
    for (const [name, value] of Object.entries(scope)) constant(name, value);
    const code: Record<string, string> = fields;
    return { prelude: `${SPAN_PRELUDE}\nconst id = weir_id;\n${prelude}`, codeOf: (name) => code[name] };
  },
  open({ fetch_time }) {
    if (fetch_time === 0) return { read: spanOf, timeUnit: "ms" };
    const fetch = delayer(fetch_time);
    return {
      waits: true,
      timeUnit: "ms",
      read: (firstId, step, count) => fetch(count).then(() => spanOf(firstId, step, count)),
    };
  },
});
