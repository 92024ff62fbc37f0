import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { readJob } from "../client/load_job.ts";
import { ndjsonEncoder } from "../compile/line_code.ts";
import { evaluator } from "../compile/row.ts";
import { rowsMaker } from "../compile/span_rows.ts";
import { openSourceStage } from "./source_stage.ts";

/** Reads one row at a time, as a slowly paced job does. `saved` is a checkpoint's position and state. */
async function read(content, settings, count, saved = undefined) {
  const source = { type: content.startsWith("{") ? "ndjson" : "csv", path: "in", ...settings };
  const folder = scratch({ in: content, "job.json": JSON.stringify({ source, sink: { type: "measure" } }) });
  const job = await readJob(join(folder, "job.json"));
  const [node] = job.nodes;
  const watermarkMs = () => (saved ? 0 : Number.NEGATIVE_INFINITY);
  const stage = await openSourceStage({ job, node, subtask: 0, functions: {}, restored: saved, watermarkMs });
  const rows = [];
  let position = saved?.position ?? 0;
  try {
    while (rows.length < count) rows.push(...rowsMaker(node)(await stage.source.read(position++, 1, 1)));
  } finally {
    await stage.source.close?.();
  }
  return {
    times: rows.map((row) => stage.times?.timeMs(evaluator(node.source.event_time, {})(row))),
    text: ndjsonEncoder(node.outputs[0].schema)(rows),
    codes: stage.hooks.metrics().warnings.map(({ code }) => code),
    saved: { position, state: structuredClone(stage.hooks.snapshot()) },
  };
}
const failureOf = (work) =>
  work.then(
    () => "it did not fail",
    (thrown) => thrown.message,
  );
const TIMED = { event_time: "t" };
const DAY_FIRST = "t\n01/02/2024\n02/03/2024\n";

test("a job's numbers are seconds or finer where they are dates, and milliseconds where they are counts", async () => {
  const timesOf = async (content, settings) => (await read(content, { ...TIMED, ...settings }, 2)).times;
  const minute = [1_767_225_600_000, 1_767_225_660_000];
  assert.equal(await timesOf("t\n1767225600\n1767225660"), minute);
  assert.equal(await timesOf('{"t":1767225600000000000}\n{"t":1767225660000000000}'), minute);
  assert.equal(await timesOf("t\n46023\n46023.000694444", { time_unit: "days" }), minute);
  assert.equal(await timesOf("t\n1\n2"), [1, 2]);
  assert.equal(await timesOf("t\n1767225600\n1767225601", { time_unit: "ms" }), [1_767_225_600, 1_767_225_601]);
  assert.equal(await timesOf("", { type: "generated", path: undefined, event_time: "id + 2e9" }), [2e9, 2e9 + 1]);
});

test("a restored source keeps its date order and decimal mark, whatever the file would now suggest", async () => {
  const { saved, times } = await read(`${DAY_FIRST}31/03/2024`, TIMED, 1);
  assert.equal(times, [Date.UTC(2024, 1, 1)]);
  assert.equal((await read(DAY_FIRST, TIMED, 1, saved)).times, [Date.UTC(2024, 2, 2)]);
  assert.match(await failureOf(read(DAY_FIRST, { ...TIMED, date_order: "mdy" }, 1, saved)), "were read as dmy");
  const commas = await read("a;b\n1;1,5\n2;1,250", {}, 1);
  const grown = "a;b\n1;1,5\n2;1,250\n3;7.5";
  assert.is((await read(grown, { fields: { a: "number", b: "any" } }, 1, commas.saved)).text, '{"a":2,"b":1.25}\n');
});

test("a restore refuses a file that is no longer the one that was read", async () => {
  const { saved } = await read("a,b\n1,2\n3,4\n5,6", {}, 2);
  const changes = { "a,c\n1,2\n3,4\n5,6": "its fields", "a,b\n7,2\n3,4\n5,6": "its first row", "a,b\n1,2": "it has 1" };
  for (const [content, cause] of Object.entries(changes))
    assert.match(await failureOf(read(content, {}, 1, saved)), `since the checkpoint: ${cause}`);
});

test("a column keeps its place, or is refused by name", async () => {
  assert.is((await read("b,2024,constructor\nx,y,z", {}, 1)).text, '{"b":"x","2024":"y","constructor":"z"}\n');
  assert.is((await read('{"toString":1}\n{}', {}, 2)).text, '{"toString":1}\n{"toString":null}\n');
  for (const name of ["__proto__", "weir_id"]) {
    for (const content of [`a,${name}\n1,2`, `{"a":1,"${name}":2}`]) {
      assert.match(await refusalOf(() => read(content, {}, 1)), `has a field "${name}"`);
      assert.is((await read(content, { fields: ["a"] }, 1)).text, '{"a":1}\n');
    }
  }
});

test("a long integer keeps its digits, unless the job lists it as a number", async () => {
  const line = '{"id":1790000000000000001}';
  const { text } = await read(`{"id":1790000000000000000}\n${line}`, {}, 2);
  assert.is(text, '{"id":"1790000000000000000"}\n{"id":"1790000000000000001"}\n');
  assert.is((await read(line, { fields: { id: "number" } }, 1)).text, '{"id":1790000000000000000}\n');
  assert.match(await refusalOf(() => read(line, { event_time: "id == 1790000000000000001" }, 1)), "in quotes");
});

test("a decimal mark that the first rows left open can be given after a checkpoint", async () => {
  const content = `a;b\n${"x;1\n".repeat(6000)}y;1.250`;
  const { saved } = await read(content, {}, 6000);
  assert.match(
    await failureOf(read(content, {}, 1, saved)),
    'in row 6001, "1.250" in the column b can be read two ways',
  );
  assert.is((await read(content, { decimal: "," }, 1, saved)).text, '{"a":"y","b":1250}\n');
});

test.run();
