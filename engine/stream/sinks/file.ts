// Rows as the lines of a CSV or NDJSON file.
import { devNull } from "node:os";
import { resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import * as v from "valibot";
import { fileError } from "../../base/files.ts";
import { fieldNames, type Schema } from "../../job/schema.ts";
import { ndjsonEncoder } from "../compile/ndjson.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { type Measured, recorderFor } from "./measurement.ts";
import { isStream, openOutput, realPath } from "./output_file.ts";

/** A spreadsheet would run text that opens like a formula. */
function asText(text: string): string {
  return /^[=+\-@\t\r]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text;
}

function csvLines(records: unknown[][]): string {
  return stringify(records, { cast: { string: asText, boolean: String } });
}

function csvEncoder(schema: Schema): (rows: Row[]) => string {
  const names = fieldNames(schema);
  return (rows) => csvLines(rows.map((row) => names.map((name) => row[name])));
}

export const fileSink = (format: "csv" | "ndjson") =>
  defineOperator({
    options: { path: v.string() },
    order: { input: "preferred" },
    plan(options, { folder }) {
      const given = resolve(folder, options.path);
      const path = isStream(given) ? given : realPath(given);
      return { config: { path }, single: true, writes: path === devNull ? undefined : path };
    },
    async open({ path }, context) {
      const { job, node, restored } = context;
      const writing = <T>(work: () => T): T => {
        try {
          return work();
        } catch (thrown) {
          throw fileError("write", path, thrown);
        }
      };
      const { schema } = node.inputs[0];
      const encode = format === "csv" ? csvEncoder(schema) : ndjsonEncoder(schema);
      const output = await openOutput(path, context).catch((thrown) =>
        Promise.reject(fileError("write", path, thrown)),
      );
      const append = (text: string): void => writing(() => output.append(text));
      if (format === "csv" && !restored) append(csvLines([fieldNames(schema)]));
      const { arrivals, record } = recorderFor(job);
      return {
        process(rows) {
          append(encode(rows));
          record(rows);
        },
        snapshot: output.snapshot,
        commit(isCutShort): Measured {
          writing(() => output.commit(isCutShort));
          return { arrivals, checksum: 0 };
        },
        close: output.close,
      };
    },
  });
