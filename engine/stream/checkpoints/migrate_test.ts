// Each fixture is a folder in which a job was interrupted. In version 1, a name gives the commits that ran the job, and
// the `waiting_` ones without a commit are of the earlier. Never change these fixtures.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { ROOT, readJson, scratch } from "../../../testing/project.ts";
import { Engine } from "../client/engine.ts";
import { readJob, revised } from "../client/load_job.ts";
import { migrate } from "./migrate.ts";

const engine = new Engine(16);
test.after(() => engine.close());

function copyOf(fixture) {
  const folder = scratch();
  cpSync(join(ROOT, "fixtures/stored", `checkpoint.${fixture}`), folder, { recursive: true });
  return folder;
}

async function start(folder, options, rate = 0) {
  const job = await readJob(join(folder, "job.yaml"));
  const sources = job.spec.sources.map((source) => ({ ...source, rate }));
  // An unbroken run gives the same in memory, and starts sooner.
  const state = options.restore ? job.settings.state : "memory";
  return engine.submit(await revised(job, { sources, state }), options);
}

const restoring = (folder) => ({ checkpointFolder: join(folder, "saved"), restore: true });

/** The sorted lines of each output file, and the codes of the run's doubts. */
async function finish(folder, options = restoring(folder)) {
  const { sample } = await (await start(folder, options)).done;
  const { sinks } = (await readJob(join(folder, "job.yaml"))).spec;
  const linesOf = ({ path }) => readFileSync(join(folder, path), "utf8").trim().split("\n").slice(1).sort();
  return { outputs: sinks.map(linesOf), codes: sample.warnings?.map(({ code }) => code) ?? [] };
}

/** With the least number of rows in each of its outputs. */
const LIKE_UNBROKEN = {
  "v1/waiting_memory": [180, 30],
  "v1/waiting_disk": [180, 30],
  "v1/60ed1ab_files": [1, 2],
  "v1/60ed1ab_waiting_disk": [180, 30],
  "v2/files": [1, 2],
  "v2/waiting_disk": [180, 30],
};

for (const [fixture, leastRows] of Object.entries(LIKE_UNBROKEN)) {
  test(`the checkpoint ${fixture} restores to the output of an unbroken run`, async () => {
    const unbroken = await finish(copyOf(fixture), {});
    for (const [at, lines] of unbroken.outputs.entries()) assert.ok(lines.length >= leastRows[at]);
    assert.equal(await finish(copyOf(fixture)), unbroken);
  });
}

for (const fixture of ["v1/98a8090_keys_memory", "v1/98a8090_keys_disk"]) {
  test(`the checkpoint ${fixture} restores likewise, and keeps the pairs of null keys that it had written`, async () => {
    const [counts, best, pairs] = (await finish(copyOf(fixture), {})).outputs;
    const { outputs } = await finish(copyOf(fixture));
    const hasKey = (line) => line.split(",")[1] !== "0";
    assert.equal([outputs[0], outputs[1], outputs[2].filter(hasKey)], [counts, best, pairs]);
    assert.ok(counts.length >= 4 && best.length >= 2 && pairs.length >= 50 && outputs[2].length > pairs.length);
  });
}

test("rows with a null key that waited in a gather all leave it, once", async () => {
  const [sets] = (await finish(copyOf("v1/98a8090_then_60ed1ab"))).outputs;
  const idsOf = (input) => sets.flatMap((line) => line.split(",")[input] || []).sort((a, b) => a - b);
  const all = Array.from({ length: 300 }, (_, id) => String(id));
  assert.equal([idsOf(0), idsOf(1)], [all, all]);
});

test("a row that waited under the text of a number still meets its partner", async () => {
  const { outputs } = await finish(copyOf("v1/60ed1ab_text_keys"));
  assert.equal(outputs, [Array.from({ length: 40 }, (_, id) => `${id},${id}`).sort()]);
});

test("a job that read its numbers as milliseconds goes on so, also after its next checkpoint, of version 2", async () => {
  const folder = copyOf("v1/98a8090_files");
  const running = await start(folder, restoring(folder), 0.001);
  await running.coordinator.trigger();
  await running.cancel();
  const saved = join(folder, "saved");
  const versions = readdirSync(saved).map((name) => readJson(saved, name, "manifest.json").version);
  assert.equal([versions[0], versions.at(-1)], [1, 2]);
  // Only the file's first date, 31/01/2024, says that the later ones, 01/02/2024, have the day first.
  const [january, february, end] = [31, 32, 33].map((day) => Date.UTC(2024, 0, day));
  assert.equal(await finish(folder), {
    outputs: [["1767180000,1767240000,40"], [`${january},${february},1`, `${february},${end},39`]],
    codes: ["time_unit"],
  });
});

test("a repeated header that was counted as a row is a doubt", async () => {
  const { outputs, codes } = await finish(copyOf("v1/98a8090_headers"));
  assert.equal(codes, ["shifted_rows", "repeated_header"]);
  assert.ok(outputs[0].includes("N29"));
});

test("an output that ends no line where the checkpoint says is refused, and the right one is then taken", async () => {
  const folder = copyOf("v1/98a8090_headers");
  const part = join(folder, "out.csv.part");
  const own = readFileSync(part);
  writeFileSync(part, "x".repeat(own.length));
  assert.match(await finish(folder).catch(({ message }) => message), "is not the file that this run wrote");
  writeFileSync(part, own);
  assert.ok((await finish(folder)).outputs[0].includes("N29"));
});

test("a row without a key that is still on its way to its old subtask is refused, and not lost", async () => {
  const folder = copyOf("v1/98a8090_then_60ed1ab");
  const path = join(folder, "saved", readdirSync(join(folder, "saved"))[0]);
  // The third subtask of the gather, which had the missing keys.
  const task = deserialize(readFileSync(join(path, "task-4")));
  task.held = new Map([[0, [[[{ weir_id: 0, id: 0 }]]]]]);
  writeFileSync(join(path, "task-4"), serialize(task));
  const job = await readJob(join(folder, "job.yaml"));
  assert.match(await refusalOf(() => migrate(job, path)), 'on their way to "gather"');
});

test.run();
