// Untimed: it may run beside another.
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { ended, saying } from "../../testing/checks.ts";
import { ROOT, readJson, scratch, weir } from "../../testing/project.ts";

const WEIR = join(ROOT, "bin/weir.js");
const REPORT = join(ROOT, "fixtures/stored/report.v1.json");
const BRIEF = ["-f", "1", "-wi", "0", "-i", "1", "-r", "10ms"];
const benchmarkWith = (hooks) => ({
  "bench/a_bench.mjs": `import { benchmark } from "weir-bench"; import fs from "node:fs";
    benchmark("Root", { run: () => Math.sqrt(Date.now()), ${hooks} });`,
});
const shellIn = (cwd, temporary) => $({ cwd, nothrow: true, quiet: true, env: { ...process.env, TMPDIR: temporary } });

test("no output replaces an input, by any of its names or found in a folder, unless --overwrite says so", async () => {
  const report = readFileSync(REPORT, "utf8");
  const cwd = scratch({ "a.json": report, "run/a.report.json": report });
  symlinkSync("a.json", join(cwd, "link.json"));
  const judge = (...args) => weir(cwd, "regression_report", "a.json", "run", "--fail-on", "never", ...args);
  ended(await judge("--json", "link.json"), 2, "link.json: it is one of this run's inputs");
  ended(await judge("--html", "run/a.report.json"), 2, "Give --html another file");
  for (const file of ["a.json", "run/a.report.json"]) assert.is(readFileSync(join(cwd, file), "utf8"), report);
  ended(await judge("--json", "a.json", "--overwrite"), 0);
  assert.is(readJson(cwd, "a.json").kind, "comparison");
});

test("users' text moves no cursor, gives a runner no command and notifies nobody", async () => {
  const cwd = scratch({
    "bench/a_bench.mjs": String.raw`import { benchmark } from "weir-bench";
      benchmark("::warning::for @octocat", { params: { a: ["\x1b[31m", "\n::error::b"] }, run() { throw "c\n::error::d\x1b[2J"; } });`,
  });
  const said = [await weir(cwd, "bench", ...BRIEF, "--output", "run"), await weir(cwd, "bench", "-lp")];
  for (const { stdall } of said) {
    assert.match(stdall, "for @octocat");
    assert.not.match(stdall, /^\s*::/m);
    assert.not.match(stdall, "\x1b");
  }
  assert.match(readFileSync(join(cwd, "run/summary.md"), "utf8"), "for @\u2060octocat");
});

test("an output goes into a pipe, which stays a pipe, and into the standard output after what is there", async () => {
  const cwd = scratch();
  await $({ cwd })`mkfifo out`;
  const reader = $({ cwd, quiet: true })`cat out`;
  ended(await weir(cwd, "regression_report", REPORT, REPORT, "--fail-on", "never", "--json", "out"), 0);
  assert.is(JSON.parse((await reader).stdout).kind, "comparison");
  assert.ok(statSync(join(cwd, "out")).isFIFO());
  const command = ["node", WEIR, "regression_report", REPORT, REPORT, "--fail-on", "never", "--json", "/dev/stdout"];
  const { stdout } = await $({ cwd, quiet: true })`(echo earlier; ${command}) > log; cat log`;
  assert.match(stdout, /^earlier\n.*Verdict.*"kind": "comparison"/s);
});

test("a run folder that cannot be made, or is lost on the way, costs neither the figures nor the other outputs", async () => {
  const lose = 'teardown() { fs.rmSync("results", { recursive: true }); fs.writeFileSync("results", ""); }';
  for (const files of [{ ...benchmarkWith(""), results: "" }, benchmarkWith(lose)]) {
    const cwd = scratch(files);
    const run = await shellIn(
      cwd,
      scratch(),
    )`node ${WEIR} bench ${BRIEF} --json out.json --html results/x -rff jmh.json`;
    ended(run, 2, "Cannot write results", "is a file, not a folder");
    assert.match(run.stdout, /Root .* ops\/s/);
    assert.ok(readJson(cwd, "out.json").results[0].score > 0);
    assert.ok(existsSync(join(cwd, "jmh.json")));
  }
});

test("a folder that takes no files is not called a missing file", async () => {
  const run = await weir(
    scratch(),
    "regression_report",
    REPORT,
    REPORT,
    "--fail-on",
    "never",
    "--json",
    "/sys/weir/out.json",
  );
  ended(run, 2, /Cannot write \/sys\/weir\/out.json: (permission is denied|the file system is read-only)/);
});

test("what kill -9 leaves in the temporary folder goes with the next run, and a living run's folder stays", async () => {
  const temporary = scratch();
  const shell = shellIn(scratch(benchmarkWith("")), temporary);
  const left = () => readdirSync(temporary).filter((name) => name.startsWith("weir-"));
  const long = shell`exec node ${WEIR} bench -f 100`;
  await saying(long, /Root/);
  const ofLong = left();
  assert.is(ofLong.length, 1);
  ended(await shell`node ${WEIR} bench ${BRIEF}`, 0);
  assert.equal(left(), ofLong);
  process.kill(long.child.pid, "SIGKILL");
  await long;
  assert.equal(left(), ofLong);
  ended(await shell`node ${WEIR} bench ${BRIEF}`, 0);
  assert.equal(left(), []);
});

test.run();
