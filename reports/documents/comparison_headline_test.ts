import { test } from "uvu";
import * as assert from "uvu/assert";
import { doubt } from "../../engine/base/doubt.ts";
import { toMarkdown } from "../render/markdown.ts";
import { comparisonDocument } from "./comparison_document.ts";

const row = (benchmark, verdict, ratio, more = {}) => ({
  benchmark,
  params: {},
  mode: "avgt",
  metric: "score",
  unit: "ns/op",
  direction: "lower",
  baseline_score: 100,
  candidate_score: 100 * ratio,
  ratio,
  change_percent: 100 * (1 - ratio),
  interval_percent: null,
  threshold_percent: 2,
  verdict,
  weak: false,
  allowed: false,
  reason: null,
  ...more,
});
const RUN = { commit: null, environment: {} };
const UNREACHED = Array.from({ length: 1128 }, (_, at) => row(`other ${at}`, "equivalent", 1, { unaffected: true }));

function summary(results, more = {}) {
  const rest = { baseline: RUN, candidate: RUN, warnings: [], added: [], removed: [], ...more };
  return toMarkdown(comparisonDocument({ method: "paired", threshold_percent: 2, results, ...rest }));
}

const firstLine = (...args) =>
  summary(...args)
    .split("\n")[0]
    .slice(2);

test("a summary opens with the outcome, counts what was not reached, and ends with what to do", () => {
  const changed_functions = [
    { file: "chunk.ts", name: "chunk", benchmarks: ["chunk"] },
    { file: "zip.ts", name: "zip", benchmarks: [] },
  ];
  const rows = [row("chunk", "worse", 1.31), row("take", "not_slower", 1), ...UNREACHED];
  const text = summary(rows, { changed_functions, reproduce: "weir compare main" });
  assert.ok(text.startsWith("# Failed: chunk is 31% slower. Of 1,130 benchmarks, 2 run changed code.\n"));
  assert.match(text, "1 worse, 1 not_slower, 1,128 not timed.");
  assert.match(text, "| zip | zip.ts | none: it is not measured |\n| chunk | chunk.ts | chunk |");
  assert.not.match(text, "other");
  assert.match(text, /weir compare main\n.*--allow '\^chunk\$'\n```\n$/s);
});

test("the first line gives the reason for each outcome", () => {
  const open = row("a", "inconclusive", 1.01);
  assert.is(
    firstLine(UNREACHED, { changed_functions: [] }),
    "Passed: nothing was timed. Of 1,128 benchmarks, none runs changed code.",
  );
  assert.is(
    firstLine([row("a", "better", 0.5), row("b", "better", 0.9)]),
    "Passed: nothing is worse, and a is 2 × faster.",
  );
  assert.is(firstLine([row("a", "worse", 1.1, { allowed: true })]), "Passed: a is 10% slower, which is accepted.");
  assert.is(firstLine([open]), "Passed: nothing is proven worse, with 1 row undecided.");
  assert.is(firstLine([open], { outcome: "failed" }), "Failed: a has no verdict.");
  assert.is(firstLine([open], { outcome: "failed", removed: [row("b")] }), "Failed: the candidate lacks b.");
  assert.is(
    firstLine([row("a", "failed", 1), row("b", "worse", 2)]),
    "Failed: a does not run, and 1 more row did not pass.",
  );
  assert.match(firstLine([open], { warnings: [doubt("undecided", "a")] }), /^Could not tell: [^.]*\ba\b[^.]*\.$/);
});

test.run();
