import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { limiter, queue, searched } from "../../../testing/simulated_search.ts";
import { seededRandom } from "../../stats/random.ts";

const secondsOf = ({ trials }) => trials.reduce((sum, trial) => sum + trial.duration_ms / 1000, 0);

async function forCapacities(check) {
  const random = seededRandom(1);
  for (let run = 0; run < 600; run++) await check(50 * 20_000 ** random(), run);
}

test("the bracket holds the true capacity, whichever one trial was wrong", async () => {
  await forCapacities(async (capacity, run) => {
    const model = (rate, _, index) => ({
      ...queue(capacity)(rate),
      ...(run % 2 === 0 ? {} : { expected_rows: null }),
      keeps_up: rate <= capacity !== (index === (run % 15) - 1),
    });
    const bracket = await searched(model, { confirm: false });
    between(bracket.sustainable_rows_per_second, capacity / 1.0501, capacity);
    between(bracket.unsustainable_rows_per_second, capacity, capacity * 1.0501);
  });
});

test("a queue that hides an overload of 1% gets no answer above its capacity, within 32 s of trials", async () => {
  await forCapacities(async (capacity) => {
    const bracket = await searched(queue(capacity));
    between(bracket.sustainable_rows_per_second, 0.95 * capacity, capacity);
    between(secondsOf(bracket), 0, 32);
    assert.is(bracket.held_ms, 10_000);
  });
});

test("a limiter's first burst is no part of its capacity, even one that outlasts the long trial", async () => {
  for (const burstSeconds of [0, 1, 5])
    await forCapacities(async (limit) => {
      const bracket = await searched(limiter(limit, burstSeconds * limit));
      between(bracket.sustainable_rows_per_second, 0.95 * limit, limit);
      between(bracket.unsustainable_rows_per_second, limit, 1.0501 * limit);
      assert.is(bracket.limit.cause, "errors");
    });
});

test("a target that collapses under a large overload is not held to what it delivered then", async () => {
  await forCapacities(async (capacity) => {
    const bracket = await searched((rate) =>
      queue(rate > capacity ? capacity * Math.sqrt(capacity / rate) : capacity)(rate),
    );
    between(bracket.sustainable_rows_per_second, 0.9 * capacity, 1.002 * capacity);
  });
});

test("once a long trial has failed, only long ones decide", async () => {
  const tires = (rate, seconds) => ({ keeps_up: rate <= (seconds > 2 ? 6000 : 10_000) });
  const { sustainable_rows_per_second, trials } = await searched(tires);
  between(sustainable_rows_per_second, 6000 / 1.0501, 6000);
  const purposes = trials.map(({ purpose }) => purpose);
  assert.equal(new Set(purposes.slice(purposes.indexOf("confirm"))), new Set(["confirm"]));
});

test("the driver's limit and --max-rate leave the upper end open", async () => {
  const limited = await searched((rate) => (rate > 50_000 ? { keeps_up: null, driver_limited: true } : {}));
  assert.equal([limited.driver_limited, limited.unsustainable_rows_per_second, limited.limit], [true, null, undefined]);
  const capped = await searched(() => ({}), { maxRate: 3000 });
  assert.is(Math.max(...capped.trials.map((trial) => trial.rate_rows_per_second)), 3000);
  assert.equal([capped.sustainable_rows_per_second, capped.unsustainable_rows_per_second], [3000, null]);
});

test("errors that owe nothing to the load end the search, and those of a tiny capacity do not", async () => {
  const failing = (share) => (rate, seconds) => ({
    keeps_up: false,
    failed_rows: share * rate * seconds,
    failures_by_cause: { "status 500": 1 },
    throughput_since_errors_rows_per_second: (1 - share) * rate,
  });
  assert.match(
    (await searched(failing(0.02))).failure,
    "whatever the load (status 500): 2% at 250 rows/s, and 2% at 62.5",
  );
  assert.match((await searched(failing(0.5))).failure, "raise --max-errors");
  assert.match((await searched(failing(1))).failure, "Check the address");
  between((await searched(limiter(10, 0))).sustainable_rows_per_second, 9.5, 10);
});

test("the limit is named by what was seen just above the answer", async () => {
  const causeWith = async (seen) => (await searched((rate) => ({ ...queue(400)(rate), ...seen }))).limit.cause;
  const leaks = { warnings: [{ code: "memory_growth", message: "" }] };
  assert.is(await causeWith({ target_busiest_thread_share: 0.97, host_busy_share: 1 }), "cpu");
  assert.is(await causeWith({ target_busiest_thread_share: 0.4, host_busy_share: 0.98 }), "host");
  assert.is(await causeWith({ target_busiest_thread_share: 0.1, host_busy_share: 0.2, ...leaks }), "waiting");
  assert.is(await causeWith({ target_busiest_thread_share: 0.97, fell_behind_at_ms: 7000, ...leaks }), "memory");
  assert.is(await causeWith({ target_busiest_thread_share: 0.7 }), "unknown");
  assert.is(await causeWith({ host_busy_share: 0.2 }), "unknown");
});

test.run();
