import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { table } from "./document.ts";
import { toTerminal } from "./terminal.ts";

const shown = (blocks, columns, colour = false) => toTerminal({ title: "T", blocks }, { columns, colour });

test("any table fits the width, and keeps every word of its cells", () => {
  const word = fc.stringMatching(/^[a-z表]{1,9}$/);
  const words = fc.array(word, { minLength: 1, maxLength: 12 }).map((all) => all.join(" "));
  const tables = fc.array(fc.boolean(), { minLength: 1, maxLength: 12 }).chain((numeric) => {
    const row = fc.tuple(...numeric.map((isNumber) => (isNumber ? fc.nat().map(String) : words)));
    const titles = numeric.map((isNumber, at) => `${isNumber ? ">" : ""}Title ${at}`);
    return fc.array(row, { maxLength: 4 }).map((rows) => table(titles, rows));
  });
  fc.assert(
    fc.property(tables, fc.integer({ min: 40, max: 160 }), (one, columns) => {
      const text = shown([one], columns);
      const printed = new Set(text.split(/\s+/));
      assert.ok(text.split("\n").every((line) => stringWidth(line) <= columns));
      assert.ok(one.rows.flat().every((cell) => cell.split(" ").every((part) => printed.has(part))));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("a minor column goes first, and then a long name gets a line of its own", () => {
  const rows = [
    ["short", "1", "ms"],
    ["a.rather.long.name.of.thirty.c", "1,000", "ms"],
  ];
  const one = table(["Name", ">Score", "Unit?"], rows);
  assert.match(shown([one], 43), "thirty.c  1,000  ms\n");
  assert.match(shown([one], 42), "thirty.c  1,000\n");
  assert.match(shown([one], 32), `short${" ".repeat(26)}1\na.rather.long.name.of.thirty.c\n${" ".repeat(27)}1,000\n`);
});

test("prose wraps, and a command or a path is never cut", () => {
  const note = {
    type: "note",
    level: "warning",
    text: "one two three /a/very/long/path/to/a/file",
    command: "weir a b c d e f g h",
  };
  assert.is(
    shown([note], 20),
    "T\n\nWarning: one two\n  three\n  /a/very/long/path/to/a/file\n    weir a b c d e f g h\n",
  );
});

test("colour marks a verdict, and moves nothing", () => {
  // Newer versions of Node leave out the styles when their own output is no terminal.
  process.env.FORCE_COLOR = "1";
  const blocks = [table(["Name", "Verdict"], [["a", "worse"]], [{ verdict: "worse" }])];
  assert.match(shown(blocks, 80, true), "\u001b[31mworse");
  assert.is(stripVTControlCharacters(shown(blocks, 80, true)), shown(blocks, 80));
});

test.run();
