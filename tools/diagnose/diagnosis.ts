// The diagnosis of what was watched, and what it has proven bad.
import { accepting, type Doubt, findDoubt } from "../../engine/base/doubt.ts";
import type { Diagnosis } from "../../engine/formats/diagnosis.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { diagnose, isAlarm } from "../../reports/diagnose/diagnose.ts";
import { type Goal, type Timeline, timelineOf } from "../../reports/diagnose/episodes.ts";
import { adviseOn } from "../../reports/diagnose/job_rules.ts";
import type { Source } from "./sources.ts";

/** `accepted` are the codes of the doubts that only note. */
export function diagnosisOf(
  source: Source,
  snapshots: Snapshot[],
  goal: Goal,
  accepted: string[],
): { diagnosis: Diagnosis; timeline: Timeline } {
  const timeline = timelineOf(snapshots);
  const advice = source.kind === "job" ? adviseOn(source.job, snapshots.at(-1)) : [];
  const fromJobFile = advice.map(({ finding }) => finding);
  const diagnosis = diagnose(timeline, fromJobFile, goal);
  diagnosis.doubts &&= accepting(diagnosis.doubts, accepted);
  return { diagnosis, timeline };
}

export function outcomeOfDiagnosis({ findings, doubts = [] }: Diagnosis): { failed: boolean; doubts: Doubt[] } {
  return { failed: findings.some(isAlarm) || findDoubt(doubts, "job_failed") !== undefined, doubts };
}
