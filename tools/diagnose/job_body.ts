// The benchmark by which `diagnose --verify` races two jobs. Their digests are compared beforehand, off the clock.

import { slotsNeeded } from "../../engine/job/job.ts";
import { benchmark } from "../../engine/mod.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";

benchmark("job", {
  params: { spec: [""], folder: [""], rows: [0] },
  async setup({ spec, folder, rows }) {
    const job = await jobFrom(JSON.parse(spec), folder);
    return { job, rows, engine: new Engine(slotsNeeded(job)) };
  },
  run: async ({ engine, job }) => (await engine.submit(job)).done,
  check: ({ sample }, { rows }) => sample.processed_rows === rows,
  teardown: ({ engine }) => engine.close(),
});
