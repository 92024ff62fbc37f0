import { findDoubt } from "../../engine/base/doubt.ts";
import type { Diagnosis } from "../../engine/formats/diagnosis.ts";
import { isAlarm } from "../diagnose/diagnose.ts";
import type { Timeline } from "../diagnose/episodes.ts";
import { intervalsOf } from "../diagnose/intervals.ts";
import type { Block, Document } from "../render/document.ts";
import { formatDurationMs, formatMoment } from "../render/numbers.ts";
import { doubtNote } from "./doubt_notes.ts";
import { operatorTable, partitionTable } from "./live_view.ts";
import { programBlocks } from "./program_view.ts";

/** An alarm that ended before `overMs` is marked as over. */
export function findingBlocks({ findings, doubts = [], enough_data, observed_ms }: Diagnosis, overMs = 0): Block[] {
  const notes = findings.map(({ rule, subject, severity, from_ms, to_ms, evidence, advice, verification }): Block => {
    const when =
      from_ms === null || to_ms === null ? "" : `, from ${formatMoment(from_ms)} to ${formatMoment(to_ms)} UTC`;
    if (severity === "alarm" && to_ms !== null && to_ms < overMs)
      return {
        type: "note",
        level: "over",
        text: `${rule}: ${subject}${when}\nThis was said at the time: "${evidence} ${advice}"`,
      };
    const lines = [`${rule}: ${subject}${when}`, evidence, advice, verification?.summary ?? []].flat();
    return { type: "note", level: severity === "alarm" ? "alarm" : "info", text: lines.join("\n") };
  });
  const failure = findDoubt(doubts, "job_failed");
  const healthy = enough_data && !findings.some(isAlarm) && failure === undefined;
  return [
    ...(failure ? [{ type: "note", level: "alarm", text: failure.message } as const] : []),
    ...(healthy ? [{ type: "text", text: `No alarm in ${formatDurationMs(observed_ms)}.` } as const] : []),
    ...notes,
    ...doubts.filter((one) => one !== failure).map(doubtNote),
  ];
}

/** A module's stages or a group's partitions, over all the time that they were watched. */
export function overviewBlocks({ system, intervals }: Timeline): Block[] {
  if (intervals.length === 0) return [];
  if (system === "kafka") return [partitionTable(intervals)];
  if (system === "program") return programBlocks(intervals);
  const whole = intervalsOf([intervals[0].before, intervals[intervals.length - 1].after]);
  return system === "node" && whole.length > 0 ? [operatorTable(whole)] : [];
}

export function diagnosisDocument(diagnosis: Diagnosis, timeline: Timeline): Document {
  return { title: `Diagnosis of ${diagnosis.job}`, blocks: [...findingBlocks(diagnosis), ...overviewBlocks(timeline)] };
}
