import { appendFileSync, mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { readJson, scratch } from "../../../testing/project.ts";
import { slotsNeeded } from "../../job/job.ts";
import { withThreads } from "../../job/threads.ts";
import { jobFrom } from "../client/load_job.ts";
import { asCheckpointed, persist, prune, startingPoint, verified } from "./store.ts";

const jobWith = (source = {}, settings = {}) =>
  jobFrom({ ...settings, source: { type: "generated", ...source }, sink: { type: "measure" } });
const job = await jobWith();
const pathOf = (folder, id) => join(folder, `checkpoint-00000${id}`);

async function folderWith(...ids) {
  const folder = scratch();
  for (const id of ids) await persist(job, folder, id, [Buffer.from("abc"), Buffer.from("de")], []);
  return folder;
}

test("a manifest has version 2 and the SHA-256 of each state", async () => {
  const folder = scratch();
  assert.is(await persist(job, folder, 1, [Buffer.from("abc")], []), 3);
  const { version, files } = await verified(pathOf(folder, 1));
  // The example of FIPS 180.
  const sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  assert.equal([version, files], [2, { "task-0": sha256 }]);
});

const DAMAGES = {
  "a changed state": (path) => appendFileSync(join(path, "task-1"), "x"),
  "a missing state": (path) => rmSync(join(path, "task-1")),
  "a state that the manifest lacks": (path) => writeFileSync(join(path, "task-2"), ""),
  "a torn manifest": (path) => truncateSync(join(path, "manifest.json"), 40),
};

for (const [name, damage] of Object.entries(DAMAGES)) {
  test(`a checkpoint with ${name} gives way to the one before it, if there is one`, async () => {
    const folder = await folderWith(1, 2);
    const said = [];
    damage(pathOf(folder, 2));
    const point = await startingPoint(job, folder, { restore: true, notify: (message) => said.push(message) });
    assert.equal(point, { lastCheckpointId: 2, restoreFrom: pathOf(folder, 1) });
    assert.match(said[0], "checkpoint-000002 is damaged");
    damage(pathOf(folder, 1));
    assert.match(await refusalOf(() => startingPoint(job, folder, { restore: true })), "every checkpoint");
  });
}

test("a checkpoint of a later version asks for a later Weir", async () => {
  const path = pathOf(await folderWith(1), 1);
  writeFileSync(join(path, "manifest.json"), JSON.stringify({ ...readJson(path, "manifest.json"), version: 3 }));
  assert.match(await refusalOf(() => verified(path)), "not 3. Upgrade Weir");
});

test("a checkpoint that was never complete is not restored, and its id is not used again", async () => {
  const folder = scratch({ "checkpoint-000004/task-0": "" });
  assert.equal(await startingPoint(job, folder, { restore: true }), { lastCheckpointId: 4 });
});

test("a restore may change a job's tuning, but not its rows, its parallelism or its store", async () => {
  const folder = await folderWith(1);
  const restore = async (...changes) => startingPoint(await jobWith(...changes), folder, { restore: true });
  assert.is((await restore({ rate: 5 }, { batch_rows: 7 })).restoreFrom, pathOf(folder, 1));
  for (const changes of [[{ seed: 2 }], [{}, { parallelism: 2 }], [{}, { state: "disk" }]])
    assert.match(await refusalOf(() => restore(...changes)), "another job");
  assert.match(await refusalOf(() => startingPoint(job, folder, {})), "--restore");
});

test("pruning keeps the newest complete checkpoints, and one that is still being written", async () => {
  const folder = await folderWith(1, 2, 4);
  for (const id of [3, 5]) mkdirSync(pathOf(folder, id));
  await prune(folder, 4, 2);
  assert.equal(readdirSync(folder).sort(), ["checkpoint-000002", "checkpoint-000004", "checkpoint-000005"]);
});

test("a light job on a file goes on at any parallelism, and on the subtasks that its checkpoint has", async () => {
  const home = scratch({ in: "a\n1" });
  const content = { source: { type: "csv", path: "in" }, sink: { type: "measure" } };
  const [one, two] = await Promise.all([1, 2].map((parallelism) => jobFrom({ ...content, parallelism }, home)));
  for (const [taken, slots] of [
    [one, 1],
    [withThreads(two, { keepsLightWithFile: false }), 3],
  ]) {
    const folder = scratch();
    await persist(taken, folder, 1, [Buffer.from("abc")], []);
    const restored = await asCheckpointed(two, folder);
    assert.is(slotsNeeded(restored), slots);
    assert.is((await startingPoint(restored, folder, { restore: true })).restoreFrom, pathOf(folder, 1));
  }
});

test.run();
