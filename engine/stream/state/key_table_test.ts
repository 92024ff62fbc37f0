import { test } from "uvu";
import * as assert from "uvu/assert";
import { scannedTexts } from "../../../testing/scanned_texts.ts";
import { seededRandom } from "../../stats/random.ts";
import { KeyTable } from "./key_table.ts";

const random = seededRandom(1);
const below = (limit) => Math.floor(random() * limit);
/** Some are alike but for their length or last byte, and some are not simply their bytes. */
const TEXTS = [
  (n) => `${n}`,
  (n) => "a".repeat(n % 300),
  (n) => `a longer key ${n}`,
  (n) => `é${n % 50}`,
  (n) => `"${n % 50}\0`,
  () => null,
];
const OTHERS = [(n) => n - 1000, (n) => n * 2 ** 24, (n) => n / 4, () => -0, () => Number.NaN, (n) => n % 2 === 0];
const oneOf = (makers) => makers[below(makers.length)](below(2000));

test("a key has the number that a Map gives it, whether it comes as a value or as a file's cell", () => {
  const table = new KeyTable(1, []);
  const model = new Map();
  function meet(key, found) {
    assert.is(found, model.get(key) ?? -1, String(key));
    if (found < 0) model.set(key, table.add(key));
  }
  for (let piece = 0; piece < 60; piece++) {
    const texts = Array.from({ length: 500 }, () => oneOf(TEXTS));
    const { lines, cells } = scannedTexts(texts);
    // As after a filter that keeps all, half or few.
    const kept = [1, 0.5, 0.02][piece % 3];
    for (const [at, text] of texts.entries()) if (random() < kept) meet(text, table.findAt(lines, cells[at]));
    for (const key of texts.map(() => oneOf([...TEXTS, ...OTHERS]))) meet(key, table.find(key));
  }
  assert.equal(table.keys.map(String), [...model.keys()].map(String));
  assert.ok(model.size > 5000);
});

test.run();
