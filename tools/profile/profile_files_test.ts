import { test } from "uvu";
import * as assert from "uvu/assert";
import { fileName } from "./profile_files.ts";

test("a long name of a file ends with a whole word", () => {
  const name = fileName(
    "PipelineBenchmark.sourceSink (offeredRatePerSecond=600000, parallelism=4, payloadSize=256, rows=9)",
  );
  assert.is(name, "PipelineBenchmark.sourceSink_offeredRatePerSecond=600000_parallelism=4");
});

test.run();
