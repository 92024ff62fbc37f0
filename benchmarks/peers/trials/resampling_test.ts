import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededRandom } from "../../../engine/stats/random.ts";
import { between } from "../../../testing/checks.ts";
import { resample } from "./resampling.ts";

const lines = readFileSync(new URL("./data/trials.ndjson", import.meta.url), "utf8")
  .trim()
  .split("\n");
const trials = lines.map((line) => JSON.parse(line));

test("with real pairs, a harmless edit is soon not slower, one of 3% seldom is, and one of 5% never", () => {
  const [harmless, three, five] = [0, 3, 5].map((percent) => resample(trials, percent, 100, seededRandom(1)));
  const cleared = ({ verdicts }) => (verdicts.not_slower ?? 0) + (verdicts.equivalent ?? 0);
  between(cleared(harmless), 570, 600);
  between(harmless.medianPairs, 5, 10);
  between(cleared(three), 0, 6);
  assert.is(cleared(five), 0);
});

test.run();
