import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { Diagnosis, Finding } from "../../engine/formats/diagnosis.ts";
import { lateRowDoubts } from "../../engine/formats/recording.ts";
import { formatDurationMs } from "../render/numbers.ts";
import { limits, parallelismSpare, skew, sourceBound } from "./bottlenecks.ts";
import { type Goal, MIN_EPISODE_MS, MIN_INTERVALS, type Timeline } from "./episodes.ts";
import { missingData } from "./missing.ts";
import { growingLag, partitionSkew, stalledPartition, unjudgedPartitions } from "./partitions.ts";
import { remoteLimits, waitsInTurn } from "./program/remotes.ts";
import { hotFunction, threadPoolFull } from "./program/threads.ts";
import { unseenInProgram } from "./program/unseen.ts";
import { checkpointsFailing, congestion, restarting, waitingOnInput, watermarkStalled } from "./progress.ts";
import {
  COMPACTION_MS,
  cacheMisses,
  compactionBacklog,
  cpuSaturated,
  memoryPressure,
  memorySpare,
} from "./resources.ts";
import { ignoresBackpressure, stageLimits, unreachedStages } from "./stages.ts";

export const DEFAULT_GOAL: Goal = { utilisation: 0.8 };

/** Most important first: what stops a job, then what it is short of, and last where that shows. */
const JOB_RULES = [
  restarting,
  congestion,
  checkpointsFailing,
  waitingOnInput,
  watermarkStalled,
  memoryPressure,
  compactionBacklog,
  cacheMisses,
  skew,
  cpuSaturated,
  limits,
  sourceBound,
  memorySpare,
];
const STAGE_RULES = [ignoresBackpressure, stageLimits];
const PROGRAM_RULES = [hotFunction, threadPoolFull, remoteLimits, waitsInTurn];
const GROUP_RULES = [stalledPartition, partitionSkew, growingLag];

export const isAlarm = ({ severity }: Finding): boolean => severity === "alarm";

function findingsIn(timeline: Timeline, goal: Goal, long: boolean): Finding[] {
  const { system } = timeline;
  if (system === "node") return long ? STAGE_RULES.flatMap((rule) => rule({ ...timeline, system }, goal)) : [];
  if (system === "kafka") return long ? GROUP_RULES.flatMap((rule) => rule({ ...timeline, system }, goal)) : [];
  if (system === "program") return long ? PROGRAM_RULES.flatMap((rule) => rule({ ...timeline, system }, goal)) : [];
  const job = { ...timeline, system };
  // A job that keeps restarting gives no steady interval, and needs none.
  if (!long) return restarting(job, goal);
  const findings = JOB_RULES.flatMap((rule) => rule(job, goal));
  return findings.some(isAlarm) ? findings : [...findings, ...parallelismSpare(job, goal)];
}

/** Why "No alarm" cannot be said. */
function gapsIn(timeline: Timeline, long: boolean): Doubt[] {
  const { intervals, observedMs, snapshots } = timeline;
  const neededMs = Math.max(MIN_EPISODE_MS, (MIN_INTERVALS * observedMs) / intervals.length || 0);
  const had = `: ${formatDurationMs(observedMs)} in ${intervals.length} intervals`;
  const needed = `Record at least ${formatDurationMs(neededMs)}, in ${MIN_INTERVALS + 1} snapshots or more`;
  const short = doubt("not_enough_data", had, needed);
  return [...(long ? unjudgedPartitions(timeline) : [short]), ...missingData(snapshots)];
}

function otherDoubtsOf(timeline: Timeline): Doubt[] {
  const latest = timeline.snapshots.at(-1);
  const isCompacting = (latest?.storage.pending_compaction_bytes ?? 0) > 0;
  return [
    ...(isCompacting && timeline.observedMs <= COMPACTION_MS ? [doubt("compaction_unjudged")] : []),
    ...(latest?.status === "failed" ? [doubt("job_failed", String(latest.failure))] : []),
    ...lateRowDoubts(latest?.operators ?? []),
    ...unreachedStages(timeline),
  ];
}

/** `fromJobFile` are the findings that needed no recording. */
export function diagnose(timeline: Timeline, fromJobFile: Finding[] = [], goal = DEFAULT_GOAL): Diagnosis {
  const long = timeline.intervals.length >= MIN_INTERVALS && timeline.observedMs >= MIN_EPISODE_MS;
  const measured = findingsIn(timeline, goal, long);
  const gaps = [...gapsIn(timeline, long), ...unseenInProgram(timeline, measured.some(isAlarm))];
  const doubts = [...gaps, ...otherDoubtsOf(timeline)];
  return {
    kind: "diagnosis",
    version: 1,
    job: (timeline.intervals.at(-1)?.after ?? timeline.snapshots.at(-1))?.job ?? "",
    observed_ms: timeline.observedMs,
    enough_data: gaps.length === 0,
    findings: [...measured.filter(isAlarm), ...fromJobFile, ...measured.filter((finding) => !isAlarm(finding))],
    warnings: doubts.map(({ message }) => message),
    doubts,
  };
}
