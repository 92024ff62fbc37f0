// The scanners and the reader of records, held to csv-parse, JSON.parse and the readers of cells and times.
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CsvReader } from "../csv_rows.ts";
import { NdjsonReader } from "../json_rows.ts";
import { CSV_OPTIONS } from "../table_layout.ts";
import { Tally } from "../tally.ts";
import { textMs } from "../time_text.ts";
import { isoMs } from "./bytes.ts";
import { CsvRecords } from "./csv_records.ts";
import { cellCode, cellPlaces } from "./line_layout.ts";
import { runsOf } from "./runs.ts";

const RUNS = Number(process.env.RUNS ?? 400);
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 30 });

function outcomeOf(read) {
  try {
    return read();
  } catch ({ message }) {
    return message.split(". Close each quote")[0];
  }
}

test("records are csv-parse's, and so are the errors, unless a stray quote would swallow lines", () => {
  const text = textOf("a", "é", "1", '"', '"', ",", ",", ";", "||", " ", "\t", "\n", "\r\n", "\r", "\u00a0", "\ufeff");
  const same = fc.property(text, fc.constantFrom(",", ";", " ", "||", ", "), (some, delimiter) => {
    const bytes = Buffer.from(`${some}\n`);
    const own = outcomeOf(() => {
      const reader = new CsvRecords(delimiter);
      const records = [];
      for (let at = 0; at < bytes.length; records.push(reader.cells)) at = reader.read(bytes, at, true);
      return records.filter((cells) => cells.some((cell) => cell.trim() !== ""));
    });
    const theirs = outcomeOf(() => parse(bytes, { ...CSV_OPTIONS, delimiter }));
    const swallows = typeof theirs === "string" || theirs.flat().some((cell) => /[\r\n]/.test(cell));
    if (String(own).startsWith("the quote that opens")) assert.ok(swallows);
    else assert.equal(own, theirs);
  });
  fc.assert(same, { seed: 1, numRuns: 10 * RUNS });
});

/** All that a reading gives. Each text of `pieces` ends with a line. It counts the rows that were scanned. */
async function readingOf(pieces, readerOf, scans, counts = { scanned: 0 }) {
  const tally = new Tally();
  const reader = readerOf(tally);
  // The first batch ends early here, so that a short text gets to be scanned.
  let records = 0;
  const { read } = reader;
  reader.read = (...given) => ++records && read.apply(reader, given);
  Object.defineProperty(reader.batcher, "isFull", { get: () => records >= 3 });
  const rows = [];
  let layout = null;
  async function* bytes() {
    for (const text of pieces) yield { bytes: Buffer.from(text) };
  }
  const choose = (first) => {
    layout = scans ? reader.layoutOf(first) : undefined;
    return layout;
  };
  try {
    for await (const run of runsOf(bytes(), reader, choose)) {
      if (Array.isArray(run)) rows.push(...run.map((row) => Object.entries(row)));
      if (Array.isArray(run)) continue;
      const named = layout.columns.filter(({ name }) => name !== "");
      const entries = named.map(({ name }) => `[${JSON.stringify(name)}, ${cellCode(layout)(name)}]`);
      const entriesAt = new Function("lines", "numbers", "at", `return [${entries}]`);
      for (let line = run.first; line < run.first + run.length; line++)
        rows.push(entriesAt(run.lines, run.lines.numbers, line * cellPlaces(layout).width));
      counts.scanned += run.length;
    }
    return { rows, warnings: tally.warnings() };
  } catch ({ message }) {
    return message;
  }
}

/** The reading in pieces with a scanner equals the reading in one piece with none. */
async function scanningChangesNothing(opening, line, readerOf) {
  const counts = { scanned: 0 };
  const lines = fc.array(fc.tuple(line, fc.constantFrom("\n", "\n", "\n", "\r\n")), { minLength: 10, maxLength: 40 });
  const same = fc.asyncProperty(lines, fc.integer({ min: 5, max: 40 }), async (given, linesInPiece) => {
    const text = opening + given.flat().join("");
    const pieces = text.match(new RegExp(`([^\\n]*\\n){1,${linesInPiece}}`, "g"));
    const scanned = await readingOf(pieces, readerOf, true, counts);
    // Unlike assert.equal, this tells 0 from -0.
    const spelled = (value) => JSON.stringify(value, (_, one) => (Object.is(one, -0) ? "-0" : one), 1);
    assert.fixture(spelled(scanned), spelled(await readingOf([text], readerOf, false)));
  });
  await fc.assert(same, { seed: 1, numRuns: RUNS });
  assert.ok(counts.scanned > 5 * RUNS, `only ${counts.scanned} lines were scanned`);
}

const mostly = (usual, odd, weight = 30) => fc.oneof({ weight, arbitrary: usual }, odd);
const NUMBERS = ["0", "-0", "-0.0", "12", "0.1", "123456789012345", "0.30000000000000004", "1e3", "9007199254740993"];
const plainNumber = fc.oneof(
  fc.constantFrom(...NUMBERS.slice(0, -2)),
  fc.tuple(fc.integer(), fc.nat(999_999)).map((parts) => parts.join(".")),
);

