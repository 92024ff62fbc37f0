// Untimed: it may run beside another, and counts for coverage.
import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { between, ended } from "../testing/checks.ts";
import { scratch, weir, writeFiles } from "../testing/project.ts";
import { commit, costing, FAST, git, repository, rowsOf } from "../testing/repositories.ts";

test("a new benchmark judges the merge base against uncommitted work, and the repository is untouched", async () => {
  const folder = await repository({
    "package.json": '{"name":"lib","type":"module","exports":"./cost.js"}',
    "cost.js": "export const cost = 100;",
  });
  await git(folder, "branch", "work");
  writeFiles(folder, { "cost.js": "export const cost = 999;" });
  await commit(folder);
  await git(folder, "checkout", "work");
  writeFiles(folder, { "cost.js": "export const cost = 110;", "bench/a_bench.ts": costing("lib") });
  const state = async () =>
    `${await git(folder, "status", "--porcelain")}${await git(folder, "worktree", "list")}${await git(folder, "branch")}`;
  const before = await state();
  ended(
    await weir(
      folder,
      "compare",
      "main",
      "-w",
      "10ms",
      "--budget",
      "100ms",
      "--json",
      "c.out.json",
      "--output",
      "results/run",
    ),
    1,
    "worse",
  );
  between(rowsOf(folder)[0].ratio, 1.0999, 1.1001);
  assert.is(await state(), before);
  assert.equal(readdirSync(join(folder, "results/run")), [
    "baseline",
    "candidate",
    "comparison.json",
    "summary.html",
    "summary.md",
  ]);
});

test("in a workspace each side loads its own package, and --allow accepts a slowdown", async () => {
  const folder = await repository({
    "package.json": '{"workspaces":["packages/*"]}',
    "packages/core/package.json": '{"name":"core","version":"1.0.0","main":"index.js"}',
    "packages/core/index.js": "exports.cost = 100;",
    "packages/app/package.json": '{"name":"app","version":"1.0.0"}',
    "packages/app/bench/a_bench.ts": costing("core"),
  });
  writeFiles(folder, { "packages/core/index.js": "exports.cost = 150;", "node_modules/.keep": "" });
  symlinkSync("../packages/core", join(folder, "node_modules/core"));
  const app = join(folder, "packages/app");
  ended(await weir(app, "compare", "HEAD", ...FAST, "--allow", "Cost"), 0, "worse (allowed)");
  between(rowsOf(app)[0].ratio, 1.499, 1.501);
});

test("a stale build and another version of a dependency are warned of", async () => {
  const side = (cost, version) =>
    scratch({
      "src.js": `export const cost = ${cost};`,
      "dist.mjs": 'import "dep"; export const cost = 100;',
      "node_modules/dep/package.json": `{"version":"${version}"}`,
      "node_modules/dep/index.js": "",
      "bench/a_bench.ts": costing("../dist.mjs"),
    });
  const [before, after] = [side(100, "1.0.0"), side(200, "2.0.0")];
  ended(await weir(after, "compare", before, ...FAST), 0, "equivalent", "stale build", "dep (1.0.0 and 2.0.0)");
  ended(await weir(after, "compare", before, ...FAST, "--setup", "cp src.js dist.mjs"), 1, "-100.0%");
  assert.match((await $({ cwd: after })`cat dist.mjs`).stdout, "100");
});

test("a shallow clone is told how to fetch what it lacks, and a candidate that throws has failed", async () => {
  const origin = await repository({
    "cost.mjs": "export const cost = 100;",
    "bench/a_bench.ts": costing("../cost.mjs"),
  });
  await git(origin, "checkout", "-b", "work");
  writeFiles(origin, { "cost.mjs": "export const cost = Number.NaN;" });
  await commit(origin);
  const clone = scratch();
  await git(clone, "clone", "--depth", "1", `file://${origin}`, ".");
  const refused = await weir(clone, "compare", "main");
  ended(refused, 2, "shallow");
  await git(clone, .../git (fetch .*)/.exec(refused.stderr)[1].split(" "));
  ended(await weir(clone, "compare", "main", ...FAST), 1, "failed");
});

test.run();
