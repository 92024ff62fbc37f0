import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { parseArguments } from "../cli/arguments.ts";
import { verdictExitCode, verdictFlags } from "./verdict_flags.ts";

const failOn = (text) => parseArguments(verdictFlags, ["--fail-on", text]).failOn;

test("--fail-on takes a list, and each condition adds to a regression", async () => {
  const comparisons = [
    { results: [{ verdict: "worse" }], removed: [] },
    { results: [{ verdict: "inconclusive" }], removed: [] },
    { results: [{ verdict: "equivalent" }, { verdict: "incomparable" }], removed: [{ benchmark: "gone" }] },
  ];
  const codes = (text) => comparisons.map((comparison) => verdictExitCode(comparison, failOn(text)));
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
