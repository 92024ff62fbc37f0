// What the engine concludes from real time. A busy host could change it, so this has the machine to itself.

import { test } from "uvu";
import * as assert from "uvu/assert";
import { Engine } from "./engine.ts";
import { jobFrom } from "./load_job.ts";

const engine = new Engine(16);
test.after(() => engine.close());

test("a job with a slow sink does not keep up, and its source is held back for much of the run", async () => {
  const job = await jobFrom({
    observability: true,
    tracing: true,
    channel_rows: 256,
    source: { type: "generated", rows: 2000, rate: 20_000 },
    sink: { type: "measure", service_time: "250us", own_thread: true },
  });
  const { sample, snapshot } = await (await engine.submit(job)).done;
  assert.is(sample.keeps_up, false);
  assert.ok(snapshot.operators[0].subtasks[0].backpressured_ms > 100);
});

test.run();
