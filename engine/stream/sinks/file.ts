// Rows as the lines of a CSV or NDJSON file.

import { devNull } from "node:os";
import { resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import * as v from "valibot";
import { formatCount } from "../../base/count.ts";
import { doubt } from "../../base/doubt.ts";
import { fileError } from "../../base/file_errors.ts";
import { fieldNames } from "../../job/schema.ts";
import { ndjsonEncoder } from "../compile/ndjson.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { type Measured, recorderFor } from "./measurement.ts";
import { isStream, openOutput, realPath } from "./output_file.ts";

/** A spreadsheet would run text that opens like a formula. A dash, an amount or a telephone number is none. */
function isFormula(text: string): boolean {
  return /^[=+\-@\t\r]/.test(text) && !/^[+-][\d ().,/%-]*$/.test(text) && Number.isNaN(Number(text));
}

export const fileSink = (format: "csv" | "ndjson") =>
  defineOperator({
    options: { path: v.string(), escape_formulas: v.optional(v.boolean(), true) },
    order: { input: "preferred" },
    plan(options, { folder }) {
      const given = resolve(folder, options.path);
      const path = isStream(given) ? given : realPath(given);
      return {
        config: { path, escapes: options.escape_formulas },
        single: true,
        writes: path === devNull ? undefined : path,
      };
    },
    async open({ path, escapes }, context) {
      const { job, node, restored } = context;
      const writing = <T>(work: () => T): T => {
        try {
          return work();
        } catch (thrown) {
          throw fileError("write", path, thrown);
        }
      };
      const { schema } = node.inputs[0];
      const names = fieldNames(schema);
      let { escaped = 0 }: { escaped?: number } = Object(restored?.state);
      function asText(text: string): string {
        if (!escapes || !isFormula(text)) return text;
        escaped++;
        return `'${text}`;
      }
      const csvLines = (records: unknown[][]): string =>
        stringify(records, { cast: { string: asText, boolean: String } });
      const encode =
        format === "csv"
          ? (rows: Row[]) => csvLines(rows.map((row) => names.map((name) => row[name])))
          : ndjsonEncoder(schema);
      const output = await openOutput(path, context).catch((thrown) =>
        Promise.reject(fileError("write", path, thrown)),
      );
      const append = (text: string): void => writing(() => output.append(text));
      if (format === "csv" && !restored) append(csvLines([names]));
      const { arrivals, record } = recorderFor(job);
      return {
        process(rows) {
          append(encode(rows));
          record(rows);
        },
        snapshot: (checkpoint) => ({ ...output.snapshot(checkpoint), escaped }),
        metrics: () => ({
          warnings:
            escaped > 0 ? [{ ...doubt("escaped_formulas", path, formatCount(escaped, "cell")), count: escaped }] : [],
        }),
        commit(isCutShort): Measured {
          writing(() => output.commit(isCutShort));
          return { arrivals, checksum: 0 };
        },
        close: output.close,
      };
    },
  });
