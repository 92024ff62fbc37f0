import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { fed } from "../testing/feeding.ts";
import { KNOWN_TARGETS } from "../testing/known/targets.ts";
import { readJson, scratch, weir } from "../testing/project.ts";

async function fedKnown(kind, truth, flags) {
  const { args, stop } = await KNOWN_TARGETS[kind](truth);
  const folder = scratch();
  const outcome = await weir(folder, "feed", ...args, ...flags.split(" "), "--output", "run");
  await stop();
  return { outcome, sample: readJson(folder, "run/pipeline_sample.json") };
}

for (const kind of Object.keys(KNOWN_TARGETS)) {
  test(`a slow few show in the tail, and refused rows are failed rows, through ${kind}`, async () => {
    const { outcome, sample } = await fedKnown(
      kind,
      { slowMs: 800, failEvery: 4 },
      "--rate 300 --duration 2s --warmup 0",
    );
    ended(outcome, 1, "150 of 600 rows failed");
    between(sample.event_time_latency_p99_ms, 795, 1000);
    assert.equal([sample.processed_rows, sample.latency_inferred], [450, false]);
  });
}

test("a burst has each step's figures, its peak backlog and its recovery", async () => {
  const { outcome, sample } = await fedKnown("request", { capacity: 200 }, "--rate 100:1s,500:1s,100:5s --p99 100ms");
  ended(outcome, 1, "Rows met the latency objective again", "Steps");
  assert.equal(
    sample.steps.map((step) => step.sent_rows),
    [100, 500, 500],
  );
  between(sample.peak_backlog_rows, 295, 340);
  between(sample.recovery_ms, 2700, 3300);
});

test("a running service's leak is found by its pid", async () => {
  const { outcome, sample } = await fedKnown(
    "http",
    { leakBytes: 100_000 },
    "--rate 100 --duration 12s --arrivals poisson",
  );
  ended(outcome, 0, "memory climbs steadily");
  between(sample.memory_growth_bytes_per_second, 8.5e6, 11.5e6);
  assert.ok(sample.timeline.every((point) => point.target_resident_bytes > 0 && point.target_cpu_cores >= 0));
});

test("a slow send is not the target's backlog, and a count's latency is marked as inferred", async () => {
  const code = `let count = 0;
    export default { async send(rows) { await new Promise((end) => setTimeout(end, 400)); count += rows.length; }, completed: () => count };`;
  const folder = scratch({ "t.mjs": code });
  const outcome = await weir(
    folder,
    "feed",
    "t.mjs",
    "--rate",
    "300",
    "--duration",
    "2s",
    "--p99",
    "700ms",
    "--output",
    "run",
  );
  ended(outcome, 0, "It keeps up with 300 rows/s, but the tail of its latency is not known");
  assert.is(readJson(folder, "run/pipeline_sample.json").latency_inferred, true);
});

test("a generator that waits for one row at a time is pointed to request", async () => {
  const { outcome } = await fed(
    "await new Promise((end) => setTimeout(end, 20)); yield row;",
    "--rate 100 --duration 1s",
  );
  ended(outcome, 1, "one row at a time", "{ request(row) }");
});

test.run();
