// Checking out and installing, with the real git, npm, pnpm and Yarn.
// Untimed: it may run beside another.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { between, ended } from "../../../testing/checks.ts";
import { ROOT, scratch, weir, writeFiles } from "../../../testing/project.ts";
import { commit, costing, FAST, git, repository, rowsOf } from "../../../testing/repositories.ts";

const WEIR = join(ROOT, "bin/weir.js");
const within = (cwd, env = {}) => $({ cwd, nothrow: true, quiet: true, env: { ...process.env, ...env } });
const cost = (value) => `export const cost = ${value};`;
const isRatio = (folder, ratio) => between(rowsOf(folder)[0].ratio, ratio - 0.001, ratio + 0.001);

/** A dependency that installs with no registry. */
async function packInto(folder, name, manifest, code) {
  const source = scratch({ "package.json": JSON.stringify({ name, version: "1.0.0", ...manifest }), "index.js": code });
  ended(await within(source)`npm pack --pack-destination ${folder}`, 0);
}

async function managerOnPath(name) {
  const folder = scratch({ "package.json": "{}" });
  ended(await within(folder)`npm install --no-audit --no-fund ${name}`, 0);
  return { PATH: `${folder}/node_modules/.bin:${process.env.PATH}` };
}

async function workspace(extra = {}) {
  const folder = await repository({
    "package.json": JSON.stringify({
      workspaces: ["packages/*"],
      devDependencies: { dep: "file:dep-1.0.0.tgz" },
      ...extra,
    }),
    "packages/core/package.json": '{"name":"core","version":"1.0.0","type":"module","main":"index.js"}',
    "packages/core/index.js": cost(100),
    "bench/a_bench.mjs": costing("core"),
  });
  await packInto(folder, "dep", {}, "exports.one = 1;");
  return folder;
}

test("installed packages are reused, each side loads its own workspace, and a prepare script may ask git", async () => {
  const prepare = "git describe --tags > version.out.json && git config core.hooksPath hooks";
  const folder = await workspace({ scripts: { prepare } });
  await git(folder, "tag", "v1");
  ended(await within(folder)`npm install --ignore-scripts --no-audit`, 0);
  await commit(folder);
  writeFiles(folder, { "packages/core/index.js": cost(150) });
  const reused = await weir(folder, "compare", "HEAD", ...FAST);
  ended(reused, 1, "reusing the installed packages", "npm run prepare");
  assert.not.match(reused.stderr, "npm ci");
  isRatio(folder, 1.5);
  assert.not.match(readFileSync(join(folder, ".git/config"), "utf8"), "hooksPath");

  ended(await weir(folder, "compare", "HEAD", ...FAST, "--install", "none"), 2, "the baseline failed");
  ended(await weir(folder, "compare", "HEAD", ...FAST, "--install", "sleep 6; npm ci"), 1, "5 s: still running");
  ended(await weir(folder, "compare", "HEAD", ...FAST, "--setup", "git describe --tags > node_modules/dep/x"), 1);
  assert.not(existsSync(join(folder, "node_modules/dep/x")));
  writeFiles(folder, { "package-lock.json": `${readFileSync(join(folder, "package-lock.json"))}\n` });
  ended(await weir(folder, "compare", "HEAD", ...FAST), 1, "npm ci");
});

test("a dependency that loads a workspace package gets its own side's", async () => {
  const folder = await workspace({ dependencies: { plugin: "file:plugin-1.0.0.tgz" } });
  await packInto(folder, "plugin", { type: "module", peerDependencies: { core: "*" } }, 'export * from "core";');
  writeFiles(folder, { "bench/a_bench.mjs": costing("plugin") });
  ended(await within(folder)`npm install --no-audit`, 0);
  await commit(folder);
  writeFiles(folder, { "packages/core/index.js": cost(150) });
  ended(await weir(folder, "compare", "HEAD", ...FAST), 1, "reusing");
  isRatio(folder, 1.5);
});

test("a wrong call is refused before anything is installed", async () => {
  const folder = await repository({ "cost.mjs": cost(100), "bench/a_bench.ts": costing("../cost.mjs") });
  const calls = [
    [["--benchmark", "Nothing"], "No benchmark matches"],
    [["--file", "none.ts"], "no such file"],
    [["-p", "size=1"], "parameter"],
  ];
  for (const sides of [["HEAD"], ["HEAD", "main"]])
    for (const [args, words] of calls)
      ended(await weir(folder, "compare", ...sides, ...args, "--install", "false"), 2, words);
});

test("a new benchmark judges two old commits, and results/ ignores itself", async () => {
  const folder = await repository({ ".gitignore": "*.out.json", "cost.mjs": cost(100) });
  writeFiles(folder, { "cost.mjs": cost(130) });
  await commit(folder);
  writeFiles(folder, { "cost.mjs": cost(999), "bench/a_bench.ts": costing("../cost.mjs") });
  ended(await weir(folder, "compare", "HEAD~1", "HEAD", ...FAST), 1, "the working tree's");
  isRatio(folder, 1.3);
  assert.equal((await git(folder, "status", "--porcelain")).lines(), [" M cost.mjs", "?? bench/"]);
});

