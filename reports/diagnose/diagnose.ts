import type { Diagnosis, Finding } from "../../engine/formats/diagnosis.ts";
import type { Block, Document } from "../render/document.ts";
import { formatDurationMs } from "../render/numbers.ts";
import { hotOperator, skew, slowSink, sourceBound } from "./bottlenecks.ts";
import { MIN_EPISODE_MS, MIN_INTERVALS, type Timeline } from "./episodes.ts";
import { lateRowWarnings } from "./intervals.ts";
import { checkpointsFailing, congestion, restarting, waitingOnInput, watermarkStalled } from "./progress.ts";
import { cacheMisses, compactionBacklog, cpuSaturated, memoryPressure, memorySpare } from "./resources.ts";

/** Most important first: what stops a job, then what it is short of, and last where that shows. */
const RULES = [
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
  slowSink,
  hotOperator,
  sourceBound,
  memorySpare,
];

export function mostImportantFirst(findings: Finding[]): Finding[] {
  return findings.toSorted((a, b) => Number(a.severity === "note") - Number(b.severity === "note"));
}

function warningsOf({ intervals, observedMs, snapshots }: Timeline, enough: boolean): string[] {
  const latest = snapshots.at(-1);
  const neededMs = Math.max(MIN_EPISODE_MS, (MIN_INTERVALS * observedMs) / intervals.length || 0);
  return [
    !enough &&
      `There is not enough data: ${formatDurationMs(observedMs)} in ${intervals.length} intervals. Record at least ${formatDurationMs(neededMs)}, in ${MIN_INTERVALS + 1} snapshots or more.`,
    (latest?.storage.pending_compaction_bytes ?? 0) > 0 &&
      observedMs <= 600_000 &&
      "There is not enough data to judge compaction: record more than 10 minutes.",
    latest?.status === "failed" && `The job failed: ${latest.failure}`,
    ...lateRowWarnings(latest?.operators ?? []),
  ].filter((warning) => typeof warning === "string");
}

/** `fromJobFile` are the findings that needed no recording. */
export function diagnose(timeline: Timeline, fromJobFile: Finding[] = []): Diagnosis {
  const enough = timeline.intervals.length >= MIN_INTERVALS && timeline.observedMs >= MIN_EPISODE_MS;
  // A job that keeps restarting gives no steady interval, and needs none.
  const measured = (enough ? RULES : [restarting]).flatMap((rule) => rule(timeline));
  const [alarms, notes] = ["alarm", "note"].map((severity) =>
    measured.filter((finding) => finding.severity === severity),
  );
  return {
    kind: "diagnosis",
    version: 1,
    job: timeline.snapshots.at(-1)?.job ?? "",
    observed_ms: timeline.observedMs,
    enough_data: enough,
    findings: [...alarms, ...fromJobFile, ...notes],
    warnings: warningsOf(timeline, enough),
  };
}

export function findingBlocks({ findings, warnings, enough_data, observed_ms }: Diagnosis): Block[] {
  const clock = (ms: number): string => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
  const notes = findings.map(({ rule, subject, severity, from_ms, to_ms, evidence, advice, verification }): Block => {
    const when = from_ms === null || to_ms === null ? "" : `, from ${clock(from_ms)} to ${clock(to_ms)} UTC`;
    const lines = [`${rule}: ${subject}${when}`, evidence, advice, verification?.summary ?? []].flat();
    return { type: "note", level: severity === "alarm" ? "alarm" : "info", text: lines.join("\n") };
  });
  const healthy = enough_data && findings.every(({ severity }) => severity === "note");
  return [
    ...(healthy ? [{ type: "text", text: `No alarm in ${formatDurationMs(observed_ms)}.` } as const] : []),
    ...notes,
    ...warnings.map((text): Block => ({ type: "note", level: "warning", text })),
  ];
}

export function diagnosisDocument(diagnosis: Diagnosis): Document {
  return { title: `Diagnosis of ${diagnosis.job}`, blocks: findingBlocks(diagnosis) };
}
