// A sink that keeps nothing but counts, latencies, a checksum and, if asked, a digest. Neither sum depends on order.
import * as v from "valibot";
import { hashOf, mix } from "../../base/hash.ts";
import { fieldNames, localOf } from "../../job/schema.ts";
import { duration } from "../../job/settings.ts";
import type { Fragment } from "../compile/fragment.ts";
import type { Row } from "../compile/row.ts";
import { delayer } from "../delay.ts";
import { defineOperator } from "../operator.ts";
import { type Measured, receiptsCode, recorderFor } from "./measurement.ts";

/** What a loop has summed of one batch. */
interface Taken {
  checksum: number;
  digest: [number, number];
  receipts: Row[];
  /** The last row's values. V8 would not compute what nothing keeps, and a real output gets every field. */
  last: unknown[];
}

function digested(hash: number, value: unknown): number {
  return hashOf(value, mix(hash + (typeof value).length + (typeof value === "string" ? 16 : 0)));
}

function digestCode(names: string[], [low, high]: string[], { constant }: Fragment): string {
  return `let hash = 1;
    ${names.map((name) => `hash = ${constant("digested", digested)}(hash, ${localOf(name)});`).join("\n")}
    ${low} = (${low} + hash) | 0;
    ${high} = (${high} + ${constant("mix", mix)}(hash)) | 0;`;
}

export const measure = defineOperator({
  options: {
    checksum: v.optional(v.string()),
    digest: v.optional(v.boolean(), false),
    service_time: v.optional(duration, 0),
  },
  plan(options, { inputs, field }) {
    const names = fieldNames(inputs[0].schema);
    const checksum = options.checksum ?? names.find((name) => name === "hash");
    if (checksum !== undefined) field(checksum, ["checksum"]);
    return {
      config: { ...options, checksum, digested: options.digest ? names.toSorted() : [] },
      isHeavy: options.service_time > 0,
    };
  },
  fragment({ checksum: field, digested: names }, fragment) {
    const { node, local, before, handOver } = fragment;
    const [checksum, low, high] = ["checksum", "digest", "digest"].map(local);
    const { receipts, code: receiving } = receiptsCode(fragment);
    const kept = fieldNames(node.inputs[0].schema).map((name) => ({ value: localOf(name), last: local("last") }));
    const lasts = kept.map(({ last }) => last);
    before(`let ${[checksum, low, high, ...lasts].map((name) => `${name} = 0`).join(", ")};`);
    handOver(
      `{ checksum: ${checksum}, digest: [${low}, ${high}], receipts: ${receipts}, last: [${lasts.join(", ")}] }`,
    );
    return `${field === undefined ? "" : `${checksum} = (${checksum} + (${localOf(field)} | 0)) | 0;`}
      ${names.length === 0 ? "" : digestCode(names, [low, high], fragment)}
      ${receiving}
      ${kept.map(({ value, last }) => `${last} = ${value};`).join("\n")}`;
  },
  open({ service_time }, { job, restored, consumed }) {
    const { arrivals, record } = recorderFor(job);
    const sums = (restored?.state ?? { checksum: 0, digest: [0, 0] }) as Required<Omit<Measured, "arrivals">>;
    const take = (rows: number, { checksum, digest, receipts }: Taken): void => {
      sums.checksum = (sums.checksum + checksum) | 0;
      sums.digest[0] = (sums.digest[0] + digest[0]) | 0;
      sums.digest[1] = (sums.digest[1] + digest[1]) | 0;
      record(receipts, rows);
      if (receipts.length > 0) consumed(receipts);
    };
    const serve = delayer(service_time);
    return {
      took: service_time === 0 ? take : (rows, taken: Taken) => serve(rows).then(() => take(rows, taken)),
      snapshot: () => sums,
      commit: (): Measured => ({ arrivals, ...sums }),
    };
  },
});
