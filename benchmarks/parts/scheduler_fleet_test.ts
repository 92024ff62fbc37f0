import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../../testing/checks.ts";
import { ROOT, weir } from "../../testing/project.ts";
import { probeDelayUs, startFleet, stopFleet } from "./scheduler_fleet.ts";

for (const [shared, threads] of [
  [true, 1],
  [false, 6],
]) {
  test(`on ${threads} threads, every pipeline fires and every task runs under load, and no thread is left`, async () => {
    const fleet = await startFleet(6, shared, 10_000, 800);
    assert.is(fleet.threads.length, threads);
    for (let probe = 0; probe < 30; probe++) assert.ok((await probeDelayUs(fleet.threads[probe % threads], 1000)) >= 0);
    while (fleet.fired.some((count) => count < 3)) await sleep(5);
    await stopFleet(fleet);
    assert.equal(
      fleet.threads.map(({ threadId }) => threadId),
      Array(threads).fill(-1),
    );
  });
}

test("parameters out of range are refused", async () => {
  for (const param of ["pipelineNum=0", "triggerBodyMicros=-1", "model=none"]) {
    ended(
      await weir(ROOT, "bench", "--file", "benchmarks/checkpoint_scheduling_bench.ts", "-p", param),
      2,
      `-p ${param.split("=")[0]}`,
    );
  }
});

test.run();
