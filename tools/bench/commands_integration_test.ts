import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { byName, project, QUICK } from "../../testing/benching.ts";
import { between, ended } from "../../testing/checks.ts";
import { ROOT, readJson, scratch, weir, writeFiles } from "../../testing/project.ts";
import { repository, rowsOf } from "../../testing/repositories.ts";

const JSON_OUT = ["--json", "c.out.json"];
const holding = (mebibytes) => `node -e "Buffer.alloc(${mebibytes} * 2 ** 20, 1)"`;

test("a command's wall time, CPU time and peak memory are its own", async () => {
  const folder = scratch();
  const commands = ["sleep 0.2", holding(200), "echo boom >&2; exit 3", "kill -9 $$"];
  const args = commands.flatMap((command) => ["--exec", command]);
  ended(await weir(folder, "bench", ...args, "-f", "3", "--output", "run"), 1, "exit code 3: boom", "SIGKILL");
  const { [commands[0]]: sleeping, [commands[1]]: large } = byName(folder);
  assert.is(sleeping.forks.length, 3);
  between(sleeping.score, 200, 300);
  between(sleeping.secondary.cpu_time.score, 0.1, 30);
  between(sleeping.secondary.peak_memory.score, 0.2, 10);
  between(large.secondary.peak_memory.score, 200, 300);
  ended(await weir(folder, "bench", "--exec", "sleep 100", "-to", "200ms"), 1, "longer than -to");
  ended(await weir(folder, "bench", "--exec", "sleep 0.05", "-to", "60d", "-f", "1", "-i", "1"), 0);
  ended(await weir(folder, "bench", "--results", "-"), 2, "--results needs the command");
});

test("compare runs each command in each side's folder, and finds more memory and a failure", async () => {
  const folder = await repository({ "a.sh": holding(50), "b.sh": "true" });
  writeFiles(folder, { "a.sh": holding(150), "b.sh": "false" });
  ended(await weir(folder, "compare", "HEAD", "--exec", "sh a.sh", "--exec", "sh b.sh", "--explain", ...JSON_OUT), 1);
  const verdicts = rowsOf(folder).map(({ benchmark, metric, verdict }) => `${benchmark} ${metric} ${verdict}`);
  assert.ok(verdicts.includes("sh a.sh peak_memory worse"));
  assert.ok(verdicts.includes("sh b.sh score failed"));
});

test("race takes commands", async () => {
  const folder = scratch();
  ended(await weir(folder, "race", "--exec", "sleep 0.05", "--exec", "sleep 0.1", "--budget", "4s", ...JSON_OUT), 0);
  between(rowsOf(folder)[0].ratio, 1.6, 2.1);
  ended(await weir(folder, "race", "--exec", "true"), 2, "nothing to race");
});

test("with --results each run is a fork, in the order baseline, candidate, candidate, baseline", async () => {
  const log = join(scratch(), "log");
  const side = (name, value) => `printf ${name} >> '${log}'
    echo '[{"name":"slow","unit":"ms","value":${value}},{"name":"same","unit":"ms","value":5}]' > r.out.json`;
  const folder = await repository({ "run.sh": side("b", 10), "package.json": "{}" });
  writeFiles(folder, { "run.sh": side("c", 11) });
  const args = ["--exec", "sh run.sh", "--results", "r.out.json"];
  ended(await weir(folder, "compare", "HEAD", ...args, ...JSON_OUT), 1);
  const verdicts = () => rowsOf(folder).map(({ benchmark, verdict }) => `${benchmark} ${verdict}`);
  assert.equal(verdicts(), ["slow worse", "same equivalent"]);
  assert.match(readFileSync(log, "utf8"), /^bccbbccb/);

  const weirKey = { thresholds: { "sl*": 20 }, compare: { exec: "sh run.sh", results: "r.out.json" } };
  writeFiles(folder, { "package.json": JSON.stringify({ weir: weirKey }) });
  ended(await weir(folder, "compare", "HEAD", ...JSON_OUT), 0);
  assert.equal(verdicts(), ["slow equivalent", "same equivalent"]);

  ended(await weir(folder, "race", ...args, "--exec", "sh ./run.sh", ...JSON_OUT), 0, "slow (command=sh ./run.sh)");
  // The file of an earlier run is still there.
  ended(await weir(folder, "bench", "--exec", "true", "--results", "r.out.json"), 1, "did not write r.out.json");
  ended(await weir(folder, "bench", "--exec", "echo hello", "--results", "-"), 1, "holds no benchmark results");
});

