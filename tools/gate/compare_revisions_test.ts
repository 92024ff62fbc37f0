// A whole comparison in this process, of a body that reports its own time.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compareReports } from "../../reports/judge/compare_reports.ts";
import { near, refusalOf } from "../../testing/checks.ts";
import { scratch, writeFiles } from "../../testing/project.ts";
import { costing, repository } from "../../testing/repositories.ts";
import { compareRevisions } from "./compare_revisions.ts";
import { withOwnPaths } from "./sides/environment.ts";
import { prepare } from "./sides/prepare.ts";
import { resolveRevisions } from "./sides/revision.ts";
import { twinsOf } from "./sides/twins.ts";

const lines = [];
const nothing = async () => {};
const CALLER = {
  signal: new AbortController().signal,
  progress: (line) => lines.push(line),
  startBar() {},
  endStep() {},
  keepJson: nothing,
};
const SELECTION = { modes: ["ss"], plan: { warmupIterations: 0, iterations: 1 } };
const WANTED = { files: [], selection: SELECTION, commands: { exec: [] } };

test("both sides are built and lent the candidate's benchmarks, and only what the change reaches is timed", async () => {
  const folder = await repository({
    ".gitignore": "dist",
    "package.json": JSON.stringify({ scripts: { build: "mkdir dist && cp cost.mjs dist" } }),
    "cost.mjs": "export const cost = 100;",
    "same.mjs": "export const cost = 100;",
    "bench/gone_bench.mjs": costing("../same.mjs").replace("Cost", "Gone"),
    "bench/same_bench.mjs": costing("../same.mjs").replace("Cost", "Same"),
  });
  writeFiles(folder, { "cost.mjs": "export const cost = 150;", "bench/gone_bench.mjs": costing("../dist/cost.mjs") });
  process.chdir(folder);
  const originals = resolveRevisions("main", undefined);
  const prepared = await prepare(originals, WANTED, {}, CALLER);
  const suite = await twinsOf(prepared, originals[1], WANTED, false, CALLER);
  const terms = { thresholdPercent: 2, jobs: 1, affected: true, accept: [] };
  const { baseline, candidate } = await compareRevisions(
    { originals, prepared, suite, wanted: WANTED },
    terms,
    "run",
    CALLER,
  );

  const { results, removed, warnings } = compareReports(baseline, candidate, { paired: true });
  assert.equal(
    results.map(({ benchmark, verdict }) => `${benchmark} ${verdict}`),
    ["Cost worse", "Same equivalent", "Gone incomparable"],
  );
  near(results[0].ratio, 1.5, 1e-9);
  assert.equal([results[1].ratio, removed.length, warnings], [null, 1, []]);
  assert.ok(lines.includes('bench/gone_bench.mjs needs dist/cost.mjs, so both sides are built with "npm run build".'));
  assert.not(existsSync(join(folder, "dist")));
  assert.match(await refusalOf(() => resolveRevisions("nowhere", undefined)), "no such folder, branch, tag or commit");
});

test("a path into the user's tree leads into the copy where it has a twin, and no other path changes", () => {
  const home = scratch({ "work/app/cli/run": "" });
  const copy = { home, root: `${home}/work/app` };
  const paths = [
    "/work/app/cli",
    "/work/app/node_modules/.bin",
    "/work/app/.venv/bin",
    "/work/app2/cli",
    "/old/work/app/cli",
  ];
  assert.is(withOwnPaths(paths.join(":"), copy), paths.map((path, at) => (at < 2 ? home + path : path)).join(":"));
});

test.run();
