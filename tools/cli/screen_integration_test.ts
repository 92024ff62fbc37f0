// A tool at a real terminal, which util-linux's `script` provides, and at a pipe.
// Untimed: it may run beside another.
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $, quote } from "zx";
import { ended } from "../../testing/checks.ts";
import { ROOT, scratch } from "../../testing/project.ts";

const BENCH = `node ${quote(join(ROOT, "bin/weir.js"))} bench --builtin 'Row.*copy|WithObservabilityAndTrace' -p rows=1000 -f 1 -wi 0 -i 1 -r 50ms`;
const BOLD = "\u001b[1m";

function run(variables, ...command) {
  const env = { PATH: process.env.PATH, SHELL: "/bin/bash", TERM: "xterm", ...variables };
  return $({ cwd: scratch(), env, nothrow: true, quiet: true })`${command}`;
}

function widestIn(output) {
  const summary = stripVTControlCharacters(output).split("Benchmark results")[1];
  return Math.max(...summary.split(/\r?\n/).map(({ length }) => length));
}

test("a terminal gets its own width, colour and a bar, and NO_COLOR takes the colour away", async () => {
  const atTerminal = (variables) => run(variables, "script", "-qec", `stty cols 72; ${BENCH}`, "/dev/null");
  const coloured = await atTerminal({});
  ended(coloured, 0, `${BOLD}Benchmark results`, /░ about \d+ s left/);
  assert.ok(widestIn(coloured.stdout) <= 72);
  assert.not.match((await atTerminal({ NO_COLOR: "1" })).stdout, BOLD);
});

test("a pipe gets 100 columns of plain text", async () => {
  const piped = await run({}, "bash", "-c", BENCH);
  ended(piped, 0);
  assert.not.match(piped.stdall, "\u001b");
  assert.ok(widestIn(piped.stdout) > 72 && widestIn(piped.stdout) <= 100);
});

test.run();
