import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { jobFrom } from "../client/load_job.ts";
import { rowsMaker } from "../compile/span_rows.ts";
import { openSource } from "../kinds.ts";

/** The rows with the ids `first`, `first + step` and so on, below `end`, asked for in batches. */
async function read(settings, { first = 0, step = 1, end, batchRows = 256, files = {} }) {
  const [node] = (await jobFrom({ source: settings, sink: { type: "measure" } }, scratch(files))).nodes;
  const source = await openSource({ node, subtask: 0 });
  const rowsOf = rowsMaker(node);
  const rows = [];
  try {
    for (let id = first; id < end; id = first + rows.length * step) {
      const batch = await source.read(id, step, Math.min(batchRows, Math.ceil((end - id) / step)));
      if (batch === null) break;
      rows.push(...rowsOf(batch));
    }
  } finally {
    await source.close?.();
  }
  return rows;
}

for (const type of ["generated", "nexmark"]) {
  test(`a ${type} source gives the same rows to any subtask, from any place, and others for another seed`, async () => {
    const all = await read({ type }, { end: 300 });
    const share = await read({ type }, { first: 101, step: 3, end: 300, batchRows: 7 });
    assert.equal(
      share,
      all.filter((_, id) => id >= 101 && id % 3 === 2),
    );
    assert.is(share.length, 67);
    assert.not.equal(await read({ type, seed: 9 }, { end: 300 }), all);
  });
}

test("generated rows have the keys and the payload that the job asks for", async () => {
  const rows = await read({ type: "generated", keys: 4, payload_size: 9 }, { end: 200 });
  assert.equal([...new Set(rows.map(({ key }) => key))].sort(), [0, 1, 2, 3]);
  assert.ok(rows.every(({ id, payload }, at) => id === at && payload.length === 9));
});

test("Nexmark has persons, auctions and bids at 1:3:46, and nobody bids on an auction before it opens", async () => {
  const rows = await read({ type: "nexmark", events_per_second: 500 }, { end: 1000 });
  const counts = ["person", "auction", "bid"].map((kind) => rows.filter((row) => row.kind === kind).length);
  assert.equal([counts, rows[999].time], [[20, 60, 920], 1998]);
  const opened = new Set();
  for (const { kind, auction } of rows) {
    if (kind === "auction") opened.add(auction);
    if (kind === "bid") assert.ok(opened.has(auction));
  }
});

/** More than the first rows, which are read in full. Every 500th has quotes and a line break, which no scanner takes. */
const RECORDS = Array.from({ length: 7000 }, (_, id) => ({
  id,
  note: id % 500 ? `n${id}` : 'a "b"\nc',
  price: id / 4,
}));
const csvCell = (cell) => (/["\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
const TEXTS = {
  csv: ["id,note,price", ...RECORDS.map((record) => Object.values(record).map(csvCell).join(","))].join("\n"),
  ndjson: RECORDS.map((record) => JSON.stringify(record)).join("\n"),
};

for (const [type, text] of Object.entries(TEXTS)) {
  test(`a ${type} source gives the records that were written, from any row on`, async () => {
    for (const first of [0, 4999, 6500, 7000]) {
      const rows = await read({ type, path: "in" }, { first, end: 8000, batchRows: 97, files: { in: text } });
      assert.equal(
        rows.map(({ weir_id, id, note, price }) => [weir_id, { id, note, price }]),
        [...RECORDS.entries()].slice(first),
      );
    }
  });
}

test("a late value of another type is an error that names its row, unless the field is listed as any", async () => {
  const options = { first: 7000, end: 7001, files: { in: `${TEXTS.ndjson}\n{"id":"x"}` } };
  const source = { type: "ndjson", path: "in" };
  assert.match(await read(source, options).catch(({ message }) => message), /row 7001.*id should be a number/);
  assert.is((await read({ ...source, fields: { id: "any" } }, options))[0].id, "x");
});

test.run();
