// Runs the steps of action.yml as a runner would, against a stand-in for GitHub's API.
// Untimed: it may run beside another.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { $ } from "zx";
import { between, ended } from "../../testing/checks.ts";
import { ROOT, scratch, writeFiles } from "../../testing/project.ts";
import { commit, git, repository } from "../../testing/repositories.ts";

const ACTION = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
let comments = [];

/** The token "fork" may only read, and "person" is a user's. */
const server = createServer(async (request, reply) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  const token = request.headers.authorization.replace("Bearer ", "");
  const send = (status, content = {}) => reply.writeHead(status).end(JSON.stringify(content));
  const user = token === "person" ? { login: "person", type: "User" } : { login: "actions[bot]", type: "Bot" };
  if (pathname === "/user") return token === "person" ? send(200, user) : send(403);
  const isList = pathname === "/repos/o/r/issues/7/comments";
  if (isList && request.method === "GET") {
    const [size, page] = ["per_page", "page"].map((name) => Number(searchParams.get(name)));
    return send(200, comments.slice(size * (page - 1), size * page));
  }
  const own = comments.find(({ id }) => pathname === `/repos/o/r/issues/comments/${id}` && request.method === "PATCH");
  if (!isList && !own) return send(404);
  if (token === "fork") return send(403);
  const { body } = JSON.parse(await text(request));
  if (body.length > 65_536) return send(422);
  if (own) own.body = body;
  else comments.push({ id: comments.length + 1, body, user });
  send(own ? 200 : 201);
});
await once(server.listen(0, "127.0.0.1").unref(), "listening");
const GITHUB = { GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`, GITHUB_REPOSITORY: "o/r" };

/** The action's expressions are JavaScript, but for names with a dash, the `*`, and what is missing. */
function evaluate(expression, contexts) {
  const code = expression
    .replace(".*.name", ".map(({ name }) => name)")
    .replace(/\.(\w+-\w+)/g, '["$1"]')
    .replace(/(?<=event\S*\w)\./g, "?.");
  const all = { ...contexts, contains: (list, item) => list?.includes(item) };
  return new Function(...Object.keys(all), `return ${code}`)(...Object.values(all)) ?? "";
}

async function runAction(folder, sha, { labels = [], token = "bot", given = {}, name = "pull_request", event } = {}) {
  const temp = scratch({ summary: "", output: "" });
  const pull_request = { number: 7, base: { ref: "main" }, labels: labels.map((name) => ({ name })) };
  const github = { token, event_name: name, event: event ?? { pull_request } };
  const contexts = { github, inputs: {}, steps: { compare: { outputs: {} } } };
  const fill = (value = "") => value.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, contexts));
  for (const [name, input] of Object.entries(ACTION.inputs)) contexts.inputs[name] = given[name] ?? fill(input.default);
  const runner = {
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_SHA: sha,
    GITHUB_STEP_SUMMARY: join(temp, "summary"),
    GITHUB_OUTPUT: join(temp, "output"),
    RUNNER_TEMP: temp,
  };
  let log = "";
  let exitCode = 0;
  for (const step of ACTION.runs.steps) {
    if (exitCode !== 0 || (step.if && !evaluate(step.if, contexts))) continue;
    const own = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, fill(value)]));
    const env = { ...process.env, ...GITHUB, ...runner, ...own };
    const run = await $({ cwd: folder, env, nothrow: true, quiet: true })`bash -eo pipefail -c ${step.run}`;
    log += run.stderr;
    exitCode = run.exitCode;
    for (const [, name, value] of readFileSync(runner.GITHUB_OUTPUT, "utf8").matchAll(/^(\w+)=(.*)/gm))
      contexts.steps.compare.outputs[name] = value;
  }
  return { exitCode, log, summary: readFileSync(runner.GITHUB_STEP_SUMMARY, "utf8") };
}

test("a slower pull request fails with one comment, a label accepts it, and a fork's still gets its summary", async () => {
  const folder = await repository({
    "cost.mjs": "export const cost = 100;",
    "bench/a_bench.ts": `import { benchmark } from "weir-bench"; import { cost } from "../cost.mjs";
      benchmark("Cost of it", { mode: "ss", run: (_, probe) => probe.duration(cost) });`,
  });
  const base = (await $({ cwd: folder })`git rev-parse HEAD`).stdout;
  writeFiles(folder, { "cost.mjs": "export const cost = 150;" });
  const sha = await commit(folder);
  const other = { login: "other", type: "User" };
  comments = Array.from({ length: 150 }, (_, at) => ({ id: at + 1, body: "<!-- weir compare --> mine", user: other }));

  const failed = await runAction(folder, sha, { given: { benchmark: "Cost of" } });
  assert.is(failed.exitCode, 1, failed.log);
  assert.match(failed.summary, RegExp(`^# Failed: .*\n\n.*${sha.slice(0, 10)}.* against .*${base.slice(0, 10)}`));
  assert.is(comments.length, 151);
  assert.ok(comments[150].body.endsWith(failed.summary));

  assert.is((await runAction(folder, sha, { labels: ["bug", "accept-slowdown"] })).exitCode, 0);
  assert.is(comments.length, 151);
  assert.match(comments[150].body, "worse (allowed)");

  assert.is((await runAction(folder, sha, { given: { benchmark: "Nothing" } })).exitCode, 2);
  assert.match(comments[150].body, "could not compare");

  const fork = await runAction(folder, sha, { token: "fork", labels: ["accept-slowdown"] });
  assert.is(fork.exitCode, 0);
  assert.match(fork.summary, "worse");
  assert.match(fork.log, "No comment is written");
});

