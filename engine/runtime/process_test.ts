import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { scratch } from "../../testing/project.ts";
import { importModule } from "./build/build.ts";
import { stackPositions } from "./build/source_map.ts";
import { startProcess } from "./process.ts";
import { readSystemFile } from "./usage.ts";

test("stopping a process ends all that it started", async () => {
  const child = startProcess("sh", ["-c", "sleep 600 & echo $!; wait"]);
  const [printed] = await once(child.process.stdout, "data");
  await child.stop();
  // Until its new parent collects it, a process that has ended is listed in the state Z.
  const isAlive = () => /\) [^Z]/.test(readSystemFile(`/proc/${Number(printed)}/stat`) ?? "");
  for (let tries = 0; tries < 500 && isAlive(); tries++) await sleep(10);
  assert.not(isAlive());
});

test("a program that cannot start says why", async () => {
  const child = startProcess("no-such-program", []);
  assert.equal(await child.exited, { code: null, signal: null });
  assert.match(child.outputTail(), "ENOENT");
});

test("built TypeScript keeps its place, its neighbours and its lines", async () => {
  const folder = scratch({
    "data.json": '{ "rate": 3 }',
    "old.cjs": "exports.twice = (value) => 2 * value;",
    "a.ts": `import { rate } from "./data.json";\nimport { twice } from "./old.cjs";\ntype Unused = 1;\nexport const facts = [twice(rate), import.meta.dirname, __dirname];\nexport const { stack } = new Error();`,
  });
  const { facts, stack } = await importModule(join(folder, "a.ts"));
  assert.equal(facts, [6, folder, folder]);
  const [{ file, line }] = stackPositions(stack);
  assert.equal([file, line], [join(folder, "a.ts"), 5]);
});

test("a syntax error is refused with its line", async () => {
  const file = join(scratch({ "bad.ts": "const a = 1;\nconst = 2;" }), "bad.ts");
  assert.match(await refusalOf(() => importModule(file)), "bad.ts:2");
});

test.run();
