import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { fileRows } from "./replay.ts";
import { timedFeeds } from "./timed_replay.ts";

const fileOf = (header, cells) => join(scratch({ "f.csv": [header, ...cells].join("\n") }), "f.csv");
const upTo = (length) => Array.from({ length }, (_, at) => at);

async function warningsAfter(supply, rows) {
  for (let taken = 0; taken < rows; taken++) {
    if (supply.available === 0) await supply.refill();
    supply.take();
  }
  await supply.close();
  return supply.warnings().map(({ code, message }) => `${code}: ${message}`);
}

test("a file that is looped says how often, over all phases, and one that suffices says nothing", async () => {
  const supply = await fileRows(fileOf("id", upTo(20)), {});
  assert.equal(await warningsAfter(supply(), 20), []);
  assert.match((await warningsAfter(supply(), 180))[0], /^repeated_rows.* 20 rows went out about 10 times/);
  const timed = await timedFeeds(fileOf("t", upTo(4)), {}, { fields: ["t"], speed: 1 });
  assert.equal(await warningsAfter(timed(null), 4), []);
  assert.match((await warningsAfter(timed(8e6), 8))[0], /4 rows went out about 3 times/);
});

test("what a file loses is told once, however often it is looped", async () => {
  const supply = await fileRows(fileOf("id,weir_id", ["1,1", "id,weir_id", "2,2"]), {});
  const [header, reserved] = await warningsAfter(supply(), 10);
  assert.match(header, /^repeated_header.*left out 1 row /);
  assert.match(reserved, /^reserved_field.*weir_id is replaced/);
});

test("a row far in the future is named, in a file that is sorted and in one that is streamed", async () => {
  for (const [length, code] of [
    [30, "row_apart"],
    [21_000, "row_ahead"],
  ]) {
    const times = upTo(length).map((at) => 1_767_225_600 + (at === 10 ? 86_400 : at));
    const timed = await timedFeeds(fileOf("t", times), {}, { fields: ["t"], speed: 1 });
    assert.match((await warningsAfter(timed(null), 30))[1], new RegExp(`^${code}: Row 11 .* 2026-01-02T00:00:00Z`));
  }
});

test.run();
