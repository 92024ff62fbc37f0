import { test } from "uvu";
import * as assert from "uvu/assert";
import { OwnOffsets } from "./kafka_offsets.ts";

test("a commit finishes only the sender's own messages, and a rewind takes none back", () => {
  const own = new OwnOffsets();
  const finishedBy = (...offsets) => own.finishedBy(new Map(offsets.entries()));
  own.add(0, 100, 10);
  own.add(0, 150, 10);
  own.add(1, 7, 3);
  assert.equal(
    [finishedBy(), finishedBy(100), finishedBy(104, 8), finishedBy(150, 8), finishedBy(0, 0), finishedBy(999, 999)],
    [0, 0, 5, 11, 11, 23],
  );
});

test("a commit that was seen before the broker's acknowledgement counts at the next reading", () => {
  const own = new OwnOffsets();
  const committed = new Map([[0, 5]]);
  assert.is(own.finishedBy(committed), 0);
  own.add(0, 0, 5);
  assert.is(own.finishedBy(committed), 5);
});

test.run();
