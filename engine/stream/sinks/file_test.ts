import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { mock } from "node:test";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { jobFrom } from "../client/load_job.ts";
import { openOperator } from "../kinds.ts";

/** A sink that holds one row, on a disk that is full for the next write. */
async function beforeFullDisk() {
  const job = await jobFrom({ source: { type: "generated" }, sink: { type: "csv", path: "out" } }, scratch());
  const sink = await openOperator({ job, node: job.nodes[1] });
  sink.inLoop.raw("1\n");
  sink.took(1, []);
  const write = mock.method(fs, "writeFileSync", () => {
    write.mock.restore();
    syncBuiltinESMExports();
    throw Object.assign(new Error("full"), { code: "ENOSPC" });
  });
  syncBuiltinESMExports();
  return sink;
}

test("rows that a checkpoint could not write fail the job, although the disk has room again", async () => {
  const sink = await beforeFullDisk();
  for (const step of [() => sink.snapshot({ flush() {} }), sink.tick, sink.commit]) assert.throws(step, /Cannot write/);
});

test("the last rows are written when the stream ends, before any sink replaces a file", async () => {
  const sink = await beforeFullDisk();
  assert.throws(() => sink.watermark(Number.POSITIVE_INFINITY), /Cannot write/);
});

test.run();
