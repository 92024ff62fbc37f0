import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { Engine } from "../client/engine.ts";
import { jobFrom } from "../client/load_job.ts";

const engine = new Engine();
test.after(() => engine.close());

const ORDERS = "id,customer,name\n1,7,pen\n2,9,ink\n3,,cap\n";
const PEOPLE = "customer,name,city\n7,Ada,Oslo\n8,Bo,Rome\n";

async function lookedUp(options, files = {}, settings = {}) {
  const folder = scratch({ "orders.csv": ORDERS, people: PEOPLE, ...files });
  const operators = [{ name: "who", type: "lookup", path: "people", key: "customer", ...options }];
  const content = { source: { type: "csv", path: "orders.csv" }, operators, sink: { type: "ndjson", path: "out" } };
  const { sample } = await (await engine.submit(await jobFrom({ ...settings, ...content }, folder))).done;
  const lines = readFileSync(join(folder, "out"), "utf8").split("\n").filter(Boolean);
  return { rows: lines.map((line) => JSON.parse(line)), sample };
}
const failureOf = (...given) =>
  lookedUp(...given).then(
    () => "it did not fail",
    ({ message }) => message,
  );

test("a row gets the fields of its match, or nulls and a warning", async () => {
  const { rows, sample } = await lookedUp({});
  assert.equal(rows, [
    { id: 1, customer: 7, name: "pen", who_name: "Ada", city: "Oslo" },
    { id: 2, customer: 9, name: "ink", who_name: null, city: null },
    { id: 3, customer: null, name: "cap", who_name: null, city: null },
  ]);
  assert.is(sample.complete, true);
  assert.match(sample.warnings[0].message, /"who" found no match .* for 2 rows, first "9" in row 2/);
});

test("the file may be NDJSON, name its key otherwise and spell it as text", async () => {
  const people = '{"no":"7","city":"Oslo","age":3}\n{"no":null,"city":"Nowhere","age":4}\n';
  const { rows } = await lookedUp({ match: "no", fields: ["city"], unmatched: "drop" }, { people });
  assert.equal(rows, [{ id: 1, customer: 7, name: "pen", city: "Oslo" }]);
});

test("the case of the key's name in the file does not matter", async () => {
  assert.is((await lookedUp({}, { people: "CUSTOMER,city\n7,Oslo\n" })).rows[0].city, "Oslo");
});

test("it answers as a Map does, at any parallelism", () => {
  const keys = fc.array(fc.nat(20), { minLength: 1, maxLength: 30 });
  const same = fc.asyncProperty(keys, keys, fc.constantFrom(1, 3), async (asked, known, parallelism) => {
    const files = {
      "orders.csv": `customer\n${asked.join("\n")}`,
      people: `customer,twice\n${[...new Set(known)].map((key) => `${key},${2 * key}`).join("\n")}`,
    };
    const expected = asked.map((customer) => ({ customer, twice: known.includes(customer) ? 2 * customer : null }));
    assert.equal((await lookedUp({ parallelism }, files, { batch_rows: 4 })).rows, expected);
  });
  return fc.assert(same, { seed: 1, numRuns: 8 });
});

test("a file that cannot answer is refused with the cause", async () => {
  assert.match(await failureOf({}, { people: `${PEOPLE}7,Cy,Bern\n` }), /row 3 of .* repeats the customer "7"/);
  assert.match(await failureOf({}, { people: "customers,city\n7,Oslo\n" }), 'Did you mean "customers"?');
  assert.match(await failureOf({ key: "id + customer" }), '"match" is missing');
  assert.match(await failureOf({ key: undefined }), '"key" is missing');
  assert.match(await failureOf({ path: "absent.csv" }), "there is no such file");
});

test.run();
