// What a compiled chain must keep: its counts, its errors, its times, and the rows of a large file.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { withLiveFields } from "../../job/live_fields.ts";
import { fieldNames } from "../../job/schema.ts";
import { Engine } from "../client/engine.ts";
import { digestOf } from "../client/job_sample.ts";
import { jobFrom } from "../client/load_job.ts";
import { explain } from "./explain.ts";

const engine = new Engine();
test.after(() => engine.close());

const run = async (content, folder, options) => (await engine.submit(await jobFrom(content, folder), options)).done;
const failureOf = (...given) =>
  run(...given).then(
    () => "it did not fail",
    ({ message }) => message,
  );
const generated = (rows, more) => ({ type: "generated", rows, ...more });
const sink = { type: "measure" };

test("only the fields that are read are made, and only those cross to another thread", async () => {
  const job = await jobFrom({
    source: generated(1),
    operators: [
      { type: "map", fields: { twice: "value * 2", loud: "payload.toUpperCase()" } },
      { type: "filter", where: "key > 1", own_thread: true },
      { type: "project", fields: ["twice"] },
    ],
    sink,
  });
  assert.equal(
    withLiveFields(job)
      .nodes.slice(1)
      .map(({ inputs }) => fieldNames(inputs[0].schema).join()),
    ["key,value", "key,twice", "twice", "twice"],
  );
  const text = explain(job);
  assert.match(text, 'Chain "filter", on 1 thread: filter, project, sink');
  assert.match(text, "$value * 2");
  assert.not.match(text, "toUpperCase");
});

test("each operator's rows are counted exactly, also where a stream forks", async () => {
  const { snapshot } = await run({
    source: generated(1000),
    operators: [
      { name: "split", type: "filter", outputs: { even: "id % 2 == 0", tenth: "id % 10 == 0" } },
      { name: "small", type: "filter", input: "split.even", where: "id < 100" },
    ],
    sinks: ["small", "split.tenth", "source"].map((input) => ({ ...sink, input })),
  });
  const counts = snapshot.operators.map(({ subtasks: [{ rows_in, rows_out }] }) => `${rows_in} ${rows_out}`);
  assert.equal(counts, ["null 1000", "1000 600", "500 50", "50 null", "100 null", "1000 null"]);
});

test("an error names the operator inside the loop, its row and the row's fields", async () => {
  const faulty = "id == 700 ? id.a.b : 0";
  const operators = {
    filter: { where: faulty },
    map: { fields: { x: faulty } },
    aggregate: { window: "1s", aggregates: { x: `sum(${faulty})` } },
  };
  for (const [type, options] of Object.entries(operators)) {
    const before = { type: "map", fields: { id: "id" } };
    const content = {
      source: generated(999, { event_time: "id" }),
      operators: [before, { name: "odd", type, ...options }],
      sink,
    };
    assert.match(await failureOf(content), /"odd" .* at row 701: .*\n.*id: 700/);
  }
  assert.match(await failureOf({ source: generated(999, { event_time: faulty }), sink }), /"source" .* at row 701/);
});

test("any name can be a field, and none is taken for the loop's own", async () => {
  const names = ["index", "batch", "a b", "a$32$b", "$a", "a", "é", "run", 'x"\n*/', "weir_x", "functions"];
  const row = Object.fromEntries(names.map((name, at) => [name, at]));
  const folder = scratch({ in: JSON.stringify(row) });
  const fields = Object.fromEntries(names.map((name) => [name, `row[${JSON.stringify(name)}] + 1`]));
  const operators = [false, true].map((own_thread) => ({ type: "map", fields, own_thread }));
  await run({ source: { type: "ndjson", path: "in" }, operators, sink: { type: "ndjson", path: "out" } }, folder);
  assert.equal(
    Object.values(JSON.parse(readFileSync(join(folder, "out"), "utf8"))),
    names.map((_, at) => at + 2),
  );
});

const FUNCTIONS = `let calls = 0;
  export const counted = (value) => { calls++; return value; };
  export const callsSoFar = () => calls;
  export function spin(id) { let x = id; for (let i = 0; i < 2000; i++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d); return x; }`;

test("a user's function is called once for each row, even if nothing reads it or the row is late", async () => {
  const { sample } = await run(
    {
      functions: "f.mjs",
      source: generated(100, { event_time: "counted(id % 10)" }),
      operators: [
        { type: "map", fields: { unread: "counted(0)" } },
        { type: "project", fields: { last: "id == 99 ? callsSoFar() : 0" } },
      ],
      sink: { ...sink, checksum: "last" },
    },
    scratch({ "f.mjs": FUNCTIONS }),
  );
  assert.is(sample.checksum, 200);
});

test("a loop's time goes to the operator that spends it, wherever that stands", async () => {
  for (const slow of [0, 1, 2]) {
    const operators = [0, 1, 2].map((at) => ({ type: "map", fields: { id: at === slow ? "spin(id)" : "id + 1" } }));
    const content = { functions: "f.mjs", observability: true, source: generated(50_000), operators, sink };
    const { snapshot } = await run(content, scratch({ "f.mjs": FUNCTIONS }));
    const busy = snapshot.operators.map(({ subtasks }) => subtasks[0].busy_ms);
    assert.is(busy.indexOf(Math.max(...busy)), 1 + slow, busy.join());
  }
});