for (const [delimiter, mark] of [
  [",", "."],
  [";", ","],
  ["\t", "."],
]) {
  test(`a scanned table with ${JSON.stringify(delimiter)} has the rows, warnings and errors of one read in full`, () => {
    const spelled = fc.constantFrom(
      ...NUMBERS,
      "",
      "N/A",
      " 7 ",
      '"8"',
      "007",
      "1.",
      ".5",
      "-",
      "1 234",
      "−3",
      "x",
      "1.2.3",
    );
    const number = mostly(plainNumber, spelled, 3).map((cell) => cell.replace(".", mark));
    const odd = fc.oneof(
      textOf("a", '"', " ", "\n", "\t", "\u00a0", delimiter),
      fc.constantFrom("name", "Total", '"a\nb"'),
    );
    const usual = fc.constantFrom(
      "Oslo",
      " a b ",
      "Zürich\u00a0",
      `"a${delimiter} ""b"" "`,
      '"é"',
      "some longer text here",
    );
    const text = mostly(usual, odd, 60);
    const truth = mostly(fc.constantFrom("true", "FALSE", "", "n/a", '"true"'), fc.constant("maybe"));
    const header = ["name", "n", "ok", "note", ""].join(delimiter);
    const row = fc.tuple(text, number, truth, mostly(text, fc.constant("")), mostly(fc.constant(""), fc.constant("x")));
    const others = fc.constantFrom(
      header,
      `\ufeff${header}`,
      "",
      delimiter.repeat(4),
      '" "',
      "a",
      ["Total", 1, "", "", ""].join(delimiter),
    );
    const line = mostly(
      row.map((cells) => cells.join(delimiter)),
      others,
    );
    const opening = `${header}\n${`${["a", `1${mark}5`, "true", "b", ""].join(delimiter)}\n`.repeat(2)}`;
    return scanningChangesNothing(opening, line, (tally) => new CsvReader("f", tally, { delimiter }));
  });
}

test("a table of text alone still has its repeated and reordered headers found", () => {
  const line = mostly(
    fc.constantFrom("x,y", "a,x", "é,b"),
    fc.constantFrom("a,b", '"a",b', "\ufeffa,b", " , ", "b,a"),
    30,
  );
  return scanningChangesNothing("a,b\nx,y\nx,y\n", line, (tally) => new CsvReader("f", tally, { delimiter: "," }));
});

test("scanned NDJSON has the rows, warnings and errors of JSON.parse", () => {
  const broken = fc.constantFrom("01", "1.", "-", "+1", "nul", "truex", '"\\x"', '"\\u12"', '"\t"', '"a', "1,", "");
  const other = mostly(fc.constantFrom("null", "[1]", '"1"', "2", "true", ...NUMBERS), broken, 8);
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.string()).map((value) => JSON.stringify(value));
  const values = fc.tuple(
    mostly(plainNumber, other),
    mostly(text, other),
    mostly(fc.constantFrom("true", "false", "null"), other),
  );
  const row = fc
    .tuple(values, fc.constantFrom("", " "))
    .map(([[n, s, ok], gap]) => `{"n":${gap}${n},${gap}"é\\"":${gap}${s},${gap}"ok":${gap}${ok}}`);
  const line = mostly(
    row,
    fc.constantFrom("", '{"n":1}', '{"ok":true,"n":1,"é\\"":"a"}', '{"n":1,"é\\"":"a","ok":true,"x":1}'),
  );
  return scanningChangesNothing(
    '{"n":1,"é\\"":"a","ok":true}\n'.repeat(3),
    line,
    (tally) => new NdjsonReader("f", tally),
  );
});

test("a time that is read from bytes is the one that its text gives", () => {
  const two = (most) => fc.nat(most).map((value) => String(value).padStart(2, "0"));
  const fraction = fc.oneof(fc.constant(""), fc.stringMatching(/^\.\d{0,10}$/));
  const zone = fc.constantFrom("", "Z", "Z", "+02:00", "-09:30", "+0200", "+0x:00", " UTC");
  const parts = fc.tuple(
    two(99),
    two(99),
    two(13),
    two(32),
    fc.constantFrom("T", " "),
    two(24),
    two(60),
    two(61),
    fraction,
    zone,
  );
  let read = 0;
  const same = fc.property(
    parts,
    fc.nat(9),
    ([century, year, month, day, gap, hours, minutes, seconds, ...rest], cut) => {
      const text = `${century}${year}-${month}-${day}${gap}${hours}:${minutes}:${seconds}${rest.join("")}`.slice(
        0,
        cut ? 99 : 10,
      );
      const timeMs = isoMs(text);
      if (Number.isNaN(timeMs)) return;
      read++;
      assert.is(timeMs, textMs(text, "dmy"), text);
    },
  );
  fc.assert(same, { seed: 1, numRuns: 10 * RUNS });
  assert.ok(read > 2 * RUNS);
});

test.run();
