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

test("a row of data is never taken for a header, nor dropped as part of one", async () => {
  const { rows } = await readingOf("name,age,height,weight\nEli,unsure,later,ask\nBo,30,180,80\nCy,41,170,70\n");
  assert.equal(
    rows.map(({ name }) => name),
    ["Eli", "Bo", "Cy"],
  );
  assert.equal(await rowsOf("colours\nteal;grey\npink;teal\n"), [{ colours: "teal;grey" }, { colours: "pink;teal" }]);
  assert.equal(await rowsOf("Staff\nname;city\nBo;Oslo\n"), [{ name: "Bo", city: "Oslo" }]);
  assert.equal(await rowsOf("land,code,2024\nPeru,PE,3.5\n"), [{ land: "Peru", code: "PE", 2024: 3.5 }]);
  const refusals = {
    "Peru,Lima,9\nChad,Sarh,4\n": "holds values, not names",
    "land,city,n\nPeru,Lima,9,1\nChad,Sarh,4,1\nMali,Gao,2,1\n": "row 1 has 4 cells, and the header 3",
    "colours\nteal;grey\npink;lime\n": "may be a title over the header",
  };
  for (const [content, cause] of Object.entries(refusals)) assert.match(await refusalOf(() => rowsOf(content)), cause);
});

test("a row that sums up the others is left out, and one that only says so voids", async () => {
  const amountsOf = async (lines) => {
    const { rows, warnings } = await readingOf(`shop;amount\nA;1,5\nB;2\n${lines}`);
    return [rows.map(({ amount }) => amount), ...warnings.map(({ code, effect }) => effect ?? code)];
  };
  for (const total of ["Total;3,5", "Summe:;3,50", ";3,5"])
    assert.equal(await amountsOf(total), [[1.5, 2], "summing_rows"]);
  assert.equal(await amountsOf("Subtotal;3,5\nC;4\nEast Total;4\nGrand Total;7,5"), [[1.5, 2, 4], "summing_rows"]);
  assert.equal(await amountsOf("Total sales;3,5"), [[1.5, 2], "summing_rows"]);
  assert.is((await rowsOf("id,item,price\n1,Soap,2.5\n2,Comb,3.2\n3,Paste Total,4.9\n4,Oil,1")).length, 4);
  for (const ending of [";6003,5", "Total;6003,5\nExported today;"])
    assert.is((await amountsOf(`${"C;1\n".repeat(6000)}${ending}`))[1], "voids");
  assert.equal(await amountsOf("C;3,5"), [[1.5, 2, 3.5]]);
  assert.equal(await amountsOf("Total;9\nC;4"), [[1.5, 2, 9, 4]]);
  assert.equal(await amountsOf("Total;9"), [[1.5, 2, 9], "voids"]);
});

test("in a TSV a stray quote is text, and a spreadsheet's quoted cell is still one cell", async () => {
  const notes = ['"open', '"so" called', 'a 5" nail', 'shut"', "plain"];
  for (const padding of [0, 6000]) {
    for (const lineOf of [(note) => `${note}\t1`, (note) => `1\t${note}`]) {
      const lines = [...Array(padding).fill("plain"), ...notes, '"two\nlines"', '"a\tb"', '"say ""hi"""', '"last'];
      const rows = await rowsOf([lineOf("note").replace("1", "n"), ...lines.map(lineOf)].join("\n"), "f.tsv");
      assert.equal(
        rows.slice(padding).map(({ note }) => note),
        [...notes, "two\nlines", "a\tb", 'say "hi"', '"last'],
      );
    }
  }
});

test("a quote that is not closed is reported where it opens, also where a later one would close it", async () => {
  for (const later of ["", 'y,"Oslo, Norway"\n']) {
    const content = `a,b\n${"x,1\n".repeat(7000)}x,"2\n${"x,3\n".repeat(90_000)}${later}`;
    assert.match(await refusalOf(() => rowsOf(content)), "the quote that opens in line 7002 is not closed");
  }
});

test("a guess about numbers holds only while the cells agree with it", async () => {
  const columnOf = async (content, options) => (await rowsOf(content, "f.csv", options)).flatMap(Object.values);
  assert.equal(await columnOf("app_version\n2.9\n2.10\n"), ["2.9", "2.10"]);
  assert.equal(await columnOf("v\n2.9\n2.10\n", { keyNames: ["v"] }), ["2.9", "2.10"]);
  assert.equal(await columnOf("price\n2.9\n2.10\n"), [2.9, 2.1]);
  assert.equal(await columnOf("price\n2.90\n2.15\n", { keyNames: ["price"] }), ["2.90", "2.15"]);
  assert.equal(await columnOf("ms\n1.250\n12.000\n"), [1.25, 12]);
  const late = (header, usual, odd) => `${header}\n${`${usual}\n`.repeat(6000)}${odd}\n${`${usual}\n`.repeat(9)}`;
  const refusals = [
    ["people\n2.300\n640\n", '"2.300" in the column people can be read two ways'],
    [late("a;b", "x;7", "x;4.500"), 'in row 6001, "4.500" in the column b can be read two ways'],
    [late("a,b", "x,7", 'x,"4,500"'), 'in row 6001, "4,500" in the column b can be read two ways'],
    [late("a,version", "x,2.1", "x,2.10"), 'in row 6001, "2.10" in the column version may be a code'],
  ];
  for (const [content, cause] of refusals) assert.match(await refusalOf(() => rowsOf(content)), cause);
  assert.is((await rowsOf(late("a,b", "x,7", "x,4.500")))[6000].b, 4.5);
});

test("a number past the largest keeps its digits", async () => {
  assert.is(
    JSON.stringify(await rowsOf('{"a":-2e999,"b":"1e999,","c":1e300}', "f.ndjson")),
    '[{"a":"-2e999","b":"1e999,","c":1e+300}]',
  );
});

test.run();
