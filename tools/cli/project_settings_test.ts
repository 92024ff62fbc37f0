import { test } from "uvu";
import * as assert from "uvu/assert";
import { thresholdFor } from "../../engine/harness/define/select.ts";
import { scratch } from "../../testing/project.ts";
import { option, parseArguments, regex, repeated, text, toggle } from "./arguments.ts";
import { projectDefaults } from "./project_settings.ts";

const FLAGS = {
  file: repeated("", "", text),
  totalBudget: option("", "", text),
  allow: option("", "", regex),
  affected: toggle(""),
};

function parsed(weir, tool, ...argv) {
  process.chdir(scratch({ "package.json": JSON.stringify({ weir }) }));
  return parseArguments(FLAGS, argv, projectDefaults(tool, FLAGS));
}

test("the command line beats a tool's section, which beats the shared flags", () => {
  const weir = { file: ["a", "b"], "total-budget": "1m", affected: true, jobs: 2, compare: { "total-budget": "2m" } };
  assert.equal(parsed(weir, "compare"), { file: ["a", "b"], totalBudget: "2m", allow: undefined, affected: true });
  const own = parsed(weir, "race", "--file", "c", "--no-affected");
  assert.equal(own, { file: ["c"], totalBudget: "1m", allow: undefined, affected: false });
  assert.equal(parsed(weir, "feed").file, []);
});

test("a misspelt key or a wrong value is refused with its place", () => {
  assert.throws(() => parsed({ treshold: 5 }, "compare"), /weir\.treshold, there is no such key/);
  assert.throws(() => parsed({ compare: { fil: "a" } }, "compare"), /compare has no such flag/);
  assert.throws(() => parsed({ affected: "yes" }, "compare"), /true or false/);
  assert.throws(() => parsed({ allow: "(" }, "compare"), /--allow in package.json needs/);
  assert.throws(() => parsed({ thresholds: { a: "5" } }, "compare"), /weir\.thresholds\.a/);
});

test("the longest name that matches gives the threshold, and only * is special in it", () => {
  const thresholds = { "*": 1, "Json.*": 2, "Json.parse (big)": 3 };
  const found = ["Csv", "JsonX", "Json.write", "Json.parse (big)"].map((name) => thresholdFor(name, thresholds));
  assert.equal(found, [1, 1, 2, 3]);
  assert.is(thresholdFor("a"), null);
});

test.run();
