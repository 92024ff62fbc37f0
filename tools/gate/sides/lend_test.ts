import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../testing/project.ts";
import { loadedCodeDoubts } from "../loaded_code.ts";
import { lendBenchmarks } from "./lend.ts";

async function lentFrom(folder) {
  const side = (text, names) => scratch(Object.fromEntries(names.map((name) => [`${folder}/${name}`, text])));
  const shared = ["a_bench.ts", "b_bench.ts", "timer.ts", "input.json"];
  const baseline = side("old", shared);
  const loan = await lendBenchmarks(side("new", [...shared, "added.ts"]), baseline, [`${folder}/a_bench.ts`]);
  const texts = [...shared, "added.ts"].map((name) => readFileSync(join(baseline, folder, name), "utf8"));
  return { loan, texts };
}

test("in perf and benches the baseline keeps its own code, and gets the benchmarks, the data and what it lacks", async () => {
  for (const folder of ["src/perf", "benches"]) {
    const { loan, texts } = await lentFrom(folder);
    assert.equal(texts, ["new", "new", "old", "new", "new"]);
    assert.equal([loan.lent, loan.kept], [[`${folder}/added.ts`], [`${folder}/timer.ts`]]);
  }
});

test("in bench everything is lent, and replaced code is named only where it may be loaded", async () => {
  const { loan, texts } = await lentFrom("bench");
  assert.equal(texts, Array(5).fill("new"));
  const copies = [{ folder: "/a" }, { folder: "/b" }];
  const doubtsOf = (file) => loadedCodeDoubts([{ files: [[], [file]], isWhole: true }], copies, loan, true);
  const [{ code, message }, ...others] = await doubtsOf("/b/bench/timer.ts");
  assert.equal([code, others], ["lent_code", []]);
  assert.match(message, "the candidate's bench/timer.ts, so");
  assert.equal(await doubtsOf("/b/bench/a_bench.ts"), []);
});

test.run();
