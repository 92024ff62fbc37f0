import { test } from "uvu";
import * as assert from "uvu/assert";
import { doubt } from "../../engine/base/doubt.ts";
import { refusalOf } from "../../testing/checks.ts";
import { parseArguments } from "../cli/arguments.ts";
import { acceptFlag, exitCodeOf } from "../cli/exit_code.ts";
import { gated, verdictFlags } from "./verdict_flags.ts";

const failOn = (text) => parseArguments(verdictFlags, ["--fail-on", text]).failOn;

const rowOf = (verdict, low) => ({
  benchmark: verdict,
  params: {},
  metric: "score",
  verdict,
  interval_percent: [low, 5],
  threshold_percent: 2,
});
const comparisonOf = (results, more) => ({ method: "paired", results, removed: [], warnings: [], ...more });
const codeOf = (comparison, text, accept = []) =>
  exitCodeOf(gated(comparison, { failOn: failOn(text), accept }).outcome);

test("a doubt that voids gives 2 until it is accepted, and a proven slowdown comes before it", async () => {
  const warnings = [doubt("no_own_code", "")];
  assert.is(codeOf(comparisonOf([rowOf("equivalent", -1)], { warnings }), "never"), 2);
  assert.is(codeOf(comparisonOf([rowOf("equivalent", -1)], { warnings }), "regression", ["no_own_code"]), 0);
  assert.is(codeOf(comparisonOf([rowOf("worse", -30)], { warnings }), "regression"), 1);
  assert.equal(
    ["regression", "inconclusive", "never"].map((text) => codeOf(comparisonOf([rowOf("inconclusive", -30)]), text)),
    [2, 1, 0],
  );
  assert.equal(acceptFlag.read(["Undecided, not_built"], "--accept"), ["undecided", "not_built"]);
  assert.match(await refusalOf(() => acceptFlag.read(["all"], "--accept")), /knows no doubt "all".*undecided/);
});

test("--fail-on takes a list, and each condition adds to a regression", async () => {
  const comparisons = [
    comparisonOf([rowOf("worse", -30)]),
    comparisonOf([rowOf("inconclusive", -5)]),
    comparisonOf([rowOf("equivalent", -1), rowOf("incomparable")], { removed: [{ benchmark: "gone" }] }),
  ];
  const codes = (text) => comparisons.map((comparison) => codeOf(comparison, text));
  assert.equal(["regression", "inconclusive", "missing", "missing, inconclusive", "never"].map(codes), [
    [1, 0, 0],
    [1, 1, 0],
    [1, 0, 1],
    [1, 1, 1],
    [0, 0, 0],
  ]);
  assert.match(await refusalOf(() => failOn("never,missing")), "Give it alone");
  assert.match(await refusalOf(() => failOn("missing,slow")), 'not "slow"');
});

test.run();
