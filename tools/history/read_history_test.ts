import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { readHistory } from "./read_history.ts";

const read = (name, text, options = {}) =>
  readHistory([join(scratch({ [name]: text }), name)], { progress() {}, ...options });
async function valuesOf(text, options) {
  const series = await read("h.csv", text, options);
  return Object.fromEntries(series.map(({ benchmark, points }) => [benchmark, points.map(({ value }) => value)]));
}

test("a series is converted to its first unit, and a unit of another kind starts another", async () => {
  const series = await read("h.csv", "name,value,unit\na,900,us\na,2,ms\na,3,\na,50,ops/s\nb,1,KiB\nb,512,B\n");
  assert.equal(
    series.map(({ unit, direction, points }) => [unit, direction, points.map(({ value }) => value)]),
    [
      ["us", "lower", [900, 2000, 3000]],
      ["ops/s", "higher", [50]],
      ["KiB", "lower", [1, 0.5]],
    ],
  );
});

test("a column named time orders the rows when it holds dates, and is a score when it holds durations", async () => {
  assert.equal(await valuesOf("time,ms\n2024-01-02 03:00:00,2\n2024-01-01 03:00:00,1\n"), { ms: [1, 2] });
  assert.equal(await valuesOf("time,ms\n1704153600,2\n1704067200,1\n"), { ms: [1, 2] });
  assert.equal(await valuesOf("time,allocs\n12.5,2\n11.5,1\n"), { time: [12.5, 11.5], allocs: [2, 1] });
  assert.equal(await valuesOf("commit,time\na,1704153600\nb,1704067200\n"), { time: [1704153600, 1704067200] });
});

test("one branch is followed: main, or the one that is asked for", async () => {
  const text = "branch,ms\nmain,1\nfix,8\nfix,9\nfix,7\nmain,2\n";
  assert.equal(await valuesOf(text), { ms: [1, 2] });
  assert.equal(await valuesOf(text, { branch: "fix" }), { ms: [8, 9, 7] });
  assert.equal(await valuesOf(text, { branch: "all" }), { ms: [1, 8, 9, 7, 2] });
  assert.match(await refusalOf(() => valuesOf(text, { branch: "next" })), "one of fix, main");
});

const run = (day, tool, ...benches) => ({
  commit: { id: `c${day}`, timestamp: `2024-01-0${day}T10:00:00+02:00` },
  tool,
  benches: benches.map(([name, value, unit]) => ({ name, value, unit })),
});
const script = (entries) => `window.BENCHMARK_DATA = ${JSON.stringify({ lastUpdate: 1, entries })}`;

test("data.js: suites are apart, runs are in their commits' order, and Go's units are mended", async () => {
  const series = await read(
    "data.js",
    script({
      own: [run(2, "customBiggerIsBetter", ["A", 7, "stars"]), run(1, "customBiggerIsBetter", ["A", 5, "stars"])],
      go: [
        run(1, "go", ["A", 10, "ns/op\t 8 B/op"]),
        run(2, "go", ["A", 20, "ns/op\t 9 B/op"], ["A - ns/op", 20, "ns/op"], ["A - B/op", 9, "B/op"]),
      ],
    }),
  );
  assert.equal(
    series.map((one) => [
      one.params.suite,
      one.benchmark,
      one.direction,
      one.points.map((p) => `${p.commit}=${p.value}`),
    ]),
    [
      ["own", "A", "higher", ["c1=5", "c2=7"]],
      ["go", "A", "lower", ["c1=10", "c2=20"]],
      ["go", "A - B/op", "lower", ["c2=9"]],
    ],
  );
});

test("code in a data.js is refused, and not run", async () => {
  assert.match(await refusalOf(() => read("data.js", `${script({})}; globalThis.ran = true`)), "bad JSON");
  assert.is(globalThis.ran, undefined);
});

test.run();
