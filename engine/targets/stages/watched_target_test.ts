// Which stages a module is seen to have, and their rows. The integration tests check their times.
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { Transform, Writable } from "node:stream";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { watchedTarget } from "./watched_target.ts";

const ROWS = 100;

/** Resolves to the stages of the first snapshot after the rows were sent. */
async function stagesOf(load) {
  const events = new EventEmitter();
  const onSnapshot = (snapshot) => events.emit("snapshot", snapshot);
  const watching = { name: "module.ts", params: {}, rate: 1000, intervalMs: 1000, onSnapshot };
  const listener = { receive() {}, reject() {}, closed() {}, fail: assert.unreachable };
  const target = await watchedTarget(async () => load(), watching)(listener);
  const rows = Array.from({ length: ROWS }, (_, id) => ({ id }));
  await target.send(rows, { firstId: 0, duesUs: rows.map(() => 0) });
  const [{ operators }] = await once(events, "snapshot");
  await target.stop();
  return operators.slice(1).map(({ name, subtasks: [{ rows_in, rows_out }] }) => [name, rows_in, rows_out]);
}

async function* half(rows) {
  for await (const row of rows) if (row.id % 2 === 0) yield row;
}
class Twice extends Transform {
  constructor() {
    super({ objectMode: true });
  }
  _transform(row, _, done) {
    this.push(row);
    done(null, row);
  }
}

test("an array's stages are named by their functions, in every form", async () => {
  const twice = () => new Twice();
  const web = () => new TransformStream();
  assert.equal(await stagesOf(() => [half, twice, web, new Twice(), half]), [
    ["half", 100, 50],
    ["twice", 50, 100],
    ["web", 100, 100],
    ["Twice", 100, 200],
    ["half #2", 200, 200],
  ]);
});

test("streams that a module joins are named by their class, or else by the line that made them", async () => {
  const stages = `import { compose, Duplex, PassThrough, pipeline } from "node:stream";
    const first = new PassThrough({ objectMode: true });
    const last = new (class Copy extends PassThrough {})({ objectMode: true });
    const ends = () => Duplex.from({ writable: first, readable: last });`;
  for (const joining of [
    "first.pipe(last) && ends()",
    "pipeline(first, last, () => {}) && ends()",
    "compose(first, last)",
  ]) {
    const folder = scratch({ "joined.mjs": `${stages} export default () => ${joining};` });
    const seen = await stagesOf(async () => (await import(join(folder, "joined.mjs"))).default);
    assert.equal(seen.slice(0, 2), [
      ["joined.mjs:2", 100, 100],
      ["Copy", 100, 100],
    ]);
  }
});

test("a stage that takes bytes is counted in the rows that they hold", async () => {
  const transform = (chunk, _, done) => {
    for (const line of String(chunk).trim().split("\n")) lines.push(line);
    done();
  };
  const lines = new Transform({ readableObjectMode: true, transform });
  assert.equal(await stagesOf(() => [() => lines]), [["Transform", 100, 100]]);
});

test("the last stage may give nothing", async () => {
  const save = () => new Writable({ objectMode: true, write: (_, __, done) => done() });
  assert.equal((await stagesOf(() => [half, save]))[1], ["save", 50, null]);
});

test("what has no stages is refused, with its place", async () => {
  assert.match(await refusalOf(() => stagesOf(() => [half, 7])), "stage 2 of its array");
  assert.match(await refusalOf(() => stagesOf(() => [])), "has no stage");
  assert.match(await refusalOf(() => stagesOf(() => ({ request() {} }))), "weir feed");
});

test.run();
