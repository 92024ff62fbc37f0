// What users have stored must open in every later release. Never change these fixtures: add one for each new version.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../../testing/checks.ts";
import { ROOT, readJson, scratch, weir } from "../../testing/project.ts";
import { calibrationSchema } from "./calibration.ts";
import { capacitySchema } from "./capacity.ts";
import { comparisonSchema } from "./comparison.ts";
import { diagnosisSchema } from "./diagnosis.ts";
import { diagnosticSchema } from "./diagnostic.ts";
import { pipelineSampleSchema } from "./pipeline_sample.ts";
import { fingerprintSchema, reportSchema } from "./report.ts";
import { readStored } from "./stored.ts";
import { trendSchema } from "./trend.ts";

const STORED = join(ROOT, "fixtures/stored");
const SCHEMAS = [
  calibrationSchema,
  capacitySchema,
  comparisonSchema,
  diagnosisSchema,
  diagnosticSchema,
  pipelineSampleSchema,
  fingerprintSchema,
  reportSchema,
  trendSchema,
];

for (const schema of SCHEMAS) {
  const path = join(STORED, `${schema.entries.kind.literal}.v1.json`);
  test(`a ${schema.entries.kind.literal} of version 1 opens whole`, async () =>
    assert.equal(await readStored(schema, path), readJson(path)));
}

test("a recording of version 1 is diagnosed as it was", async () => {
  ended(await weir(STORED, "diagnose", "recording.v1.ndjson"), 1, "slow_sink: warehouse");
});

for (const state of ["memory", "disk"]) {
  test(`a job file and its checkpoint of version 1, in ${state}, restore to the output of an unbroken run`, async () => {
    const folders = [scratch(), scratch()];
    cpSync(join(STORED, "checkpoint.v1", state), folders[0], { recursive: true });
    cpSync(join(folders[0], "job.yaml"), join(folders[1], "job.yaml"));
    ended(await weir(folders[0], "run_job", "job.yaml", "--restore", "saved"), 0, "Going on from");
    ended(await weir(folders[1], "run_job", "job.yaml"), 0);
    const [restored, unbroken] = folders.map((folder) =>
      readFileSync(join(folder, "out.csv"), "utf8").split("\n").sort(),
    );
    assert.ok(unbroken.length > 20);
    assert.equal(restored, unbroken);
  });
}

test.run();
