import { test } from "uvu";
import * as assert from "uvu/assert";
import { capacityDocument } from "../../reports/documents/capacity_document.ts";
import { toTerminal } from "../../reports/render/terminal.ts";
import { between } from "../../testing/checks.ts";
import { DRIVER_LIMITED, queue, simulatedRun } from "../../testing/simulated_search.ts";
import { parseArguments } from "../cli/arguments.ts";
import { exitCodeOf } from "../cli/exit_code.ts";
import { capacityFlags, searchOf } from "../flags/capacity_flags.ts";
import { findCapacity } from "./find_capacity.ts";
import { outcomeOfCapacity } from "./outcomes.ts";

async function searched(words, model, { signal, accepted = [] } = {}) {
  const { run, ...seen } = simulatedRun(model, signal);
  const capacity = await findCapacity(await searchOf(parseArguments(capacityFlags, words.split(" "))), {
    ...run,
    accepted,
  });
  const said = toTerminal(capacityDocument(capacity));
  return { ...seen, capacity, said, exitCode: exitCodeOf(outcomeOfCapacity(capacity)) };
}

/** Each worker serves 200 rows/s, and all share a database that takes `most`. */
const pool =
  (most) =>
  (rate, _seconds, _index, { params }) =>
    queue(Math.min(200 * params.workers, most))(rate);

test("each set of parameters gets a bracket, and every trial is kept under a name of its own", async () => {
  const { capacity, files, requests, exitCode } = await searched("t.ts -p workers=1,4", pool(9000));
  for (const [at, truth] of [200, 800].entries())
    between(capacity.brackets[at].sustainable_rows_per_second, 0.95 * truth, truth);
  assert.is(capacity.sustainable_rows_per_second, capacity.brackets[0].sustainable_rows_per_second);
  assert.equal([exitCode, files.size], [0, 2 * requests.length + 1]);
  assert.is(files.get("run/capacity.json"), capacity);
  assert.is(files.get("run/trials/2-01/pipeline_sample.json"), capacity.brackets[1].trials[0].sample);
});

test("--rates tries each rate once, and only a server's trial waits for all its rows", async () => {
  const own = await searched("t.ts --rates 300,100 --p99 100ms", queue(200));
  assert.equal(
    own.requests.map(({ rates }) => rates[0]),
    [300, 100],
  );
  assert.equal([own.capacity.sustainable_rows_per_second, own.capacity.unsustainable_rows_per_second], [100, 300]);
  const served = await searched("tcp://127.0.0.1:1 --rates 300 --p99 100ms", queue(200));
  assert.equal([own.requests[0].plan.drainMs < 1000, served.requests[0].plan.drainMs], [true, 5000]);
  assert.is(served.exitCode, 1);
});

test("sizing finds the least value between those measured, and tries it in a long trial", async () => {
  const { capacity, said, exitCode, requests } = await searched("t.ts -p workers=1,8 --need 900", pool(9000));
  assert.equal([capacity.sizing.value, exitCode], [5, 0]);
  assert.match(said, "900 rows/s needs workers=5");
  assert.is(requests.find(({ params }) => params.workers === 5).plan.durationMs, 10_000);
});

test("a need above where the curve flattens has no value", async () => {
  const { capacity, said, exitCode } = await searched("t.ts -p workers=1,4 --need 900 --confirm 0", pool(250));
  assert.equal([capacity.sizing.value, exitCode], [null, 1]);
  assert.match(said, "the curve flattens below it");
});

test("a search that met only Weir's own limit could not tell, unless that is accepted", async () => {
  assert.is((await searched("t.ts", () => DRIVER_LIMITED)).exitCode, 2);
  assert.is((await searched("t.ts", () => DRIVER_LIMITED, { accepted: ["driver_limited"] })).exitCode, 0);
  const onlyAtFirst = (_rate, _seconds, index) => (index === 0 ? DRIVER_LIMITED : { keeps_up: false });
  assert.is((await searched("t.ts --rates 100,100", onlyAtFirst)).exitCode, 2);
});

test("a rate that was borne below Weir's limit is a true lower bound, even if Weir was late at it", async () => {
  const { capacity, said, exitCode } = await searched("t.ts", (rate) => ({
    ...DRIVER_LIMITED,
    keeps_up: rate <= 5000,
  }));
  between(capacity.sustainable_rows_per_second, 5000 / 1.05, 5000);
  assert.equal([capacity.unsustainable_rows_per_second, exitCode], [null, 0]);
  assert.match(said, "its capacity may be higher");
});

test("a need that Weir cannot offer is not called out of the target's reach", async () => {
  const upTo =
    (most) =>
    (rate, ...rest) =>
      rate > most ? DRIVER_LIMITED : pool(9000)(rate, ...rest);
  for (const most of [300, 1100]) {
    const { capacity, exitCode } = await searched("t.ts -p workers=1,4 --need 2000", upTo(most));
    assert.equal([capacity.sizing.value, exitCode], [null, 2]);
  }
});

test("an interrupt keeps the trials so far, and begins no other search", async () => {
  const interrupt = new AbortController();
  const model = (_rate, _seconds, index) => (index === 2 ? interrupt.abort() : {});
  const { files, requests } = await searched("t.ts -p n=1,2 --need 5", model, { signal: interrupt.signal });
  const { brackets, sizing } = files.get("run/capacity.json");
  assert.equal([brackets.length, brackets[0].trials.length, requests.length], [1, 2, 3]);
  assert.equal([brackets[0].failure, sizing.reason], ["it was interrupted", "the search was interrupted"]);
});

test.run();
