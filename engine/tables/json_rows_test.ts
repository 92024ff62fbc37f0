import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { jsonBatcher, jsonOf, objectOf } from "./json_rows.ts";

test("an integer keeps its digits wherever it stands, and nothing else changes", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", ":", ",", "e", "1790000000000000001") });
  const decimal = fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((value) => value + 0);
  const kept = fc.property(fc.bigInt(-(2n ** 64n), 2n ** 64n), text, decimal, (id, note, value) => {
    const line = `{"note":${JSON.stringify(note)},"value":${value},"id": ${id},"more":[{"id":${id}},1e21]}`;
    const expected = String(Number(id)) === String(id) ? Number(id) : String(id);
    const row = objectOf(line, "f", 1);
    assert.equal([row.note, row.value, row.id, row.more], [note, value || 0, expected, [{ id: expected }, 1e21]]);
  });
  fc.assert(kept, { seed: 1, numRuns: 500 });
});

test("a long integer is sent on as a number, and its twin in quotes as text", () => {
  const fields = '"id":1790000000000000001,"id_str":"1790000000000000001"';
  const row = { ...objectOf(`{${fields}}\r`, "f", 1), weir_id: 4, weir_due_us: 9 };
  assert.is(objectOf('{"id":1790000000000000001.0}', "f", 1).id, row.id);
  assert.is(jsonOf(row), `{${fields},"weir_id":4,"weir_due_us":9}`);
});

test("a batch gives each row's own JSON, whatever the rows hold", () => {
  const value = fc.oneof(fc.integer(), fc.constantFrom("},{", "}", [{}, {}], { a: {} }, undefined), fc.jsonValue());
  const row = fc.oneof(
    { weight: 20, arbitrary: fc.dictionary(fc.constantFrom("a", "b", "},{"), value, { maxKeys: 2 }) },
    fc.constantFrom(objectOf('{"id":1790000000000000001}', "f", 1), { toJSON: () => 1 }),
  );
  const same = fc.property(fc.array(fc.array(row, { maxLength: 4 }), { maxLength: 3 }), (batches) => {
    assert.equal(
      batches.map(jsonBatcher()),
      batches.map((rows) => rows.map(jsonOf)),
    );
  });
  fc.assert(same, { seed: 1, numRuns: 1000 });
});

test.run();
