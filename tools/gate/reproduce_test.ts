import { test } from "uvu";
import * as assert from "uvu/assert";
import { reproduceCommand } from "./reproduce.ts";

const REVISIONS = [{ kind: "commit", commit: "0123456789abcdef" }, { kind: "working tree" }];
const WANTED = { files: ["perf/*.js"], selection: {}, commands: { exec: [] } };

test("the command selects the worst row, quotes what a shell would read, and leaves out what may be a secret", () => {
  const results = [
    { verdict: "worse", allowed: true, benchmark: "accepted" },
    { verdict: "worse", benchmark: "it's (big)", params: { size: "8" } },
  ];
  assert.is(
    reproduceCommand({ results }, REVISIONS, WANTED, { install: "NPM_TOKEN=abc npm ci", setup: "make all" }),
    String.raw`weir compare 0123456789 --file 'perf/*.js' --install 'YOUR COMMAND' --setup 'make all' -p size=8 --benchmark '^it'\''s \(big\)$' --explain`,
  );
  assert.is(reproduceCommand({ results: results.slice(0, 1) }, REVISIONS, WANTED, {}), undefined);
});

test.run();
