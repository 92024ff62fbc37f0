// Jobs on files as users have them, against what a batch query gives.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { isVoiding } from "../../base/doubt.ts";
import { Engine } from "./engine.ts";
import { readJob } from "./load_job.ts";

const engine = new Engine();
test.after(() => engine.close());

async function run(job, files, sink = "{ type: csv, path: out }") {
  const folder = scratch({ ...files, "job.yaml": `${job}\nsink: ${sink}` });
  const { sample } = await (await engine.submit(await readJob(join(folder, "job.yaml")))).done;
  const { warnings = [] } = sample;
  const lines = readFileSync(join(folder, "out"), "utf8").trimEnd().split("\n");
  return { lines, warnings, voids: warnings.filter(isVoiding).map(({ code }) => code) };
}

const windowed = (source, aggregate) => `source: { type: csv, path: in, ${source} }
operators:
  - { type: aggregate, aggregates: { n: count() }, ${aggregate} }`;

test("a file out of order gives the batch answer, also where its time comes from a function that counts", async () => {
  const files = {
    in: "t\n1\n25\n3\n9000\n12",
    "own.mjs": "let calls = 0;\nexport const at = (t) => t + (++calls > 5 ? 500 : 0);",
  };
  const expected = ["window_start,window_end,n", "0,10,2", "10,20,1", "20,30,1", "9000,9010,1"];
  assert.equal((await run(windowed("event_time: t", "window: 10ms"), files)).lines, expected);
  assert.equal(
    (await run(`functions: own.mjs\n${windowed("event_time: at(t)", "window: 10ms")}`, files)).lines,
    expected,
  );
  const stated = await run(windowed("event_time: t, max_delay: 0s", "window: 10ms"), files);
  assert.equal([stated.lines.length, stated.voids], [4, []]);
});

test("a large file is read ahead once an operator is crowded, and its last row may be its earliest", async () => {
  const rows = 400_000;
  const timeOf = (at) => (at === rows - 1 ? 150_000 : at + (at % 7) * 300);
  const files = { in: `t,k\n${Array.from({ length: rows }, (_, at) => `${timeOf(at)},key${at}`).join("\n")}` };
  const job = `${windowed("event_time: t", "window: 1s, key: k")}
  - { type: aggregate, window: 1h, aggregates: { n: sum(n) } }`;
  assert.equal(await run(job, files), {
    lines: ["window_start,window_end,n", `0,3600000,${rows}`],
    warnings: [],
    voids: [],
  });
});

test("rows that are late under no stated max_delay void the run", async () => {
  const job = `source: { type: generated, rows: 50, event_time: id % 25 }
operators: [{ type: aggregate, window: 5ms, aggregates: { n: count() } }]`;
  assert.equal((await run(job)).voids, ["no_max_delay"]);
});

test("a day begins at a zone's midnight, and has 25 hours when its clocks go back", async () => {
  const times = ["2025-10-25 23:59 CEST", "2025-10-26 00:00 CEST", "2025-10-26 23:59 CET", "2025-10-27 00:00 CET"];
  const files = { in: `t\n${times.join("\n")}` };
  const daysIn = async (zone) =>
    (await run(windowed("event_time: t", `window: 24h, zone: ${zone}`), files)).lines.slice(1).map((line) => {
      const [start, end, count] = line.split(",").map(Number);
      return `${new Date(start).toISOString().slice(8, 13)} ${(end - start) / 3.6e6} ${count}`;
    });
  assert.equal(await daysIn("Europe/Berlin"), ["24T22 24 1", "25T22 25 2", "26T23 24 1"]);
  assert.equal(await daysIn('"-05:00"'), ["25T05 24 2", "26T05 24 2"]);
  assert.match(await refusalOf(() => daysIn("Europe/Atlantis")), 'there is no zone "Europe/Atlantis"');
  const local = run(windowed("event_time: t", "window: 24h, zone: Asia/Tokyo"), { in: "t\n2025-10-25 11:00 PM" });
  assert.match(await local.catch(({ message }) => message), "names no zone");
  const ambiguous = run(windowed("event_time: t", "window: 1h"), { in: "t\n2025-10-25 12:00:00 IST" });
  assert.match(await ambiguous.catch(({ message }) => message), "the zone IST");
});

test("in a join, a gather and a lookup, a number matches its text, and an empty key matches nothing", async () => {
  const files = { a: "t,id\n1,7\n2,\n3,8", b: "t,id,paid\n1,7,yes\n2,,no\n3,08,no\n4,X1,no" };
  const source = (name) => `{ name: ${name}, type: csv, path: ${name}, event_time: t }`;
  for (const parallelism of [1, 3]) {
    const paidOf = async (sources, operator) => {
      const job = `sources: [${sources.map(source)}]
operators: [{ key: id, parallelism: ${parallelism}, ${operator} }, { type: filter, where: t && paid }, { type: project, fields: [id, paid] }]`;
      return (await run(job, files)).lines;
    };
    for (const type of ["join", "gather"])
      assert.equal(await paidOf(["a", "b"], `type: ${type}, input: [a, b], window: 1m`), ["id,paid", "7,yes"]);
    assert.equal(await paidOf(["a"], "type: lookup, path: b"), ["id,paid", "7,yes"]);
  }
});

test("fields keep the job's order and their values, whatever their names", async () => {
  const job = `source: { type: ndjson, path: in }
operators:
  - { type: filter, name: split, outputs: { 2: row > 1, 1: row <= 1 } }
  - { type: project, input: split.2, fields: { constructor: row, 9: "list.sort()[0]", 8: "list?.pop()", list: list.join("") } }`;
  const { lines } = await run(job, { in: '{"row":1,"list":[]}\n{"row":5,"list":[3,1,2]}' });
  assert.equal(lines, ["constructor,9,8,list", "5,1,2,312"]);
});

test("the CSV sink makes formulas harmless and counts them, leaves what is none, and can be told not to", async () => {
  const cells = ["-", "+44 20 7946 (0)", "-12%", "=1+1", "+SUM(A1)", "-1+cmd|x", "@home"];
  const files = { in: cells.map((text) => JSON.stringify({ text })).join("\n") };
  const job = "source: { type: ndjson, path: in }";
  const { lines, warnings } = await run(job, files);
  assert.equal(lines.slice(1), [...cells.slice(0, 3), ...cells.slice(3).map((cell) => `'${cell}`)]);
  assert.equal(
    warnings.map(({ code, count }) => [code, count]),
    [["escaped_formulas", 4]],
  );
  assert.equal((await run(job, files, "{ type: csv, path: out, escape_formulas: false }")).lines.slice(1), cells);
});

test("a sum that lacks an amount voids, and one that lacks only a word does not", async () => {
  const job = `source: { type: csv, path: in, event_time: t }
operators: [{ type: aggregate, window: 1h, aggregates: { kg: sum(kg) } }]`;
  const voidsWith = async (cell) => (await run(job, { in: `t,kg\n${"1,2\n".repeat(20)}1,${cell}` })).voids;
  assert.equal(
    [await voidsWith("pending"), await voidsWith("#DIV/0!"), await voidsWith("12 kg")],
    [[], [], ["unread_amounts"]],
  );
});

test.run();
