// What users have stored must restore in every later release. Never change these fixtures.
// Untimed: it may run beside another.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../../testing/checks.ts";
import { ROOT, scratch, weir } from "../../testing/project.ts";

const STORED = join(ROOT, "fixtures/stored");

for (const state of ["memory", "disk"]) {
  test(`a job file and its checkpoint of version 1, in ${state}, restore to the output of an unbroken run`, async () => {
    const folders = [scratch(), scratch()];
    cpSync(join(STORED, "checkpoint.v1", state), folders[0], { recursive: true });
    cpSync(join(folders[0], "job.yaml"), join(folders[1], "job.yaml"));
    const [restoring, running] = await Promise.all([
      weir(folders[0], "run_job", "job.yaml", "--restore", "saved"),
      weir(folders[1], "run_job", "job.yaml"),
    ]);
    ended(restoring, 0, "Going on from");
    ended(running, 0);
    const [restored, unbroken] = folders.map((folder) =>
      readFileSync(join(folder, "out.csv"), "utf8").split("\n").sort(),
    );
    assert.ok(unbroken.length > 20);
    assert.equal(restored, unbroken);
  });
}

test.run();
