import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scannedTexts } from "../../../testing/scanned_texts.ts";
import { LineWriter } from "./line_writer.ts";

const RUNS = { seed: 1, numRuns: 3000 };
const writer = new LineWriter(false);

function written(method, ...given) {
  writer[method](...given);
  return writer.take().toString();
}

const csvOf = (value) => stringify([[value]], { cast: { boolean: String } }).slice(0, -1);
const decimals = fc
  .tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(9))
  .map(([n, cut, places]) => Math.trunc(n / 10 ** cut) / 10 ** places);
const texts = fc.string({ unit: fc.constantFrom(...'ab ,"\\\n\r=-é😀'), maxLength: 14 });

test("any value is spelled as csv-stringify and JSON.stringify spell it", () => {
  const values = fc.oneof(decimals, decimals, fc.double(), texts, fc.jsonValue(), fc.date({ noInvalidDate: true }));
  const same = fc.property(values, (value) => {
    assert.is(written("csv", value), csvOf(value));
    assert.is(written("json", value), JSON.stringify(value));
  });
  fc.assert(same, RUNS);
  assert.equal([written("csv", undefined), written("json", undefined), written("csv", 5n)], ["", "null", "5"]);
});

test("a file's cell is written as its text is", () => {
  const same = fc.property(fc.array(texts, { maxLength: 5 }), (all) => {
    const { lines, cells } = scannedTexts(all);
    assert.equal(
      cells.map((cell) => written("csvCell", lines, cell)),
      all.map(csvOf),
    );
    assert.equal(
      cells.map((cell) => JSON.parse(written("jsonCell", lines, cell))),
      all,
    );
  });
  fc.assert(same, { ...RUNS, numRuns: 500 });
});

test("a formula stays text, from a value and from a cell, and a long line finds room", () => {
  const escaping = new LineWriter(true);
  const all = ["=1+1", "-5", "@a,b", "x".repeat(200_000)];
  const { lines, cells } = scannedTexts(all);
  for (const text of all) escaping.csv(text);
  for (const cell of cells) escaping.csvCell(lines, cell);
  assert.equal([escaping.take().toString(), escaping.escaped], [`'=1+1-5"'@a,b"${all[3]}`.repeat(2), 4]);
});

test.run();
