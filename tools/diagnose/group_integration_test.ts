// A consumer group on Kafka's mock cluster.
// Light: one core is enough for it.

import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { kafkaReader } from "../../engine/monitor/kafka.ts";
import { ended } from "../../testing/checks.ts";
import { diagnosed } from "../../testing/diagnosing.ts";
import { startKnownConsumer } from "../../testing/known/consumers.ts";
import { scratch, weir } from "../../testing/project.ts";

/** The group serves 400 rows/s. `use` gets its address once the load is under way. */
async function under(rate, use) {
  const { target, stop } = await startKnownConsumer("kafka group", { workers: 4, rowMs: 10 });
  const feeding = weir(scratch(), "feed", target, "--rate", rate, "--duration", "60s");
  try {
    await sleep(8000);
    await use(target);
  } finally {
    process.kill(feeding.pid, "SIGINT");
    await feeding;
    await stop();
  }
}

async function keepsUp(target) {
  ended(await weir(scratch(), "diagnose", target, "--duration", "10s"), 0, "No alarm", "partition 3", "caught up");
  const unknown = await diagnosed([target.replace("workers", "absent"), "--duration", "3s"]);
  assert.equal([unknown.enough_data, /has committed nothing/.test(unknown.said)], [false, true]);
  // What was there before the watch is not owed by a group that may have started at the end.
  const reader = await kafkaReader(target.replace("workers", "absent"));
  const [{ operators }] = await reader.read().finally(reader.close);
  assert.ok(operators.every(({ lag_rows, subtasks }) => lag_rows === 0 && subtasks[0].rows_in > 0));
  ended(await weir(scratch(), "monitor", target.split("?")[0]), 2, "it needs group");
}

async function fallsBehind(target) {
  ended(await weir(scratch(), "diagnose", target, "--duration", "15s"), 1, "growing_lag", "not catching up");
}

test("a Kafka group that keeps up is left alone, one that falls behind is found, and an unknown one is not healthy", async () => {
  // Both consumers mostly wait, so they can run side by side.
  await Promise.all([under("100", keepsUp), under("800", fallsBehind)]);
});

test.run();
