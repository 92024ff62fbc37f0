// Consumer groups whose speeds are known, and that commit only every few seconds.
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { completeSnapshot } from "../../engine/formats/recording.ts";
import { near } from "../../testing/checks.ts";
import { diagnose } from "./diagnose.ts";
import { timelineOf } from "./episodes.ts";

/** A partition gets `arriving` messages a second, and its consumer can do `speed`. It starts `behind`. */
function diagnosed(partitions, { seconds = 60, commitSeconds = 5, phase = 0 } = {}) {
  const snapshots = Array.from({ length: seconds + 1 }, (_, second) => {
    const operators = partitions.map(({ arriving, speed = 10 * arriving, behind = 0 }, at) => {
      const endAt = (time) => 1e6 + Math.floor(arriving * time);
      const commitAt = second - ((second + phase) % commitSeconds);
      const committed = Math.min(endAt(commitAt), endAt(0) - behind + Math.floor(speed * commitAt));
      const name = `partition ${at}`;
      const subtasks = [{ rows_in: endAt(second), rows_out: committed }];
      return { name, chain: name, kind: "source", lag_rows: endAt(second) - committed, subtasks };
    });
    return completeSnapshot({ time_ms: 1e12 + 1000 * second, system: "kafka", job: "group", operators });
  });
  const diagnosis = diagnose(timelineOf(snapshots));
  return { ...diagnosis, found: diagnosis.findings.map((one) => `${one.severity} ${one.rule} ${one.subject}`) };
}

test("a group that keeps up, or is catching up, gets no alarm whenever it commits", () => {
  const partition = fc.record({ arriving: fc.integer({ min: 0, max: 5000 }), behind: fc.constantFrom(0, 0, 1e5) });
  const quiet = fc.property(
    fc.array(partition, { minLength: 1, maxLength: 6 }),
    fc.integer({ min: 1, max: 15 }),
    fc.nat(14),
    (partitions, commitSeconds, phase) => {
      const busy = partitions.map((one) => ({ ...one, speed: 1.2 * one.arriving + 100 }));
      const { found, enough_data } = diagnosed(busy, { commitSeconds, phase });
      assert.equal([found.filter((one) => one.startsWith("alarm")), enough_data], [[], true]);
    },
  );
  fc.assert(quiet, { seed: 1, numRuns: 200 });
});

test("a growing lag is found with the speed that would end it", () => {
  const { found, findings } = diagnosed([
    { arriving: 100, speed: 50 },
    { arriving: 100, speed: 50 },
  ]);
  assert.equal(found, ["alarm growing_lag group"]);
  assert.match(findings[0].advice, "2.5 times");
  near(findings[0].catch_up_ms, (1000 * 6000) / 50, 1);
});

test("a partition that stands is named, and so is a group that stands", () => {
  const stands = { arriving: 100, speed: 0 };
  assert.equal(diagnosed([{ arriving: 100 }, stands]).found, ["alarm stalled_partition partition 1"]);
  assert.equal(diagnosed([stands, stands]).found, ["alarm stalled_partition group"]);
});

test("a transaction's marker that is never committed is no stall", () => {
  assert.equal(diagnosed([{ arriving: 100 }, { arriving: 100 }, { arriving: 0, behind: 1 }]).found, []);
});

test("skew is a note, until its partition falls behind", () => {
  const others = [{ arriving: 10 }, { arriving: 10 }];
  assert.equal(diagnosed([{ arriving: 500 }, ...others]).found, ["note skew partition 0"]);
  assert.equal(diagnosed([{ arriving: 500, speed: 300 }, ...others]).found, [
    "alarm skew partition 0",
    "alarm growing_lag group",
  ]);
});

test("a watch that is shorter than three commits gives no verdict", () => {
  const { found, enough_data, warnings } = diagnosed([{ arriving: 100 }], { seconds: 15, commitSeconds: 20 });
  assert.equal([found, enough_data], [[], false]);
  assert.match(warnings[0], "three of the group's commits");
});

test.run();
