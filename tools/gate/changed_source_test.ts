import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../testing/project.ts";
import { sourceChange } from "./changed_source.ts";

test("a function has changed when its code has, and not when it moved or its comments and types did", async () => {
  const folder = scratch({
    "a.ts": "function same(x) { return x; }\nclass A {\n  method() { return 1; }\n}",
    "b.ts":
      "// A remark.\nfunction same(x: number) {\n  return x; // Another.\n}\nclass A {\n  method() { return 2; }\n}\nconst added = () => 3;",
    "bad.js": "function (",
  });
  const change = async (before, after, line) =>
    Object.values(await sourceChange(join(folder, before), join(folder, after), line));
  assert.equal(await change("a.ts", "b.ts", 2), [false, true]);
  assert.equal(await change("a.ts", "b.ts", 6), [true, true]);
  assert.equal(await change("a.ts", "b.ts", 8), [true, true]);
  assert.equal(await change("a.ts", "a.ts", 1), [false, false]);
  assert.equal(await change("none.ts", "a.ts", 1), [true, true]);
  assert.equal(await change("a.ts", "bad.js", 1), [false, true]);
});

test.run();
