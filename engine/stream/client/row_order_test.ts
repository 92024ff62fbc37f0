// What the random jobs do not reach: late rows, sources with subtasks, long queues, and a restore in the middle.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { seededRandom } from "../../stats/random.ts";
import { Engine } from "./engine.ts";
import { jobFrom } from "./load_job.ts";

const engine = new Engine();
test.after(() => engine.close());

const sink = { type: "ndjson", path: "out" };
const range = (length) => [...Array(length).keys()];
const counting = (rows, more) => ({ type: "generated", rows, fields: ["id"], event_time: "id", ...more });
const rowsIn = (folder) =>
  readFileSync(join(folder, "out"), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

async function outputOf(content, folder = scratch(), options = {}) {
  await (await engine.submit(await jobFrom({ ...content, sink }, folder), options)).done;
  return rowsIn(folder);
}

test("the same rows of a file are late at any parallelism", async () => {
  const random = seededRandom(1);
  const times = range(3000).map((at) => at + Math.floor(random() * 30));
  const counts = new Map();
  let latest = 0;
  for (const time of times) {
    const start = time - (time % 10);
    if (start + 10 > latest) counts.set(start, (counts.get(start) ?? 0) + 1);
    latest = Math.max(latest, time);
  }
  for (const parallelism of [1, 3]) {
    const rows = await outputOf(
      {
        source: { type: "csv", path: "in.csv", event_time: "t", max_delay: "0s" },
        operators: [
          { type: "filter", where: true, parallelism },
          { type: "aggregate", window: "10ms", aggregates: { n: "count()" } },
        ],
      },
      scratch({ "in.csv": `t\n${times.join("\n")}` }),
    );
    assert.equal(
      rows.map(({ window_start, n }) => [window_start, n]),
      [...counts].sort(([a], [b]) => a - b),
    );
  }
});

test("a stray cell does not win a top by coming first", async () => {
  const lines = range(40).map((t) => `${t},${t === 0 || t === 39 ? "#DIV/0!" : t % 20}`);
  const source = { type: "csv", path: "in.csv", event_time: "t" };
  const operators = [{ type: "top", window: "20ms", by: "v" }];
  assert.equal(await outputOf({ source, operators }, scratch({ "in.csv": ["t,v", ...lines].join("\n") })), [
    { t: 19, v: 19 },
    { t: 38, v: 18 },
  ]);
});

test("a table sees the rows of a source's subtasks in the order of their ids, also across a restore", async () => {
  const folder = scratch();
  const options = { checkpointFolder: join(folder, "saved"), restore: true };
  const content = (tuning) => ({
    parallelism: 3,
    source: counting(20_000, tuning),
    operators: [
      { type: "map", fields: { stored: "id" } },
      { type: "table", key: "id >> 1", operation: 'id % 2 ? "lookup" : "upsert"', values: "stored" },
    ],
  });
  for (const tuning of [{ admission: { rate: 20_000 } }, { admission: { rate: 20_000, memory: "2kb" } }]) {
    const running = await engine.submit(await jobFrom({ ...content(tuning), sink }, folder), options);
    await sleep(30);
    await running.coordinator.trigger();
    await running.cancel();
  }
  assert.equal(
    (await outputOf(content({ admission: { memory: "50kb" } }), folder, options)).map(({ stored }) => stored),
    range(10_000).map((at) => 2 * at),
  );
});

test("admission's memory bounds the rows that wait between threads", async () => {
  const running = await engine.submit(
    await jobFrom({
      source: { type: "generated", rows: 1e6, payload_size: 1000, admission: { memory: "20kb" } },
      operators: [{ type: "filter", where: true, own_thread: true }],
      sink: { type: "measure", service_time: "2ms", own_thread: true },
    }),
  );
  const taken = () => running.snapshot().operators[2].subtasks[0].rows_in;
  while (taken() < 40) await sleep(5);
  const emitted = running.snapshot().operators[0].subtasks[0].rows_out;
  const underWay = emitted - taken();
  await running.cancel();
  // 20 rows in the channels, and a batch in the filter's hands. Without the limit, the channels hold 2,000.
  between(underWay, -20, 40);
});

for (const state of ["memory", "disk"]) {
  test(`in ${state}, a gather pairs a long queue in order, and none of its rows is late afterwards`, async () => {
    const rows = await outputOf({
      state,
      sources: [counting(3000, { name: "a" }), counting(2000, { name: "b", rate: 50_000 })],
      operators: [
        { type: "gather", input: ["a", "b"], key: "id % 2", cache: "10kb" },
        {
          type: "aggregate",
          window: "1s",
          aggregates: { sets: "count()", whole: "count(b_id)", apart: "max(Math.abs(id - (b_id ?? id)))" },
        },
      ],
    });
    assert.equal(
      rows.map(({ sets, whole, apart }) => [sets, whole, apart]),
      [
        [1000, 1000, 0],
        [1000, 1000, 0],
        [1000, 0, 0],
      ],
    );
  });

  test(`in ${state}, a merge sorts far more shuffled rows than it may have at hand`, async () => {
    const shuffled = (name) => counting(1000, { name, event_time: "(id * 387) % 1000", max_delay: "1h" });
    const rows = await outputOf({
      state,
      batch_rows: 16,
      sources: [shuffled("a"), shuffled("b")],
      operators: [
        ...["a", "b"].map((input) => ({ type: "map", name: `from_${input}`, input, fields: { from: `"${input}"` } })),
        { type: "merge", input: ["from_a", "from_b"], cache: "10kb" },
      ],
    });
    assert.equal(
      rows.map(({ id, from }) => `${(id * 387) % 1000}${from}`),
      range(1000).flatMap((time) => [`${time}a`, `${time}b`]),
    );
  });
}

test("windows of a length with no exact binary form hold their own rows", async () => {
  for (const [window, slide, event_time, panes] of [
    ["4.1s", "4.1s", "id * 410", 1],
    ["0.1ms", "0.1ms", "id / 100", 1],
    ["0.3ms", "0.1ms", "id / 100", 3],
  ]) {
    const rows = await outputOf({
      source: counting(300, { event_time }),
      operators: [{ type: "aggregate", window, slide, aggregates: { n: "count()" } }],
    });
    assert.equal(
      rows.map(({ n }) => n),
      range(29 + panes).map((at) => 10 * Math.min(panes, at + 1, 29 + panes - at)),
    );
  }
});

test("a window's result is not late for a merge, though the watermark is a fraction", async () => {
  const rows = await outputOf({
    batch_rows: 1,
    source: counting(100, { event_time: "id / 2" }),
    operators: [
      { type: "aggregate", window: "10ms", aggregates: { n: "count()" } },
      { type: "merge", input: ["aggregate", "aggregate"] },
    ],
  });
  assert.is(rows.length, 10);
});

test.run();
