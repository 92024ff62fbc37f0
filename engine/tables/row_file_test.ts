import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { readRows } from "./row_file.ts";

async function rowsOf(content, name = "f.csv", options = {}) {
  const rows = [];
  for await (const batch of readRows(join(scratch({ [name]: content }), name), options)) rows.push(...batch);
  return rows;
}
const ROWS = [
  { id: "007", price: 1.5, paid: true },
  { id: "008", price: null, paid: false },
];

test("a table is the same however it was saved", async () => {
  const forms = [
    ["id,price,paid\n007,1.5,true\n008,,false\n"],
    ["\uFEFFOrders;;\r\n\r\nid;price;paid\r\n007;1,5;TRUE\r\n;;\r\n008;;FALSE"],
    [gzipSync("id\tprice\tpaid\n007\t1.5\ttrue\n008\tN/A\tfalse\n"), "f.tsv.gz"],
    [`${ROWS.map((row) => JSON.stringify(row)).join("\n\n")}`, "f.ndjson"],
  ];
  for (const [content, name] of forms) assert.equal(await rowsOf(content, name), ROWS);
});

test("rows keep their order across batches", async () => {
  const numbers = Array.from({ length: 6000 }, (_, at) => at);
  assert.equal(
    (await rowsOf(`n,m\n${numbers.join(",0\n")},0`)).map(({ n }) => n),
    numbers,
  );
});

test("a damaged file is refused with the place and the cause", async () => {
  const cases = [
    [`a,b\n${"1,2\n".repeat(20)}1,2,3\n`, "f.csv", "row 21 has 3 cells"],
    ['a,b\n1,"2\n', "f.csv", "quote"],
    ['{"a":1}\n[1]\n', "f.ndjson", "line 2"],
    ["a,b\n1,2\n", "f.csv.gz", "not gzip"],
    [Buffer.from("a,b\n1,2", "utf16le"), "f.csv", "UTF-8"],
  ];
  for (const [content, name, cause] of cases) assert.match(await refusalOf(() => rowsOf(content, name)), cause);
});

test.run();
