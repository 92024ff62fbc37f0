// The manual's walks, typed as they stand, in a project that has installed Weir from its package.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { between, ended } from "./checks.ts";
import { ROOT, scratch } from "./project.ts";

const installed = scratch({ "package.json": "{}" });
const AUTHOR = { GIT_AUTHOR_NAME: "test", GIT_COMMITTER_NAME: "test", EMAIL: "test@example.invalid" };

test.before(async () => {
  const run = $({ cwd: installed, quiet: true });
  const tarball = (
    await run({ cwd: scratch() })`npm pack --silent ${ROOT} --pack-destination ${installed}`
  ).stdout.trim();
  await run`npm install --save-dev --no-audit --no-fund ${`./${tarball}`}`;
});

async function walk(name) {
  const page = readFileSync(join(ROOT, "docs/walks", `${name}.md`), "utf8");
  const commands = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block).join("");
  const cwd = scratch();
  await $`cp -a ${installed}/. ${cwd}`;
  return $({ cwd, env: { ...process.env, ...AUTHOR }, nothrow: true, quiet: true, timeout: "5m" })`bash -c ${commands}`;
}

test("the gate fails the patch, and names the function that it changed", async () => {
  ended(await walk("gate"), 1, "Failed: Orders.parse is", /^cleanCity .* changed$/m);
});

test("the service's capacity is found, and its rare route is named", async () => {
  const run = await walk("capacity");
  ended(run, 0, "It mostly waits", "GET /export breaks first");
  between(Number(/It sustains ([\d.]+) requests/.exec(run.stdout)[1]), 180, 255);
});

test("the slow stage is named, and the mended pipeline raises no alarm", async () => {
  const run = await walk("slow_stage");
  ended(run, 0, /Keep \d+ calls in flight/);
  assert.equal(run.stdout.match(/^(Alarm: \w+: \w+|No alarm)/gm), ["Alarm: hot_operator: enrich", "No alarm"]);
});

test.run();
