import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { faultOf } from "./declaration.ts";
import { pick, sidesOf, thresholdFor } from "./select.ts";

const declared = (name, options = {}) => ({ folder: "/", file: "/a_bench.ts", line: 1, name, options });

test("parameters multiply, and a typed value takes the type of the declared ones", async () => {
  const one = declared("A", {
    params: { size: [1, 2], fast: [true, false] },
    limits: { size: { min: 1, whole: true } },
  });
  assert.is(sidesOf([one]).length, 4);
  assert.equal(
    sidesOf([one], { params: { size: ["8"], fast: ["FALSE"] } }).map(({ params }) => params),
    [{ size: 8, fast: false }],
  );
  assert.match(await refusalOf(() => sidesOf([one], { params: { size: ["0.5"] } })), "a whole number of 1 or more");
  assert.match(await refusalOf(() => sidesOf([one], { params: { depth: ["1"] } })), "They have: size, fast");
});

test("a unit gives the mode, and a flag's mode turns the unit round", () => {
  const scoring = (options, selection) =>
    sidesOf([declared("A", options)], selection).map(({ mode, unit }) => `${mode} ${unit}`);
  assert.equal(scoring({}), ["thrpt ops/s"]);
  assert.equal(scoring({ unit: "us/row" }), ["avgt us/row"]);
  assert.equal(scoring({ unit: "rows/s" }, { modes: ["thrpt", "avgt"], timeUnit: "ms" }), [
    "thrpt rows/ms",
    "avgt ms/row",
  ]);
});

test("a selection that matches nothing lists what exists, and the longest key gives a threshold", async () => {
  const catalogue = { declared: [declared("Json.decode"), declared("Json.encode", { short: false })], broken: [] };
  assert.equal(
    pick(catalogue, { short: true }).map(({ name }) => name),
    ["Json.decode"],
  );
  assert.match(await refusalOf(() => pick(catalogue, { include: [/Yaml/] })), /"Yaml".*\n {2}Json.decode/);
  assert.equal(
    ["Json.decode", "Json.encode", "JsonX"].map((name) => thresholdFor(name, { "Json.*": 5, "Json.decode": 9 })),
    [9, 5, null],
  );
});

test("a misspelt option is refused, and not ignored", () => {
  assert.is(faultOf("A", { run: "function", forks: 2 }), undefined);
  assert.match(faultOf("A", { run: "function", fork: 2 }), "fork: there is no such option");
  assert.match(faultOf("A", { run: "function", unit: "rows" }), "unit: it must be");
});

test.run();
