// A sink that keeps nothing but counts, latencies, a checksum and, if asked, a digest. Neither sum depends on order.
import * as v from "valibot";
import { hashOf, mix } from "../../base/hash.ts";
import { fieldNames } from "../../job/schema.ts";
import { duration } from "../../job/settings.ts";
import { compile, type Row } from "../compile/row.ts";
import { delayer } from "../delay.ts";
import { defineOperator } from "../operator.ts";
import { type Measured, recorderFor } from "./measurement.ts";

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
    return { config: { ...options, checksum, digested: options.digest ? names.toSorted() : [] } };
  },
  open({ checksum: field, digested, service_time }, { job, restored }) {
    const { arrivals, record } = recorderFor(job);
    const sums = (restored?.state ?? { checksum: 0, digest: [0, 0] }) as Required<Omit<Measured, "arrivals">>;
    const add = compile<(rows: Row[], sum: number) => number>(`function addChecksum(rows, sum) {
      for (let index = 0; index < rows.length; index++) sum = (sum + (rows[index][${JSON.stringify(field)}] | 0)) | 0;
      return sum; }`);
    const take = (rows: Row[]): void => {
      if (field !== undefined) sums.checksum = add(rows, sums.checksum);
      for (const row of digested.length > 0 ? rows : []) {
        let hash = 1;
        for (const name of digested)
          hash = hashOf(row[name], mix(hash + (typeof row[name]).length + (typeof row[name] === "string" ? 16 : 0)));
        sums.digest[0] = (sums.digest[0] + hash) | 0;
        sums.digest[1] = (sums.digest[1] + mix(hash)) | 0;
      }
      record(rows);
    };
    const serve = delayer(service_time);
    return {
      process: service_time === 0 ? take : (rows) => serve(rows.length).then(() => take(rows)),
      snapshot: () => sums,
      commit: (): Measured => ({ arrivals, ...sums }),
    };
  },
});
