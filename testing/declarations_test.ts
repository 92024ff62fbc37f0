import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { declarations } from "./declarations.ts";
import { ROOT } from "./project.ts";

test("the types in bin/ are those of the source. If not, run make types", async () => {
  const texts = Object.entries(await declarations());
  assert.is(texts.length, 2);
  for (const [path, text] of texts) assert.fixture(readFileSync(join(ROOT, path), "utf8"), text);
});

test.run();