test("Go's benchmarks get a live verdict", async () => {
  const work = (rounds) => `package work
    func Sum() (sum int) { for at := 0; at < ${rounds}; at++ { sum += at * at % 7 }; return }`;
  const folder = await repository({
    "go.mod": "module example.invalid/work\ngo 1.24\n",
    "work.go": work(1000),
    "work_test.go": 'package work\nimport "testing"\nfunc BenchmarkSum(b *testing.B) { for b.Loop() { Sum() } }',
  });
  writeFiles(folder, { "work.go": work(3000) });
  const command = "go test -bench . -benchtime 100ms -benchmem";
  ended(await weir(folder, "compare", "HEAD", "--exec", command, "--results", "-", ...JSON_OUT), 1, "Sum", "worse");
  between(rowsOf(folder)[0].ratio, 2, 4.5);
});

/** As on macOS. */
function withoutLinux(cwd, ...args) {
  const tools = scratch({ taskset: "#!/bin/sh\nexit 127" });
  chmodSync(join(tools, "taskset"), 0o755);
  const env = { ...process.env, WEIR_PROC: join(tools, "none"), PATH: `${tools}:${process.env.PATH}` };
  return $({ cwd, env, nothrow: true, quiet: true })`node ${join(ROOT, "bin/weir.js")} ${args}`;
}

test("without /proc and taskset, what cannot be measured is null and is said", async () => {
  const folder = project(
    `import { execSync } from "node:child_process";
    for (const name of ["a", "b"]) benchmark(name, { run: () => execSync("true") });`,
    { "echo.mjs": "process.stdin.pipe(process.stdout);" },
  );
  ended(await withoutLinux(folder, "bench", "--exec", "true", "--json", "r.json"), 0, "peak memory are not measured");
  assert.equal(readJson(folder, "r.json").results[0].secondary, {});

  ended(await withoutLinux(folder, "bench", "^a$", ...QUICK, "--output", "run"), 0, "This system has no /proc");
  const [evidence] = byName(folder).a.evidence;
  assert.equal([...evidence.run_queue_ms, ...evidence.other_load_cores], [null, null, null, null]);

  ended(await withoutLinux(folder, "race", "-w", "50ms", "--budget", "3s", ...JSON_OUT), 0, "This system has no /proc");
  assert.equal(
    rowsOf(folder).map(({ metric }) => metric),
    ["score"],
  );

  const feed = ["feed", "--exec", "node echo.mjs", "--rate", "100", "--duration", "1s", "--json", "f.json"];
  ended(await withoutLinux(folder, ...feed), 0, "This system has no /proc");
  assert.is(readJson(folder, "f.json").cpu_time_ns_per_row, null);
});

test("on Windows, a tool that measures refuses at once, and the others work", async () => {
  // zx is loaded first, so that it finds bash as it would beside Git for Windows.
  const folder = scratch({
    "windows.cjs": `require(${JSON.stringify(join(ROOT, "node_modules/zx/build/index.cjs"))});
      Object.defineProperty(process, "platform", { value: "win32" });`,
  });
  const report = join(ROOT, "fixtures/stored/report.v1.json");
  async function onWindows(tool, ...args) {
    // Its bundle is made here, since esbuild would look for its program for Windows.
    await weir(folder, tool, "--help");
    return $({
      cwd: folder,
      nothrow: true,
      quiet: true,
    })`node -r ./windows.cjs ${join(ROOT, "bin/weir.js")} ${tool} ${args}`;
  }
  ended(await onWindows("compare", "main"), 2, "WSL");
  ended(await onWindows("diagnose", join(ROOT, "fixtures/jobs/orders.yaml")), 2, "WSL");
  ended(await onWindows("save_result", report, "--json", "r.json"), 0);
});

test.run();
