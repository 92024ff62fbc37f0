// Rows that are a function of their index and the seed, and so the same at any parallelism.
import * as v from "valibot";
import { mix } from "../../base/hash.ts";
import { fieldOf, type Schema } from "../../job/schema.ts";
import { duration, oneOrMore, whole } from "../../job/settings.ts";
import { payloadPool } from "../../load/feeds/payloads.ts";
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
    seed: v.optional(whole(0, 2 ** 30), 1),
    payload_size: v.optional(whole(0, 2 ** 26), 256),
    keys: v.optional(whole(1, 2 ** 30), 1000),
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
    const payloads = payloadPool(seed, payload_size);
    const code: Record<string, string> = {
      weir_id: "id",
      weir_due_us: "0",
      weir_time_ms: "0",
      id: "id",
      value: "(bits >>> 12) % 1000",
      key:
        skew === 0 ? `(bits >>> 1) % ${keys}` : `Math.floor(${keys} * ((bits >>> 0) / 2 ** 32) ** ${1 / (1 - skew)})`,
      payload: `payloads[id & ${payloads.length - 1}]`,
    };
    const generate = compile<(firstId: number, step: number, count: number) => Row[]>(
      `function generateRows(firstId, step, count) { const rows = new Array(count);
        for (let index = 0, id = firstId; index < count; index++, id += step) {
          const bits = mix(id ^ ${mix(seed)}); rows[index] = ${rowLiteral(node.outputs[0].schema, (name) => code[name])}; }
        return rows; }`,
      { mix, payloads },
    );
    if (fetch_time === 0) return { read: generate };
    const fetch = delayer(fetch_time);
    return { waits: true, read: (firstId, step, count) => fetch(count).then(() => generate(firstId, step, count)) };
  },
});