/** Over 4 MiB, with rows out of order, and now and then one that no scanner takes. */
function largeTable(mend = (line) => line) {
  const lineAt = (_, at) => {
    const time = new Date(Date.UTC(2026, 0) + 100 * at - (at % 997 === 0 ? 70_000 : 0)).toISOString();
    const note = at % 1009 === 0 ? '"two\n2026-01-01T00:00:00Z,x,1,lines"' : "a note of no importance";
    return mend(`${time},k${at % 7},${at % 100},${note}`, at);
  };
  return `time,key,amount,note\n${Array.from({ length: 90_000 }, lineAt).join("\n")}`;
}

function largeJob(source) {
  const aggregate = { type: "aggregate", key: "key", window: "1m", aggregates: { sum: "sum(amount)" } };
  const sinks = [
    { ...sink, input: "aggregate", digest: true },
    { ...sink, input: "source", checksum: "amount" },
  ];
  return {
    source: { type: "csv", path: "in", event_time: "time", max_delay: "0s", ...source },
    operators: [aggregate],
    sinks,
  };
}

test("a file that threads scan gives the rows, the late rows and the errors of one that is read in full", async () => {
  // No scanner takes a separator of two characters.
  const inFull = await run(largeJob({ delimiter: ";;" }), scratch({ in: largeTable().replaceAll(",", ";;") }));
  const factsOf = (result) => [
    digestOf(result),
    result.sample.checksum,
    result.snapshot.operators[1].subtasks[0].late_rows,
  ];
  assert.equal(factsOf(inFull).slice(1), [900 * 4950, 90]);
  const folder = scratch({ in: largeTable() });
  const damaged = scratch({ in: largeTable((line, at) => (at === 80_000 ? line.replace(",0,", ",oops,") : line)) });
  for (const parallelism of [1, 2]) {
    assert.match(await failureOf(largeJob({ parallelism }), damaged), /at row 80001: .* amount should be a number/);
    assert.equal(factsOf(await run(largeJob({ parallelism }), folder)), factsOf(inFull));
  }
});

test("texts that stay bytes give the files that whole rows give, on any number of threads", async () => {
  const notes = ["plain", '"a,b"', "=1+1", "é", '"say ""hi"""', "", "back\\slash"];
  const lineAt = (_, at) =>
    [1e12 + 50 * at, `user${(at * 7919) % 3001}`, notes[at % 7], at / 8, "padding padding"].join("\t");
  const table = `time\tuser\tnote\tamount\tpad\n${Array.from({ length: 90_000 }, lineAt).join("\n")}`;
  const users = `user,team\n${Array.from({ length: 2500 }, (_, at) => `user${at},t${at % 9}`).join("\n")}`;
  const sums = { type: "aggregate", window: "20m", slide: "10m", aggregates: { sum: "sum(amount * 0.1)" } };
  const operators = [
    { type: "filter", where: 'note != "plain"' },
    { type: "lookup", path: "users", key: "user" },
    { ...sums, name: "byUser", key: "user" },
    { type: "map", input: "lookup", fields: { user: "note", note: "user" } },
    { ...sums, name: "bySwapped", key: "user" },
    { type: "project", input: "map", fields: ["pad", "user", "note", "team", "amount"] },
  ];
  const sinks = [
    ...["lookup", "byUser", "bySwapped", "project"].map((input) => ({ type: "csv", input, path: input })),
    { type: "ndjson", input: "source", path: "source" },
  ];
  async function outputsOf(delimiter, parallelism) {
    const folder = scratch({ in: table.replaceAll("\t", delimiter), users });
    await run(
      { parallelism, source: { type: "csv", path: "in", delimiter, event_time: "time" }, operators, sinks },
      folder,
    );
    return sinks.map(({ path }) => readFileSync(join(folder, path), "utf8"));
  }
  const inFull = await outputsOf(";;", 1);
  assert.match(
    inFull[3],
    /^pad,user,note,team,amount\npadding padding,"a,b",user1917,t0,0.125\npadding padding,'=1\+1,/,
  );
  for (const parallelism of [1, 2])
    assert.equal(
      (await outputsOf("\t", parallelism)).map((text, at) => text === inFull[at]),
      Array(5).fill(true),
    );
});

test("a fault further on in a file is not met sooner on more threads", async () => {
  const bytes = Buffer.from(largeTable());
  bytes[1_600_000] = 0xff;
  const folder = scratch({ in: bytes });
  assert.is(
    (await run(largeJob({ parallelism: 2, rows: 10_000 }), folder)).snapshot.operators[0].subtasks[0].rows_out,
    10_000,
  );
  assert.match(await failureOf(largeJob({ parallelism: 2 }), folder), "not UTF-8");
});

test.run();
