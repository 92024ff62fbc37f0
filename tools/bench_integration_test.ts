// Untimed: it may run beside another.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { byName, project, QUICK } from "../testing/benching.ts";
import { ended, saying } from "../testing/checks.ts";
import { weir } from "../testing/project.ts";

test("a wrong call is refused before anything runs", async () => {
  const folder = project(`benchmark("A.one", { params: { size: [1] }, run() {} });`);
  const calls = [
    [["-p", "sise=2"], "sise"],
    [["-p", "size=big"], "a number"],
    [["Nothing"], "A.one"],
    [["--frobnicate"], "Unknown flag"],
    [["-r", "soon"], "duration"],
  ];
  for (const [args, words] of calls) ended(await weir(folder, "bench", ...args), 2, words);
  assert.not(existsSync(join(folder, "results")));
});

test("an interrupt keeps what was finished and leaves no fork", async () => {
  const folder = project(`import { writeFileSync } from "node:fs";
benchmark("first", { run: () => 1 });
benchmark("second", { setup: () => writeFileSync("pid", String(process.pid)), run() { for (;;); } });`);
  const running = weir(folder, "bench", ...QUICK, "--output", "run");
  await saying(running, /\[2\/2\]/);
  while (!existsSync(join(folder, "pid"))) await $`sleep 0.05`;
  process.kill(running.pid, "SIGINT");
  ended(await running, 130, "It was interrupted");
  assert.equal(Object.keys(byName(folder)), ["first"]);
  assert.throws(() => process.kill(Number(readFileSync(join(folder, "pid"), "utf8")), 0));
});

test("hooks run as often as promised, in CommonJS with data beside it, and with no loader's wrappers", async () => {
  const source = `const { benchmark } = require("weir-bench"); const fs = require("node:fs");
    const log = (word) => fs.appendFileSync(__dirname + "/log", word);
    benchmark("A", { mode: "ss", setup: () => log("S"), beforeEach: () => log("b"), run: () => log("r"), check: () => log("c"), teardown: () => log("T") });`;
  const folder = project(
    `benchmark("B", { run() { const named = (): number => 1; return [named()]; }, check: ([one]) => one === 1 && !/__name/.test(String(() => { const inner = () => {}; return inner; })) });`,
    { "bench/c_bench.cjs": source },
  );
  ended(await weir(folder, "bench", ...QUICK, "-f", "2"), 0);
  assert.is(readFileSync(join(folder, "bench/log"), "utf8"), "SbrcbrcbrcT".repeat(2));
});

test.run();
