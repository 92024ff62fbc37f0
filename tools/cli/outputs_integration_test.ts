// Untimed: it may run beside another.
import { existsSync, readdirSync, statSync } from "node:fs";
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
