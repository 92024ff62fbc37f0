import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { glob } from "zx";
import { ROOT } from "./project.ts";

const BASE = ["engine/stats", "engine/formats", "engine/job"];
const PLAIN = ["engine/base/errors.ts", "engine/base/quantity.ts"];
const ALLOWED = {
  "engine/stats": [],
  "engine/formats": [],
  "engine/job": PLAIN,
  "engine/runtime": PLAIN,
  "engine/harness": [...BASE, "engine/runtime", "engine/mod.ts"],
  "engine/load": [...BASE, "engine/runtime"],
  "engine/stream": [...BASE, "engine/runtime", "engine/load"],
  "engine/targets": ["engine"],
  reports: BASE,
  "benchmarks/races": ["engine", "reports", "benchmarks", "testing"],
  benchmarks: ["engine"],
};
const files = await glob("{engine,reports,benchmarks,tools}/**/*.ts", { cwd: ROOT, ignore: ["**/*_test.ts"] });
const importsOf = (file) =>
  [...readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name]) => name);

test("each folder imports only what the map of the code allows", () => {
  const breaches = files.flatMap((file) => {
    const folder = Object.keys(ALLOWED).find((name) => file.startsWith(`${name}/`));
    if (!folder) return [];
    const allowed = (name) =>
      !/^(zx|citty)$/.test(name) &&
      (!name.startsWith(".") ||
        [folder, ...ALLOWED[folder]].some((place) =>
          relative(ROOT, join(ROOT, dirname(file), name)).startsWith(place),
        ));
    return importsOf(file)
      .filter((name) => !allowed(name))
      .map((name) => `${file} imports ${name}`);
  });
  assert.ok(files.length > 100);
  assert.equal(breaches, []);
});

test("the public modules export what they have promised", async () => {
  assert.equal(Object.keys(await import("../engine/mod.ts")), ["benchmark", "streamBenchmark", "targetBenchmark"]);
  assert.equal(Object.keys(await import("../reports/mod.ts")), ["compareReports", "readReport"]);
});

test.run();
