import { test } from "uvu";
import * as assert from "uvu/assert";
import { limitOf } from "./limit.ts";

test("a full host is the cause only of a target that wanted a core, or that Weir cannot see", () => {
  const causeOf = (target_busiest_thread_share, target_core_wait_share) =>
    limitOf({ host_busy_share: 1, target_busiest_thread_share, target_core_wait_share }, 0.001).cause;
  assert.equal(
    [causeOf(0.02, 0.03), causeOf(0.3, 0.6), causeOf(0.9, 0.1), causeOf(null, null)],
    ["waiting", "host", "cpu", "host"],
  );
});

test.run();
