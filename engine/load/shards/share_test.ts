import { test } from "uvu";
import * as assert from "uvu/assert";
import { scheduled } from "../feeds/feed.ts";
import { fixedRate } from "../timetable.ts";
import { shareOf } from "./share.ts";

function rowsOf(length, shard) {
  let id = 0;
  const supply = { available: Number.POSITIVE_INFINITY, refill: async () => {}, take: () => ({ id: id++ }) };
  const feed = shareOf(scheduled(supply, fixedRate(1000), length), shard);
  return Array.from({ length: feed.length }, (_, at) => [feed.take().id, feed.timetable.dueUs(at)]);
}

test("together, any number of shards offer each row once, at its own time", () => {
  for (const length of [0, 1, 7, 24]) {
    for (let count = 1; count <= 9; count++) {
      const rows = Array.from({ length: count }, (_, at) => rowsOf(length, { index: at + 1, count })).flat();
      assert.equal(
        rows.sort(([a], [b]) => a - b),
        Array.from({ length }, (_, id) => [id, 1000 * id]),
      );
    }
  }
});

test.run();
