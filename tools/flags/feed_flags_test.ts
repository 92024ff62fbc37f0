import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { sampleOfTrial } from "../../engine/load/trial/trial_sample.ts";
import { prepareTrial } from "../../engine/targets/request.ts";
import { refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { parseArguments } from "../cli/arguments.ts";
import { feedFlags, feedRequestOf, parseLoad } from "./feed_flags.ts";

const requestFor = (words, ...more) => feedRequestOf(parseArguments(feedFlags, [...words.split(" "), ...more]));

test("--rate takes one rate, a ramp, or steps with ramps and pauses", async () => {
  assert.equal(parseLoad("1k..5k", "--rate"), { rates: [1000, 5000] });
  assert.equal(parseLoad("100:5s, 0:500ms, 0..2k:1m", "--rate").steps, [
    { from: 100, to: 100, durationMs: 5000 },
    { from: 0, to: 0, durationMs: 500 },
    { from: 0, to: 2000, durationMs: 60_000 },
  ]);
  const refusals = { "100:5s,500": "RATE:TIME", "100:0s": "above 0", "0:5s": "above 0", "x:5s": "a number" };
  for (const [given, words] of Object.entries(refusals))
    assert.match(await refusalOf(() => parseLoad(given, "--rate")), words);
  assert.match(await refusalOf(() => parseLoad(Array(51).fill("1:1s").join(), "--rate")), "up to 50 steps");
});

test("a load lasts 5 s, or as long as its steps or its file", async () => {
  const loads = ["--rate 5", "--rate 5 --duration 1m", "--rate 5:2s,9:1s", "--from a.csv --time-field at"];
  assert.equal(await Promise.all(loads.map(async (load) => (await requestFor(`t.ts ${load}`)).plan.durationMs)), [
    5000,
    60_000,
    3000,
    null,
  ]);
});

test("each flag reaches the trial", async () => {
  const { params, plan, poissonSeed, warmupMs, rates } = await requestFor(
    "t.ts --rate 1k..2k -p n=4 -p zip=007 --arrivals poisson --seed 7 --warmup 2s --expect filter --p99 50ms --max-errors 2",
  );
  assert.equal([params, poissonSeed, warmupMs, rates], [{ n: 4, zip: "007" }, 7, 2000, [1000, 2000]]);
  assert.equal([plan.expectsAll, plan.p99LimitMs, plan.maxErrorShare], [false, 50, 0.02]);
});

test("flags that contradict each other are refused", async () => {
  const refusals = {
    "t.ts": "Give either --rate",
    "t.ts --rate 5 --from a.csv --time-field at": "Give either --rate",
    "t.ts --time-field at": "Name it with --from",
    "t.ts --rate 5:1s --duration 1s": "Leave out --duration",
    "t.ts --from a.csv --time-field at --arrivals poisson": "Leave out --arrivals",
    "t.ts --rate 5 --from a.csv --rows r.ts": "Give one of them",
    "t.ts --rate 5 -p n=1,2": "one value for each -p",
    "t.ts --exec cat --rate 5": "Name one target",
    "--exec cat --rate 5 --profile cpu": "--profile sees only",
    "tcp://127.0.0.1:1 --rate 5 -p n=1": "-p cannot reach",
  };
  for (const [words, said] of Object.entries(refusals)) assert.match(await refusalOf(() => requestFor(words)), said);
});

test("a replay falls due at its file's times, sorted and sped up", async () => {
  const rows = "id,day,at\nc,2024-01-15,10:00:30\na,2024-01-15,10:00:00\nb,2024-01-15,10:00:10\n";
  const request = await requestFor(
    "--exec cat --time-field day,at --speed 10x --from",
    join(scratch({ "a.csv": rows }), "a.csv"),
  );
  const feed = (await prepareTrial(request)).feedFor("measured");
  await feed.refill();
  assert.equal([0, 1, 2].map(feed.timetable.dueUs), [0, 1e6, 3e6]);
  assert.equal([-1, 0, 999_999, 1e6, 9e6].map(feed.timetable.rowsDue), [0, 1, 1, 2, 3]);
  assert.equal([feed.take().id, feed.take().id, feed.take().id], ["a", "b", "c"]);
});

test("the trial that the flags ask for accounts for every row", async () => {
  async function* target(rows) {
    for await (const row of rows) {
      if (row.weir_id % 10 !== 0) yield row;
      if (row.weir_id === 11) yield row;
    }
  }
  const request = { ...(await requestFor("t.ts --rate 1k --duration 100ms --warmup 0")), target };
  const { open, feedFor } = await prepareTrial(request);
  const sample = sampleOfTrial(await new TrialRun(request.plan, { feedFor }).run(open), request.plan, request.rates);
  assert.equal([sample.sent_rows, sample.lost_rows, sample.duplicated_rows, sample.complete], [100, 10, 1, false]);
});

test.run();
