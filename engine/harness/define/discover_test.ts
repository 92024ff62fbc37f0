import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { discover } from "./discover.ts";

function listed(files, others = {}) {
  const folder = scratch({ ...files, ...others });
  return discover(Object.keys(files).map((name) => ({ folder, file: join(folder, name), line: 1 })));
}

const VITEST = 'import { bench } from "vitest";';

test("vitest's files share a fork, and yet each has its own cases, its helper's and its own failure", async () => {
  const { declared, broken } = await listed(
    {
      "a.bench.mjs": `${VITEST} bench("a " + process.pid, () => {});`,
      "b.bench.mjs": `${VITEST} bench("b " + process.pid, () => {});`,
      "c.bench.mjs": `${VITEST} import "./dist/gone.mjs";`,
      "d.bench.mjs": `${VITEST} import "./helper.mjs";`,
      "e.bench.mjs": `${VITEST} import "./helper.mjs"; bench("e", () => {});`,
    },
    { "helper.mjs": `${VITEST} bench("shared", () => {});` },
  );
  const [a, b, ...others] = declared.map(({ name }) => name);
  assert.is(a.slice(2), b.slice(2));
  assert.equal(others, ["d.bench.mjs > shared", "e.bench.mjs > shared", "e"]);
  assert.equal(
    broken.map(({ file, failure }) => [file, failure.missing.path.split("/").slice(-2)]),
    [["c.bench.mjs", ["dist", "gone.mjs"]]],
  );
});

test("a script that runs other files does not repeat their cases, and one that throws after its run is in doubt", async () => {
  const { declared, doubts } = await listed({
    "all.cjs": 'require("./one.cjs"); require("benchmark")("own", () => {}).run(); null.boom;',
    "one.cjs": 'require("benchmark")("one", () => {}).run();',
  });
  assert.equal(
    declared.map(({ name }) => name),
    ["own", "one"],
  );
  assert.equal(
    doubts.map(({ doubt }) => doubt.code),
    ["cases_missing"],
  );
});

test.run();
