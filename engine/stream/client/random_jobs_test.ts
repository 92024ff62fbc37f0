// Jobs drawn at random, against the batch oracle. JOBS=3000 node --import tsx FILE runs more, from FIRST_SEED on.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { aggregated, gathered, joined, lookedUp, merged, topped } from "../../../testing/batch_oracle.ts";
import { scratch } from "../../../testing/project.ts";
import { seededRandom } from "../../stats/random.ts";
import { Engine } from "./engine.ts";
import { jobFrom } from "./load_job.ts";

const JOBS = Number(process.env.JOBS ?? 50);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);
const BONUSES = { a: 2, é: -1 };
const ODD_NAMES = [
  "row",
  "constructor",
  "prototype",
  "toString",
  "2024",
  "a b",
  "é",
  "Math",
  "key",
  "index",
  'a"b',
  "$v",
];
const engine = new Engine(32);
test.after(() => engine.close());

/** Every step takes rows of `k` and `v`, and gives such rows. */
function randomJob(random) {
  const upTo = (most) => Math.floor(random() * (most + 1));
  const oneOf = (...choices) => choices[upTo(choices.length - 1)];
  // Out of order by less than the sources' delay.
  const table = () =>
    Array.from({ length: 1 + upTo(40) }, (_, at) => ({
      t: 3 * at + upTo(9),
      k: oneOf("a", "b", "é", null),
      v: upTo(18) - 9,
    }));
  const tables = { a: table(), b: table() };
  const timed = (rows) => rows.map(({ t, k, v }) => ({ timeMs: t, fields: { k, v } }));
  const operators = [];
  let input = "a";
  // What can be relied on of the rows' order: "all", each "key"'s, or "none".
  let order = "all";
  let nullKeysInOrder = true;
  const add = (operator) => {
    const name = `step${operators.length}`;
    operators.push({ name, input, own_thread: random() < 0.15, ...operator });
    input = name;
  };
  const spread = () => ({ parallelism: oneOf(1, 2, 2, 3) });
  const keyed = () => ({ key: "k", ...spread(), cache: oneOf("300", "1mb") });
  const withValues = (rows, change) =>
    rows.map(({ timeMs, fields }) => ({ timeMs, fields: { ...fields, v: change(fields.v) } }));
  const steps = {
    filter(rows, least = upTo(12) - 9) {
      add({ type: "filter", ...spread(), where: `v >= ${least}` });
      return rows.filter(({ fields }) => fields.v >= least);
    },
    map(rows, factor = 1 + upTo(3)) {
      add({ type: "map", ...spread(), fields: { v: `v * ${factor} + 1` } });
      return withValues(rows, (v) => v * factor + 1);
    },
    someNullKeysGoMissing(rows) {
      add({ type: "map", fields: { k: "k === null && v % 2 ? undefined : k" } });
      return rows;
    },
    table(all) {
      if (order === "none") return all;
      if (!nullKeysInOrder) add({ type: "filter", where: "(k ?? 0) !== 0" });
      const rows = all.filter(({ fields }) => nullKeysInOrder || fields.k !== null);
      const byValue = order === "all" && random() < 0.5;
      const key = byValue ? "Math.abs(v) % 2" : "k";
      add({ type: "map", ...spread(), fields: { own: "v" } });
      add({ type: "table", ...keyed(), key, operation: 'v > 0 ? "upsert" : "lookup"', values: "v" });
      add({ type: "project", fields: { k: "k", v: "own + (v ?? 0)" } });
      return lookedUp(rows, ({ k, v }) => (byValue ? Math.abs(v) % 2 : k));
    },
    lookup(rows, unmatched = oneOf("keep", "drop")) {
      add({ type: "lookup", ...spread(), path: "bonuses", key: "k", unmatched });
      add({ type: "project", fields: { k: "k", v: "v + (bonus ?? 0)" } });
      return rows
        .filter(({ fields }) => unmatched === "keep" || fields.k in BONUSES)
        .map(({ timeMs, fields: { k, v } }) => ({ timeMs, fields: { k, v: v + (BONUSES[k] ?? 0) } }));
    },
    heartbeat(rows) {
      add({ type: "heartbeat", after: "1h" });
      return rows;
    },
    aggregate(rows, operation = oneOf("sum", "count", "min", "max"), slideMs = oneOf(5, 20), panes = oneOf(1, 3)) {
      add({
        type: "aggregate",
        ...keyed(),
        window: `${slideMs * panes}ms`,
        slide: `${slideMs}ms`,
        aggregates: { v: `${operation}(v)` },
      });
      order = "key";
      return aggregated(rows, operation, slideMs * panes, slideMs);
    },
    top(rows, windowMs = oneOf(10, 50)) {
      const noRank = oneOf("v", "null", "undefined", "NaN");
      add({ type: "top", ...keyed(), window: `${windowMs}ms`, by: `v % 3 ? v : ${noRank}` });
      if (order === "all") order = "key";
      return topped(rows, windowMs, (v) => noRank === "v" || v % 3 !== 0);
    },
  };
  const withB = {
    join(rows, windowMs = oneOf(10, 25)) {
      add({ type: "join", ...keyed(), input: [input, "b"], window: `${windowMs}ms` });
      add({ type: "project", fields: { k: "k", v: "v - b_v" } });
      order = "none";
      return joined(rows, timed(tables.b), windowMs);
    },
    merge(rows) {
      add({ type: "project", fields: { t: "0", k: "k", v: "v" } });
      add({ type: "merge", input: [input, "b"] });
      if (order === "all") order = "key";
      return merged(rows, timed(tables.b));
    },
    gather(rows, windowMs = oneOf(undefined, undefined, 25)) {
      add({ type: "gather", ...keyed(), input: [input, "b"], window: windowMs && `${windowMs}ms` });
      add({ type: "project", fields: { k: "k ?? b_k", v: "(v ?? 0) - (b_v ?? 0)" } });
      order = windowMs ? "none" : "key";
      // Each row without a key is a set of its own, and leaves as it comes from either input.
      nullKeysInOrder = false;
      return gathered(rows, timed(tables.b), windowMs);
    },
  };
  const plan = Array.from({ length: 1 + upTo(3) }, () => oneOf(...Object.values(steps)));
  const second = oneOf(undefined, withB.join, withB.merge, withB.gather);
  if (second) plan.splice(upTo(plan.length), 0, second);
  const expected = plan.reduce((rows, step) => step(rows), timed(tables.a));
  const odd = oneOf(...ODD_NAMES);
  add({ type: "project", fields: { k: "k", [odd]: "v" } });
  add({ type: "project", fields: [odd, "k"] });
  add({ type: "map", fields: { v: `row[${JSON.stringify(odd)}]` } });
  add({ type: "project", fields: ["k", "v"] });
  const sources = (second ? ["a", "b"] : ["a"]).map((name) => ({
    name,
    type: "ndjson",
    path: name,
    event_time: "t",
    max_delay: oneOf("10ms", undefined),
    fields: { t: "number", k: "string", v: "number" },
  }));
  const settings = {
    batch_rows: oneOf(1, 7, 256),
    channel_rows: oneOf(4, 4096),
    observability: random() < 0.3,
    tracing: random() < 0.3,
    state: random() < 0.1 ? "disk" : "memory",
  };
  return {
    tables,
    expected,
    order,
    content: { ...settings, sources, operators, sink: { type: "ndjson", path: "out" } },
  };
}

test(`${JOBS} random jobs give the rows of a batch implementation`, async () => {
  let rowsSeen = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + JOBS; seed++) {
    const { tables, expected, order, content } = randomJob(seededRandom(seed));
    const text = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
    const folder = scratch({
      a: text(tables.a),
      b: text(tables.b),
      bonuses: `k,bonus\n${Object.entries(BONUSES).join("\n")}`,
    });
    await (await engine.submit(await jobFrom(content, folder))).done;
    const lines = readFileSync(join(folder, "out"), "utf8").split("\n").filter(Boolean);
    const arranged = (texts) => (order === "all" ? texts : texts.toSorted());
    assert.equal(
      arranged(lines),
      arranged(expected.map(({ fields }) => JSON.stringify(fields))),
      `seed ${seed}: ${JSON.stringify(content)}`,
    );
    rowsSeen += lines.length;
  }
  assert.ok(rowsSeen > 10 * JOBS);
});

test.run();
