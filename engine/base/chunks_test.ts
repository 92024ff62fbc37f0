import { test } from "uvu";
import * as assert from "uvu/assert";
import { chunksOf } from "./chunks.ts";

test("a chunk is filled up to its limit, and an item that is too large goes alone", () => {
  assert.equal(chunksOf([9, 2, 3, 1, 7, 1], Number, 5), [[9], [2, 3], [1], [7], [1]]);
  assert.equal(chunksOf([], Number, 5), []);
});

test.run();
