import { test } from "uvu";
import * as assert from "uvu/assert";
import { emptyProgram } from "./program.ts";
import { addPrograms, programSince } from "./program_counters.ts";

const programOf = (name, threads, jobs, least_ms) => ({
  ...emptyProgram(),
  thread_pools: [{ name: "libuv", threads, checks: jobs, waited_ms: 0 }],
  work: [{ name, jobs, least_ms }],
});

test("processes add up by their rows' names, and the quickest job stays the quickest", () => {
  const { thread_pools, work } = addPrograms([
    programOf("zlib", 4, 3, 9),
    programOf("zlib", 4, 5, 7),
    programOf("files", 1, 1, 1),
  ]);
  assert.equal(
    [thread_pools[0].threads, work],
    [
      9,
      [
        { name: "zlib", jobs: 8, least_ms: 7 },
        { name: "files", jobs: 1, least_ms: 1 },
      ],
    ],
  );
});

test("between two snapshots counters are subtracted, levels are not, and neither snapshot changes", () => {
  const [before, after] = [programOf("zlib", 4, 3, 9), programOf("zlib", 4, 5, 7)];
  assert.equal(programSince(before, after), programOf("zlib", 4, 2, 7));
  assert.equal([before, after], [programOf("zlib", 4, 3, 9), programOf("zlib", 4, 5, 7)]);
});

test.run();
