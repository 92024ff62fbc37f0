// Rows as the lines of a CSV or NDJSON file.

import { devNull } from "node:os";
import { resolve } from "node:path";
import * as v from "valibot";
import { formatCount } from "../../base/count.ts";
import { doubt } from "../../base/doubt.ts";
import { fileError } from "../../base/file_errors.ts";
import { fieldNames } from "../../job/schema.ts";
import { lineCode } from "../compile/line_code.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { LineWriter } from "./line_writer.ts";
import { type Measured, receiptsCode, recorderFor } from "./measurement.ts";
import { isStream, openOutput, realPath } from "./output_file.ts";

/** An unpaced job writes to a file once it has this much, and at each tick. */
const WRITTEN_AT_ONCE_BYTES = 2 ** 16;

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
    decodes: () => [],
    fragment(_, fragment) {
      const { node, opened, local, before, guarded, handOver } = fragment;
      const writer = local("writer");
      const { receipts, code } = receiptsCode(fragment);
      before(`const ${writer} = ${opened()}.inLoop;`);
      handOver(receipts);
      return `${guarded(lineCode(format, node.inputs[0].schema, writer, fragment))}\n${code}`;
    },
    async open({ path, escapes }, context) {
      const { job, node, restored, consumed } = context;
      const output = await openOutput(path, context).catch((thrown) =>
        Promise.reject(fileError("write", path, thrown)),
      );
      const writer = new LineWriter(escapes);
      writer.escaped = Object(restored?.state).escaped ?? 0;
      const gathers = !isStream(path);
      /** Past these, the writer may have part of a batch that failed. */
      let wholeBytes = 0;
      let failure: Error | undefined;
      /** A checkpoint that fails here does not stop the job. But rows were lost, so every later call fails too. */
      function flush(): void {
        if (failure) throw failure;
        const bytes = writer.take(wholeBytes);
        wholeBytes = 0;
        try {
          if (bytes.length > 0) output.append(bytes);
        } catch (thrown) {
          failure = fileError("write", path, thrown);
          throw failure;
        }
      }
      if (format === "csv" && !restored) {
        for (const [at, name] of fieldNames(node.inputs[0].schema).entries()) {
          writer.raw(at > 0 ? "," : "");
          writer.csv(name);
        }
        writer.raw("\n");
        wholeBytes = writer.length;
        flush();
      }
      const { arrivals, record } = recorderFor(job);
      return {
        inLoop: writer,
        took(rows, receipts: Row[]) {
          wholeBytes = writer.length;
          if (!gathers || receipts.length > 0 || wholeBytes >= WRITTEN_AT_ONCE_BYTES) flush();
          record(receipts, rows);
          if (receipts.length > 0) consumed(receipts);
        },
        tick: flush,
        // At the end, so that a write fails the job before any sink has replaced a file.
        watermark: (timeMs) => (timeMs === Number.POSITIVE_INFINITY ? flush() : undefined),
        snapshot(checkpoint) {
          flush();
          return { ...output.snapshot(checkpoint), escaped: writer.escaped };
        },
        metrics() {
          const count = writer.escaped;
          return {
            warnings: count > 0 ? [{ ...doubt("escaped_formulas", path, formatCount(count, "cell")), count }] : [],
          };
        },
        commit(isCutShort): Measured {
          try {
            flush();
            output.commit(isCutShort);
          } catch (thrown) {
            throw failure ?? fileError("write", path, thrown);
          }
          return { arrivals, checksum: 0 };
        },
        close() {
          try {
            flush();
          } finally {
            output.close();
          }
        },
      };
    },
  });
