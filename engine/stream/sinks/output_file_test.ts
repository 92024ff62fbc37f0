import { execFileSync } from "node:child_process";
import { cpSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { scratch } from "../../../testing/project.ts";
import { Engine } from "../client/engine.ts";
import { jobFrom } from "../client/load_job.ts";

const engine = new Engine();
test.after(() => engine.close());

const csv = (path) => ({ type: "csv", path });
const ids = (rows) => `id\n${[...Array(rows).keys()].join("\n")}\n`;
const textOf = (...path) => readFileSync(join(...path), "utf8");

async function start(folder, { rows = 100, rate = 0, path = "out.csv", saved, ...options } = {}) {
  const job = await jobFrom({ source: { type: "generated", rows, rate, fields: ["id"] }, sink: csv(path) }, folder);
  return engine.submit(job, { ...options, checkpointFolder: saved && join(folder, saved) });
}
const run = async (folder, options) => (await start(folder, options)).done;
const restore = (folder, options) => run(folder, { saved: "saved", restore: true, ...options });
const failureOf = (running) => running.then(assert.unreachable, ({ message }) => message);

/** A folder in which a run was stopped after a checkpoint of its first row. */
async function interrupted() {
  const folder = scratch();
  const running = await start(folder, { rate: 0.001, saved: "saved" });
  while (textOf(folder, "out.csv.part") !== ids(1)) await sleep(2);
  await running.coordinator.trigger();
  await running.cancel();
  return folder;
}

test("a job that is cut short keeps its rows, and replaces no file with them", async () => {
  const folder = scratch({ "out.csv": "whole" });
  const running = await start(folder, { rate: 0.001, overwrite: true });
  while (textOf(folder, "out.csv.part") !== ids(1)) await sleep(2);
  await running.drain();
  assert.equal([textOf(folder, "out.csv"), textOf(folder, "out.csv.part")], ["whole", ids(1)]);
});

test("a second run on one output or one checkpoint folder is refused, and a later one is not", async () => {
  const folder = scratch();
  symlinkSync(folder, join(folder, "alias"));
  const first = await start(folder, { rate: 0.001, saved: "saved" });
  for (const options of [{ overwrite: true }, { path: "alias/out.csv" }, { path: "b", saved: "saved", restore: true }])
    assert.match(await refusalOf(() => start(folder, options)), `another run (process ${process.pid})`);
  await first.cancel();
  await restore(folder);
  assert.equal([textOf(folder, "out.csv"), readdirSync(folder).sort()], [ids(100), ["alias", "out.csv", "saved"]]);
});

test("two sinks with one path are refused, however it is spelled", async () => {
  const folder = scratch();
  symlinkSync(folder, join(folder, "alias"));
  const content = { source: { type: "generated" }, sinks: [csv("out.csv"), csv("./alias/out.csv")] };
  assert.match(await refusalOf(() => jobFrom(content, folder)), 'is also written by "sink"');
});

test("a restore leaves a file alone that is not its own", async () => {
  const folder = await interrupted();
  writeFileSync(join(folder, "out.csv"), "theirs");
  assert.match(await failureOf(restore(folder)), "is not this run's");
  assert.is(textOf(folder, "out.csv"), "theirs");

  writeFileSync(join(folder, "out.csv.part"), "id\n7\n8\n");
  rmSync(join(folder, "out.csv"));
  assert.match(await failureOf(restore(folder)), "is not the file that this run wrote");
  assert.is(textOf(folder, "out.csv.part"), "id\n7\n8\n");

  await run(folder, { rows: 500 });
  assert.match(await failureOf(restore(folder)), "may be another run's");
  assert.is(textOf(folder, "out.csv"), ids(500));
  await restore(folder, { overwrite: true });
  assert.is(textOf(folder, "out.csv"), ids(100));
});

test("a run is restored in a copy of its folder, and again after it has ended", async () => {
  const copy = scratch();
  cpSync(await interrupted(), copy, { recursive: true });
  await restore(copy);
  await restore(copy);
  assert.is(textOf(copy, "out.csv"), ids(100));
});

test("a pipe is written to and a link is followed, and neither is replaced", async () => {
  const folder = scratch({ "real.csv": "old" });
  execFileSync("mkfifo", [join(folder, "pipe")]);
  symlinkSync("real.csv", join(folder, "link"));
  const [piped] = await Promise.all([readFile(join(folder, "pipe"), "utf8"), run(folder, { path: "pipe" })]);
  await run(folder, { path: "link", overwrite: true });
  assert.equal([piped, textOf(folder, "real.csv")], [ids(100), ids(100)]);
  assert.ok(lstatSync(join(folder, "pipe")).isFIFO() && lstatSync(join(folder, "link")).isSymbolicLink());
});

test.run();