test("each event has its own base, so that a push of two commits does not hide the first", async () => {
  const origin = await repository({
    "cost.mjs": "export const cost = 100;",
    "bench/a_bench.ts": `import { benchmark } from "weir-bench"; import { cost } from "../cost.mjs";
      benchmark("Cost", { mode: "ss", run: (_, probe) => probe.duration(cost) });`,
  });
  const before = (await git(origin, "rev-parse", "HEAD")).stdout.trim();
  await git(origin, "checkout", "-b", "work");
  writeFiles(origin, { "cost.mjs": "export const cost = 150;" });
  await commit(origin);
  writeFiles(origin, { "README.md": "Words." });
  const sha = await commit(origin);
  const [shallow, whole] = [scratch(), scratch()];
  await git(shallow, "clone", "--depth", "2", `file://${origin}`, ".");
  await git(whole, "clone", origin, ".");
  const events = [
    [shallow, sha, "push", { before }],
    [shallow, sha, "merge_group", { merge_group: { base_sha: before } }],
    [whole, sha, "push", { before: "0".repeat(40), repository: { default_branch: "main" } }],
    [whole, before, "pull_request_target", undefined],
  ];
  for (const [folder, eventSha, name, event] of events) {
    const { exitCode, log } = await runAction(folder, eventSha, { name, event });
    assert.is(exitCode, 1, log);
  }
  const unchecked = await runAction(whole, sha, { name: "pull_request_target" });
  assert.is(unchecked.exitCode, 2);
  assert.match(unchecked.summary, "has checked out the base");
});

test("a summary is cut at a line's end, within GitHub's 1 MiB", async () => {
  const folder = await repository({
    "results.cjs": `console.log(JSON.stringify(Array.from({ length: 300 }, (_, at) => ({ name: "é".repeat(2000) + at, value: 1, unit: "ms" }))));`,
  });
  writeFiles(folder, { "README.md": "Words." });
  const given = { exec: "node results.cjs", results: "-", comment: "false" };
  const { summary } = await runAction(folder, await commit(folder), { given });
  between(Buffer.byteLength(summary), 1_000_000, 2 ** 20);
  assert.match(summary, /\|\n\nThe rest is in/);
});

test("each key has its own comment, a long one is cut, and a wrong number is an error", async () => {
  comments = [];
  const cwd = scratch({ "long.md": "a line\n".repeat(20_000) });
  const env = { ...process.env, ...GITHUB, GITHUB_TOKEN: "person" };
  const comment = (...args) =>
    $({ cwd, env, nothrow: true, quiet: true })`node ${join(ROOT, "bin/weir.js")} pr_comment long.md ${args}`;
  for (const key of ["a -->", "b", "a -->"]) ended(await comment("--pr", "7", "--key", key), 0);
  assert.is(comments.length, 2);
  assert.match(comments[0].body, /^<!--[^>]*-->\na line.*job's summary/s);
  ended(await comment("--pr", "8"), 2, "404");
});

test.run();
