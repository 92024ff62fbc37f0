import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "../engine/base/errors.ts";
import { readJob } from "../engine/stream/client/load_job.ts";
import { ended } from "../testing/checks.ts";
import { scratch, weir, writeFiles } from "../testing/project.ts";

const JOB = `functions: lib.ts
source: { type: csv, path: in.csv }
operators:
  - { name: split, type: filter, outputs: { dear: price > 10, cheap: price <= 10 } }
  - { type: map, input: split.dear, fields: { gross: taxed(price) } }
sinks:
  - { type: csv, path: dear.csv }
  - { type: ndjson, input: split.cheap, path: cheap.ndjson }
`;
const FILES = {
  "job.yaml": JOB,
  "bare.csv": "1,2\n3,4\n",
  "lib.ts": "export const taxed = (net: number): number => net * 2;",
  "in.csv": 'Orders\r\n\r\nid;note;price\r\n007;=1+1;12,5\r\n008;"a;b";3,0\r\n',
};

test("a job reads a spreadsheet's file, calls the user's function, and never overwrites its output", async () => {
  const folder = scratch(FILES);
  ended(await weir(folder, "run_job", "job.yaml"), 0);
  assert.is(readFileSync(join(folder, "dear.csv"), "utf8"), "id,note,price,gross\n007,'=1+1,12.5,25\n");
  assert.is(readFileSync(join(folder, "cheap.ndjson"), "utf8"), '{"id":"008","note":"a;b","price":3}\n');
  ended(await weir(folder, "run_job", "job.yaml"), 1, "--overwrite");
  writeFiles(folder, { "lib.ts": 'export function taxed() { throw new Error("no rate"); }' });
  ended(await weir(folder, "run_job", "job.yaml", "--overwrite"), 1, '"map" (job.yaml, line 5)', "at row 1: no rate");
  assert.match(readFileSync(join(folder, "dear.csv"), "utf8"), "25");
});

test("a mistake in a job file is named with its line and its remedy", async () => {
  const mistakes = [
    ["price > 10", "Price > 10", /line 4.*Did you mean "price"/],
    ["type: map", "type: mop", /line 5.*no operator type "mop"/],
    ["path: dear", "paht: dear", /line 7.*no setting "paht"/],
    ["split.dear", "split.deer", /line 5.*no stream/],
    ["price <= 10", "price = 10", /line 4.*Compare with ==/],
    ["in.csv", "none.csv", /line 2.*no such file/],
    ["in.csv", "bare.csv", /line 2.*name its row with "header_row"/],
    ["operators:", `x: ${"[".repeat(100)}`, /nested/],
  ];
  for (const [right, wrong, message] of mistakes) {
    assert.match(
      await readJob(join(scratch({ ...FILES, "job.yaml": JOB.replace(right, wrong) }), "job.yaml")).catch(
        (thrown) => thrown.message,
      ),
      message,
    );
  }
});

test("a damaged job file is read or refused, and never crashes the parser", async () => {
  const folder = scratch(FILES);
  const damage = fc.asyncProperty(
    fc.nat(JOB.length),
    fc.nat(20),
    fc.constantFrom("", "null", "[]", ": ", "{", "\n", "- ", "7"),
    async (at, length, put) => {
      writeFiles(folder, { "job.yaml": JOB.slice(0, at) + put + JOB.slice(at + length) });
      await readJob(join(folder, "job.yaml")).catch((thrown) => assert.instance(thrown, InputError, thrown.stack));
    },
  );
  await fc.assert(damage, { seed: 1, numRuns: 400 });
});

test.run();