test("each side has its own commit of a submodule", async () => {
  const inner = await repository({ "cost.mjs": cost(100) });
  const folder = await repository({ "bench/a_bench.ts": costing("../lib/cost.mjs") });
  await git(folder, "submodule", "add", inner, "lib");
  await commit(folder);
  writeFiles(folder, { "lib/cost.mjs": cost(140) });
  await commit(join(folder, "lib"));
  await commit(folder);
  ended(await weir(folder, "compare", "HEAD~1", "HEAD", ...FAST), 1);
  isRatio(folder, 1.4);
});

test("submodules that are not checked out are named once", async () => {
  const inner = await repository({ "notes.txt": "unused" });
  const folder = await repository({ "cost.mjs": cost(100), "bench/a_bench.ts": costing("../cost.mjs") });
  for (const path of ["one", "two"]) await git(folder, "submodule", "add", inner, path);
  await commit(folder);
  await git(folder, "submodule", "deinit", "--all");
  const run = await weir(folder, "compare", "HEAD", "HEAD", ...FAST);
  ended(run, 0);
  assert.equal(run.stderr.match(/left empty[^.]*/g), ["left empty, as here: one, two"]);
});

test("a blobless clone fetches a side's files in one go", async () => {
  const many = (mark) => Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`data/${at}`, `${mark} ${at}`]));
  const origin = await repository({
    ...many("old"),
    "cost.mjs": cost(100),
    "bench/a_bench.ts": costing("../cost.mjs"),
  });
  writeFiles(origin, { ...many("new"), "cost.mjs": cost(120) });
  await commit(origin);
  await git(origin, "config", "uploadpack.allowFilter", "true");
  const clone = scratch();
  await git(clone, "clone", "--filter=blob:none", `file://${origin}`, ".");
  const trace = join(scratch(), "trace");
  ended(await within(clone, { GIT_TRACE: trace })`node ${WEIR} compare HEAD~1 ${FAST}`, 1);
  isRatio(clone, 1.2);
  assert.is(readFileSync(trace, "utf8").match(/built-in: git upload-pack/g).length, 1);
});

test("a repository that git refuses for its owner is named as that", async () => {
  const folder = await repository({ "a.txt": "" });
  const env = { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1", GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  ended(await within(folder, env)`node ${WEIR} compare main`, 2, "dubious ownership", "safe.directory");
});

test("pnpm 12.0 installs a side, and its layout is reused", async () => {
  const env = await managerOnPath("pnpm@12.0");
  const folder = await workspace({ workspaces: undefined, dependencies: { core: "workspace:*" } });
  writeFiles(folder, {
    "pnpm-workspace.yaml": "packages: [packages/*]",
    "bench/a_bench.mjs": `import "dep"; ${costing("core")}`,
  });
  ended(await within(folder, env)`pnpm install`, 0);
  await commit(folder);
  writeFiles(folder, { "packages/core/index.js": cost(150) });
  await commit(folder);
  ended(await within(folder, env)`node ${WEIR} compare HEAD~1 ${FAST}`, 1, "reusing");
  isRatio(folder, 1.5);
  rmSync(join(folder, "node_modules"), { recursive: true });
  ended(
    await within(folder, { ...env, NODE_ENV: "production" })`node ${WEIR} compare HEAD~1 HEAD ${FAST}`,
    1,
    "pnpm install",
  );
  isRatio(folder, 1.5);
});

test("under Yarn's Plug'n'Play, Weir works from outside the project and as its dependency", async () => {
  const env = {
    ...(await managerOnPath("@yarnpkg/cli-dist@4")),
    YARN_ENABLE_IMMUTABLE_INSTALLS: "false",
    YARN_GLOBAL_FOLDER: scratch(),
    YARN_NPM_REGISTRY_SERVER: (await within(ROOT)`npm config get registry`).stdout.trim(),
    YARN_UNSAFE_HTTP_WHITELIST: "*",
    YARN_NPM_MINIMAL_AGE_GATE: "0",
  };
  const folder = await workspace({ dependencies: { core: "workspace:*" } });
  rmSync(join(folder, "bench/a_bench.mjs"));
  writeFiles(folder, {
    ".gitignore": ".pnp.*\n.yarn\n*.out.json",
    "bench/a_bench.ts": `import { one } from "dep"; if (one !== require("dep").one) throw 1; ${costing("core")}`,
  });
  ended(await within(folder, env)`yarn install`, 0);
  assert.ok(existsSync(join(folder, ".pnp.cjs")));
  await commit(folder);
  writeFiles(folder, { "packages/core/index.js": cost(150) });
  ended(await within(folder, env)`node ${WEIR} compare HEAD ${FAST}`, 1, "worse");
  isRatio(folder, 1.5);

  const tarball = (await within(ROOT)`npm pack --silent --pack-destination ${folder}`).stdout.trim();
  ended(await within(folder, env)`yarn add --dev weir-bench@file:./${tarball}`, 0);
  ended(await within(folder, env)`yarn weir compare HEAD ${FAST} --html c.html`, 1, "worse");
});

test.run();
