import { test } from "uvu";
import * as assert from "uvu/assert";
import { itemsOf, parseShard } from "../../engine/formats/shard.ts";
import { refusalOf } from "../../testing/checks.ts";
import { ROOT, readJson } from "../../testing/project.ts";
import { joinShards } from "./join_shards.ts";

const STORED = readJson(ROOT, "fixtures/stored/comparison.v1.json");
const part = (text, benchmark, verdict, more = {}) => ({
  ...STORED,
  shard: parseShard(text, ""),
  results: [{ ...STORED.results[0], benchmark, verdict }],
  ...more,
});

test("shards take each item once", () => {
  assert.equal(
    ["1/3", "2 / 3", "3/3"].map((text) => itemsOf(parseShard(text, ""), [..."abcde"]).join("")),
    ["ad", "be", "c"],
  );
});

test("shards are joined worst first", () => {
  const { results, shard } = joinShards([part("1/2", "a", "equivalent"), part("2/2", "b", "worse")], "");
  assert.equal([results.map(({ benchmark }) => benchmark), shard], [["b", "a"], undefined]);
});

test("a set of shards that is not one whole run is refused", async () => {
  const first = part("1/2", "a", "equivalent");
  const others = {
    "shard 2/2 is missing": [],
    "different ways": [part("2/3", "b", "worse")],
    "judged twice": [part("2/2", "a", "worse")],
    "their commits": [part("2/2", "b", "worse", { candidate: { ...STORED.candidate, commit: "other" } })],
    interrupted: [part("2/2", "b", "worse", { warnings: [{ code: "interrupted", message: "" }] })],
  };
  for (const [cause, parts] of Object.entries(others))
    assert.match(await refusalOf(() => joinShards([first, ...parts], "")), cause);
});

test.run();
