import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { evaluator } from "../stream/compile/row.ts";
import { parseExpression } from "./expression.ts";
import { rowFilter } from "./row_filter.ts";

const SCHEMA = {
  timed: false,
  fields: [
    { name: "price", type: "number" },
    { name: "city", type: "string" },
    { name: "a name", type: "any" },
  ],
};

test("an expression means what it means in JavaScript", () => {
  const { text } = fc.letrec((tie) => ({
    text: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom("a", "b", "2", "0.5"),
      fc
        .tuple(tie("text"), fc.constantFrom("+", "-", "*", "%", "<", "==", "&&", "||"), tie("text"))
        .map((parts) => parts.join(" ")),
      tie("text").map((inner) => `(${inner})`),
      fc.tuple(tie("text"), tie("text")).map(([x, y]) => `Math.max(${x}, !a ? ${y} : b)`),
    ),
  }));
  fc.assert(
    fc.property(text, fc.integer(), fc.integer(), (source, a, b) =>
      Object.is(evaluator(parseExpression(source), {})({ a, b }), new Function("a", "b", `return ${source}`)(a, b)),
    ),
    { seed: 1 },
  );
});

test("an expression knows its type, the fields that it reads and the functions that it calls", () => {
  const facts = (text) => {
    const { type, reads, calls } = parseExpression(text, SCHEMA);
    return [type, ...reads, ...calls];
  };
  assert.equal(facts("price * 2"), ["number", "price"]);
  assert.equal(facts("city + price"), ["string", "city", "price"]);
  assert.equal(facts('row["a name"]?.x == Math.abs(row.price)'), ["boolean", "a name", "price"]);
  assert.equal(facts("price > 1 ? tax(price) : Number(city)"), ["any", "price", "city", "tax"]);
});

test("an expression that assigns, declares, or uses text as a number is refused", async () => {
  const causes = {
    "price = 1": "==",
    "() => 1": "function of your own",
    "city * 2": "text as a number",
    "price and 1": "&&",
    City: 'mean "city"',
    [`${"(".repeat(300)}1${")".repeat(300)}`]: "nested",
  };
  for (const [text, cause] of Object.entries(causes))
    assert.match(await refusalOf(() => parseExpression(text, SCHEMA)), cause);
});

test("a subscriber's filter compares fields with values, and is never code", async () => {
  const rows = [
    { price: 5, city: "Oslo" },
    { price: 10, city: "Oslo" },
    { price: null, city: "Lima" },
  ];
  const kept = (text) => rows.flatMap((row, at) => (rowFilter(text, SCHEMA)(row) ? [at] : []));
  assert.equal(["price < 10", "price >= 10 && city == Oslo", "price == null", "city != 'Oslo'", ""].map(kept), [
    [0],
    [1],
    [2],
    [2],
    [0, 1, 2],
  ]);
  assert.match(await refusalOf(() => kept("process.exit(1)")), "comparisons");
  assert.match(await refusalOf(() => kept("price == Oslo")), "is a number");
});

test.run();
