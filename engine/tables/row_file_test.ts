import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { readRows } from "./row_file.ts";
import { Tally } from "./tally.ts";

async function rowsOf(content, name = "f.csv", options = {}) {
  const rows = [];
  for await (const batch of readRows(join(scratch({ [name]: content }), name), options)) rows.push(...batch);
  return rows;
}
async function readingOf(content) {
  const tally = new Tally();
  const rows = await rowsOf(content, "f.csv", { tally });
  return { rows, warnings: tally.warnings(), counts: tally.warnings().map(({ code, count }) => `${code} ${count}`) };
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
    ["a,b\n1,2\n3,4\nb,a\n5,6\n", "f.csv", "row 3 is a header with the columns in another order"],
    [`a,b\n1${",".repeat(20_000)}\n`, "f.csv", "more than 10000 columns"],
    ['a,b\n1,"2\n', "f.csv", "quote"],
    ['{"a":1}\n[1]\n', "f.ndjson", "line 2"],
    ["a,b\n1,2\n", "f.csv.gz", "not gzip"],
    [Buffer.from("a,b\n1,2", "utf16le"), "f.csv", "UTF-8"],
  ];
  for (const [content, name, cause] of cases) assert.match(await refusalOf(() => rowsOf(content, name)), cause);
});

test("a first row with words among numbers is data, and one of units or labels is left out and told", async () => {
  const body = "Bo,12,1\nCy,7,2\n";
  for (const first of ["Ada,pending,3", "Ada,pending,pending", "Ada,open,unknown", "A,,late"]) {
    const { rows, counts } = await readingOf(`name,amount,days\n${first}\n${body}`);
    assert.equal([rows.length, new Set(counts)], [3, new Set(["text_column 1"])], first);
  }
  for (const units of [",EUR,h", "text,[kg],km/h", ",%,", ",Euro,Tage", ",$,-"]) {
    const { rows, counts } = await readingOf(`name,amount,days\n${units}\n${body}`);
    assert.equal([rows.map(({ amount }) => amount), counts], [[12, 7], ["heading_rows 1"]], units);
  }
  const { warnings } = await readingOf("Sales,\nday,sold\nTag,Absatz\n2024-01-01,1\n2024-01-02,2\n");
  assert.match(warnings[0].message, /2 rows above the data.*"Sales"; "Tag, Absatz"/);
});

test("files that were joined give the rows of both, in their types", async () => {
  const part = "\uFEFFOrders\nid,price,paid\n007,1.5,true\n008,,false\n";
  const { rows, counts } = await readingOf(part + part);
  assert.equal(rows, [...ROWS, ...ROWS]);
  assert.equal(counts, ["heading_rows 1", "repeated_header 2"]);
  assert.equal(await rowsOf('\uFEFF{"a":1}\n\uFEFF{"a":2}\n', "f.ndjson"), [{ a: 1 }, { a: 2 }]);
});

test("stray cells, short rows, cells without a name and a total are each counted", async () => {
  const { warnings, counts } = await readingOf(`k,n,\n${"a,1,\n".repeat(5000)}a,#DIV/0!\na,?\na\na,1,x\nTotal,5001\n`);
  assert.equal(counts, ["stray_cells 2", "short_rows 1", "unnamed_cells 1", "total_row 1"]);
  assert.match(warnings[0].message, /"n" has 2 cells of text.*"#DIV\/0!" in row 5001/);
  assert.equal((await readingOf("k,n,note\n1,1,\n2,2,\nA3,N/A,\n")).counts, []);
});

test("a column may have the name of any property of an object", async () => {
  const [row] = await rowsOf("__proto__,constructor\nx,1\n");
  assert.is(JSON.stringify({ ...row }), '{"__proto__":"x","constructor":1}');
});

test.run();
