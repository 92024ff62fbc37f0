import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { jobFrom } from "../client/load_job.ts";
import { Coordinator } from "./coordinator.ts";

/** A coordinator of two tasks, whose part the test plays. */
async function coordinating(checkpoints = {}) {
  const job = await jobFrom({ checkpoints, source: { type: "generated" }, sink: { type: "measure" } });
  const folder = scratch();
  const said = [];
  const run = { checkpointFolder: folder, lastCheckpointId: 0, notify: (message) => said.push(message) };
  const coordinator = new Coordinator(job, 2, run, () => {});
  const answer = (task, id, more = {}) =>
    coordinator.acknowledge(task, {
      id,
      firstUs: 0,
      alignedUs: 0,
      takenUs: 0,
      state: Buffer.from(`of ${task}`),
      flush: [],
      ...more,
    });
  return { coordinator, folder, said, answer };
}

const failureOf = (checkpoint) => checkpoint.catch(({ message }) => message);

test("a checkpoint is complete once every task has answered, and has the phases of the last", async () => {
  const { coordinator, folder, answer } = await coordinating();
  const checkpoint = coordinator.trigger();
  answer(1, 1, { firstUs: 1000, alignedUs: 3000, takenUs: 8000 });
  assert.is(coordinator.metrics().barriers_in_flight, 1);
  answer(0, 1);
  const { alignment_ms, snapshot_ms, size_bytes } = await checkpoint;
  await coordinator.close();
  assert.equal([alignment_ms, snapshot_ms, size_bytes], [2, 5, 8]);
  assert.is(readFileSync(join(folder, "checkpoint-000001/task-1"), "utf8"), "of 1");
});

test("a task's failure fails only that checkpoint, and one cause is told once", async () => {
  const { coordinator, folder, said, answer } = await coordinating();
  for (const id of [1, 2]) {
    const failure = failureOf(coordinator.trigger());
    answer(0, id, { failure: { code: "ENOSPC", message: `no room for ${id}` } });
    assert.is(await failure, `no room for ${id}`);
  }
  const finished = coordinator.finish();
  for (const task of [0, 1]) answer(task, 3);
  await finished;
  const { completed, failed } = coordinator.metrics();
  assert.equal([completed, failed, said], [1, 2, ["Checkpoint 1 failed: no room for 1"]]);
  assert.equal(readdirSync(folder), ["checkpoint-000003"]);
});

test("a checkpoint that a task does not answer fails at its timeout, or when the job ends", async () => {
  const { coordinator } = await coordinating({ timeout: "5ms" });
  assert.is(await failureOf(coordinator.trigger()), "it timed out after 5 ms");
  const failure = failureOf(coordinator.trigger());
  await coordinator.close();
  assert.is(await failure, "the job has ended");
});

test.run();
