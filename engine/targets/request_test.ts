// Each adapter carries rows. What depends on time, and on real brokers, is in the contract's integration test.

import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../testing/project.ts";
import { benchmarkPlan } from "../load/trial/plan.ts";
import { TrialRun } from "../load/trial/trial.ts";
import { sampleOfTrial } from "../load/trial/trial_sample.ts";
import { prepareTrial } from "./request.ts";

const echo = createServer((socket) => socket.on("error", () => {}).pipe(socket)).listen(0, "127.0.0.1");
await once(echo, "listening");
test.after(() => echo.close());

const JOB = "source: { type: generated }\noperators: [{ type: copy_and_hash }]\nsink: { type: measure }";
const counted = [];
const TARGETS = {
  "a job": { target: join(scratch({ "job.yaml": JOB }), "job.yaml") },
  "a program": { exec: "cat" },
  "a socket": { target: `tcp://127.0.0.1:${echo.address().port}` },
  "a stream of bytes": { target: () => new PassThrough() },
  "a web stream": { target: () => new TransformStream() },
  "a module that counts": {
    target: { send: (rows) => void counted.push(...rows), completed: () => counted.length },
  },
};

for (const [name, target] of Object.entries(TARGETS)) {
  test(`${name} gets each row of an unpaced trial, and gives it back once`, async () => {
    const plan = benchmarkPlan(null, true);
    const request = { ...target, params: {}, plan, rates: [0, 0], rowCount: 700, warmupMs: 0, payloadSize: 8 };
    const { open, feedFor } = await prepareTrial(request);
    const sample = sampleOfTrial(await new TrialRun(plan, { feedFor }).run(open), plan, 0);
    assert.equal([sample.processed_rows, sample.complete, sample.duplicated_rows], [700, true, 0], sample.reason);
  });
}

test.run();
