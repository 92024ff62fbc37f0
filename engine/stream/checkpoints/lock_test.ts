import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { lock } from "./lock.ts";

/** A lock as this process leaves it, with the parts of its entry changed. */
async function leftBehind(changes) {
  const folder = join(scratch(), "lock");
  const unlock = await lock(folder, "out");
  const [space, pid, start, nonce] = readdirSync(folder)[0].split("_");
  unlock();
  const entry = join(folder, Object.values({ space, pid, start, nonce, ...changes }).join("_"));
  mkdirSync(entry, { recursive: true });
  return { folder, entry };
}

test("of many that ask at once one gets the lock, the others are told its process, and nothing is left", async () => {
  const home = scratch();
  const outcomes = await Promise.allSettled(Array.from({ length: 8 }, () => lock(join(home, "lock"), "out")));
  const refusals = outcomes.filter(({ status }) => status === "rejected");
  assert.is(refusals.length, 7);
  for (const { reason } of refusals) assert.match(reason.message, `out: another run (process ${process.pid})`);
  outcomes.find(({ status }) => status === "fulfilled").value();
  assert.equal(readdirSync(home), []);
});

test("the lock of a process that has ended is taken over", async () => {
  const { folder } = await leftBehind({ pid: spawnSync("true").pid });
  await lock(folder, "out");
  assert.match(await refusalOf(() => lock(folder, "out")), `(process ${process.pid})`);
});

if (process.platform === "linux") {
  test("a later process with the holder's id is not taken for the holder", async () => {
    const { folder, entry } = await leftBehind({ start: "1" });
    await lock(folder, "out");
    assert.not(readdirSync(folder).some((name) => entry.endsWith(name)));
  });
}

test("a holder on another host keeps the lock while it touches it, and may give it up meanwhile", async () => {
  const { folder, entry } = await leftBehind({ space: "elsewhere", pid: 7 });
  const refusal = refusalOf(() => lock(folder, "out"));
  utimesSync(entry, 1, 1);
  assert.match(await refusal, "process 7 of another host");
  const waiting = lock(folder, "out");
  rmSync(entry, { recursive: true });
  await waiting;
  assert.match(readdirSync(folder)[0], `_${process.pid}_`);
});

test.run();
