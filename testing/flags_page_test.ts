import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { ROOT } from "./project.ts";

test("the reference of flags is current; `make docs` renews it", async () => {
  const { stdout } = await $({ cwd: ROOT, quiet: true })`node --import tsx testing/flags_page.ts`;
  assert.match(stdout, "| --total-budget TIME |");
  assert.fixture(readFileSync(join(ROOT, "docs/flags.md"), "utf8"), stdout);
});

test.run();
