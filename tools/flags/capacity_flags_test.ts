import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { parseArguments } from "../cli/arguments.ts";
import { capacityFlags, searchOf } from "./capacity_flags.ts";

const searchFor = (words) => searchOf(parseArguments(capacityFlags, words.split(" ")));

test("a long trial lasts five short ones, and --confirm 0 leaves it out", async () => {
  const longTrialOf = ({ confirmMs, bracketing }) => [confirmMs, bracketing.confirm];
  assert.equal(longTrialOf(await searchFor("t.ts --duration 3s")), [15_000, true]);
  assert.equal(longTrialOf(await searchFor("t.ts --confirm 1m")), [60_000, true]);
  assert.equal(longTrialOf(await searchFor("t.ts --confirm 0")), [2000, false]);
});

test("--need is refused without one counted parameter", async () => {
  for (const lists of ["", " -p mode=a,b", " -p workers=1,2 -p each=1,2"])
    assert.match(await refusalOf(() => searchFor(`t.ts --need 10${lists}`)), "exactly one -p");
  assert.is((await searchFor("t.ts --need 10 -p each=9 -p workers=1,2")).parameter, "workers");
});

test("no rate may lie above --max-rate, and --explain needs a target that it can watch", async () => {
  const refusals = {
    "t.ts --rates 1k,3k --max-rate 2k": "--rates goes above",
    "t.ts -p n=1,2 --need 3k --max-rate 2k": "--need is above",
    "--exec cat --explain": "only a module or a job file",
    "job.yaml --from a.csv --explain": "on its own source",
  };
  for (const [words, said] of Object.entries(refusals)) assert.match(await refusalOf(() => searchFor(words)), said);
});

test.run();
