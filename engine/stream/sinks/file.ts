// Writes to PATH.part, which becomes PATH when the job has succeeded. A checkpoint keeps the file's length, and a
// restore cuts it back to that: the rows after it are written again, and so each is there once.
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import * as v from "valibot";
import { fileError } from "../../base/files.ts";
import { fieldNames, type Schema } from "../../job/schema.ts";
import { ndjsonEncoder } from "../compile/ndjson.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { type Measured, recorderFor } from "./measurement.ts";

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

function openPart(path: string, keptBytes: number | undefined, overwrite: boolean): number {
  const part = `${path}.part`;
  if (keptBytes !== undefined && !existsSync(part) && existsSync(path)) renameSync(path, part);
  if (keptBytes === undefined && existsSync(path) && !overwrite)
    throw new Error("it exists. Move it away, or pass --overwrite.");
  mkdirSync(dirname(path), { recursive: true });
  const descriptor = openSync(part, "a");
  if (fstatSync(descriptor).size < (keptBytes ?? 0)) {
    closeSync(descriptor);
    throw new Error(`${part} is shorter than it was at the checkpoint. Put it back, or run the job anew.`);
  }
  ftruncateSync(descriptor, keptBytes ?? 0);
  return descriptor;
}

export const fileSink = (format: "csv" | "ndjson") =>
  defineOperator({
    options: { path: v.string() },
    plan: ({ path }, { folder }) => ({ config: { path: resolve(folder, path) }, single: true }),
    open({ path }, { job, node, restored, overwrite }) {
      const writing = <T>(work: () => T): T => {
        try {
          return work();
        } catch (thrown) {
          throw fileError("write", path, thrown);
        }
      };
      const { schema } = node.inputs[0];
      const encode = format === "csv" ? csvEncoder(schema) : ndjsonEncoder(schema);
      const descriptor = writing(() => openPart(path, restored?.state as number | undefined, overwrite));
      const append = (text: string): void => writing(() => writeFileSync(descriptor, text));
      if (format === "csv" && !restored) append(csvLines([fieldNames(schema)]));
      const { arrivals, record } = recorderFor(job);
      return {
        process(rows) {
          append(encode(rows));
          record(rows);
        },
        snapshot({ flush }) {
          flush(`${path}.part`);
          return fstatSync(descriptor).size;
        },
        commit: (): Measured =>
          writing(() => {
            fsyncSync(descriptor);
            renameSync(`${path}.part`, path);
            return { arrivals, checksum: 0 };
          }),
        close: () => closeSync(descriptor),
      };
    },
  });
