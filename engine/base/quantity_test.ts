import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { combinations } from "./combinations.ts";
import { hashOf } from "./hash.ts";
import {
  oneOf,
  parseAmount,
  parseDurationMs,
  parsePercent,
  parseRatio,
  parseSizeBytes,
  wholeNumber,
} from "./quantity.ts";

test("quantities are read as people type them", () => {
  assert.equal(
    ["250ms", "5", "1.5 min", "2H", "500µs"].map((text) => parseDurationMs(text, "")),
    [250, 5000, 90_000, 7_200_000, 0.5],
  );
  assert.equal(
    ["1_000", "50k", "1.5M"].map((text) => parseAmount(text, "")),
    [1000, 50_000, 1_500_000],
  );
  assert.equal(
    ["512", "64kb", "2MiB"].map((text) => parseSizeBytes(text, "")),
    [512, 65_536, 2_097_152],
  );
  assert.equal([parsePercent("0.5%", ""), oneOf("json")("JSON", "")], [0.5, "json"]);
});

test("a decimal is scaled exactly", () => {
  for (let tenths = 1; tenths < 1000; tenths++)
    assert.equal(
      [parseDurationMs(`${tenths / 10}s`, ""), parseAmount(`${tenths / 10}k`, "")],
      [tenths * 100, tenths * 100],
    );
});

test("what is no quantity is refused under its flag's name", async () => {
  for (const text of ["", "-1s", "soon", "5 fortnights", "1e999"]) {
    assert.match(await refusalOf(() => parseDurationMs(text, "--budget")), "--budget needs a duration");
  }
  assert.match(await refusalOf(() => wholeNumber(1)("0", "--jobs")), "1 or more");
});

test("combinations vary the last name fastest", () => {
  assert.equal(
    combinations([
      ["a", [1, 2]],
      ["b", ["x", "y"]],
    ]).map(({ a, b }) => a + b),
    ["1x", "1y", "2x", "2y"],
  );
});

test("a key's hash is MurmurHash3's finaliser, as the checkpoints of the release need", () => {
  assert.equal([hashOf(0), hashOf(1) >>> 0], [0, 0x514e28b7]);
  // The 32-bit FNV-1a hash of "a".
  assert.is(hashOf("a"), hashOf(0xe40c292c | 0));
});

test("a ratio may be written as a rise in percent", () => {
  assert.equal(
    ["1.2", "20%", "20 %", "0%", "150%", "20"].map((text) => parseRatio(text, "")),
    [1.2, 1.2, 1.2, 1, 2.5, 20],
  );
  assert.throws(() => parseRatio("20ms", "--growth"), /--growth needs a ratio such as 1.2, or a rise such as 20%/);
});

test.run();
