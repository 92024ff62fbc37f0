import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../../testing/checks.ts";
import { ROOT, readJson, weir } from "../../testing/project.ts";
import { calibrationSchema } from "./calibration.ts";
import { capacitySchema } from "./capacity.ts";
import { comparisonSchema } from "./comparison.ts";
import { diagnosisSchema } from "./diagnosis.ts";
import { diagnosticSchema } from "./diagnostic.ts";
import { loadShardSchema } from "./load_shard.ts";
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
  loadShardSchema,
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

test.run();
