// Untimed: it may run beside another, and counts for coverage.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { ended } from "../testing/checks.ts";
import { readJson, scratch, weir, writeFiles } from "../testing/project.ts";

const git = (cwd, ...args) => $({ cwd, quiet: true })`git -c user.name=test -c user.email=test@example.invalid ${args}`;

async function commitIn(folder, second = 0) {
  const env = { ...process.env, GIT_COMMITTER_DATE: `2024-01-01T00:00:0${second}Z` };
  await git(folder, "add", "-A");
  await $({
    cwd: folder,
    env,
    quiet: true,
  })`git -c user.name=test -c user.email=test@example.invalid commit --allow-empty -m step`;
  return (await git(folder, "rev-parse", "--short", "HEAD")).stdout.trim();
}

async function pointsOf(folder, ...args) {
  ended(await weir(folder, "trend", ...args, "--json", "t.json"), 0);
  return readJson(folder, "t.json").series[0].points.map(({ value }) => value);
}

test("a history is in git's order even within one second, and leaves out the commits of another branch", async () => {
  const folder = scratch();
  await git(folder, "init", "-b", "main");
  const commits = [await commitIn(folder), await commitIn(folder)];
  await git(folder, "checkout", "-b", "side");
  commits.push(await commitIn(folder, 1));
  await git(folder, "checkout", "main");
  commits.push(await commitIn(folder));
  for (const [saved, at] of [3, 1, 2, 0].entries()) {
    const results = [
      { benchmark: "A", params: {}, mode: "avgt", unit: "ms", direction: "lower", score: at, forks: [] },
    ];
    const report = {
      kind: "report",
      version: 1,
      commit: commits[at],
      created_at: `${saved}`,
      environment: {},
      results,
    };
    writeFiles(folder, { [`h/${saved}.report.json`]: JSON.stringify(report) });
  }
  assert.equal(await pointsOf(folder, "h"), [0, 1, 3]);
  assert.equal(await pointsOf(folder, "h", "--branch", "side"), [0, 1, 2]);
  ended(await weir(folder, "trend", "h", "--branch", "none"), 2, "git knows none");
});

test("save_result records a commit's time and branch, so a history keeps its order away from the repository", async () => {
  const folder = scratch();
  await git(folder, "init", "-b", "main");
  const commits = [await commitIn(folder, 0), await commitIn(folder, 1), await commitIn(folder, 2)];
  for (const [at, branch] of [
    [1, "main"],
    [2, "side"],
    [0, "main"],
  ]) {
    writeFiles(folder, { "r.json": JSON.stringify([{ name: "A", value: at, unit: "stars" }]) });
    const flags = ["--commit", commits[at], "--branch", branch, "--better", "higher", "--history", "h"];
    ended(await weir(folder, "save_result", "r.json", ...flags), 0);
  }
  const elsewhere = scratch();
  assert.equal(await pointsOf(elsewhere, join(folder, "h")), [0, 1]);
  assert.is(readJson(elsewhere, "t.json").series[0].direction, "higher");
});

test("compare --fail-on missing fails on a benchmark that the candidate removed, among those selected", async () => {
  const file = (...names) =>
    `import { benchmark } from "weir-bench";
    for (const name of ${JSON.stringify(names)}) benchmark(name, { run: (_, probe) => probe.duration(100) });`;
  const folder = scratch({ ".gitignore": "results", "bench/a_bench.mjs": file("Kept", "Gone") });
  await git(folder, "init", "-b", "main");
  await commitIn(folder);
  writeFiles(folder, { "bench/a_bench.mjs": file("Kept") });
  const compare = (...flags) =>
    weir(folder, "compare", "main", "-bm", "ss", "-wi", "0", "--no-affected", "--fail-on", "missing", ...flags);
  ended(await compare("--output", "results/run"), 1, /Removed[\s\S]*Gone/);
  const sides = ["results/run/baseline", "results/run/candidate"];
  ended(await weir(folder, "regression_report", ...sides, "--fail-on", "missing"), 1, "from paired forks");
  ended(await compare("--benchmark", "Kept", "--accept", "no_own_code"), 0);
});

test("concurrent writers lose nothing, and a profiled score is refused", async () => {
  const result = {
    benchmark: "A",
    params: {},
    mode: "avgt",
    unit: "ns/op",
    direction: "lower",
    score: 1,
    forks: [[1]],
  };
  const run = { kind: "report", version: 1, commit: "c1", created_at: "2024-01-01T00:00:00Z", environment: {} };
  const report = (more) => JSON.stringify({ ...run, results: [{ ...result, ...more }] });
  const folder = scratch({
    "r.json": report({}),
    "p.json": report({ profiled: "cpu" }),
  });
  for (const outcome of await Promise.all(
    [1, 2, 3, 4].map(() => weir(folder, "save_result", "r.json", "--history", "h")),
  ))
    ended(outcome, 0);
  ended(await weir(folder, "save_result", "p.json", "--history", "h"), 2, "profiled");
  assert.is(readdirSync(join(folder, "h")).length, 4);
});

test.run();
