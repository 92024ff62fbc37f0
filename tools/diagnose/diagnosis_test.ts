import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { readJob } from "../../engine/stream/client/load_job.ts";
import { DEFAULT_GOAL } from "../../reports/diagnose/diagnose.ts";
import { ROOT } from "../../testing/project.ts";
import { exitCodeOf } from "../cli/exit_code.ts";
import { diagnosisOf, outcomeOfDiagnosis } from "./diagnosis.ts";
import { readRecording } from "./recording.ts";

const { snapshots } = await readRecording(join(ROOT, "fixtures/stored/recording.v1.ndjson"));

const exitCodeFor = (seen, accepted = []) =>
  exitCodeOf(outcomeOfDiagnosis(diagnosisOf({ kind: "recording" }, seen, DEFAULT_GOAL, accepted).diagnosis));

test("an alarm or a failed job ends with 1, and too little data with 2 unless that is accepted", () => {
  const [first, second] = snapshots;
  assert.is(exitCodeFor(snapshots), 1);
  assert.is(exitCodeFor([first, { ...second, status: "failed", failure: "boom" }]), 1);
  assert.is(exitCodeFor([first, second]), 2);
  assert.is(exitCodeFor([first, second], ["not_enough_data"]), 0);
});

test("a job file is also judged by its own text", async () => {
  const job = await readJob(join(ROOT, "fixtures/jobs/planted/late_filter.yaml"));
  assert.is(diagnosisOf({ kind: "job", job }, [], DEFAULT_GOAL, []).diagnosis.findings[0].rule, "late_filter");
});

test.run();
