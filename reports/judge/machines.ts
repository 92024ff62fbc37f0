// Whether a difference between two stored runs may be the machine's and not the code's.

import { median } from "simple-statistics";
import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { Comparison } from "../../engine/formats/comparison.ts";
import type { Environment } from "../../engine/formats/report.ts";
import { formatNumber } from "../render/numbers.ts";

const MIN_BENCHMARKS = 3;
const NEARLY_ALL = 0.8;
const REFERENCE_TOLERANCE = 0.05;

type Side = Comparison["baseline"];

function differing(field: keyof Environment, baseline: Environment, candidate: Environment): string | null {
  const before = baseline[field];
  const after = candidate[field];
  return before === null || after === null || String(before) === String(after) ? null : `${before} and ${after}`;
}

/** The cores within a container's quota. Older reports from Node 22.12 or later have only this number as `cores`. */
export function coresWithinQuota({ cores, cpu_quota_cores }: Environment): number | null {
  return cores && cpu_quota_cores ? Math.min(cores, Math.max(1, Math.floor(cpu_quota_cores))) : cores;
}

/** Why nothing can be compared between these machines, if that is known. */
export function machineMismatch(baseline: Environment, candidate: Environment): string | null {
  const model = differing("cpu_model", baseline, candidate);
  const cores =
    coresWithinQuota(baseline) === coresWithinQuota(candidate) ? null : differing("cores", baseline, candidate);
  const cause = model ? `the CPU models differ (${model})` : cores && `the core counts differ (${cores})`;
  return cause && `${cause}: measure both on one machine`;
}

export function environmentWarnings(baseline: Environment, candidate: Environment): Doubt[] {
  const fields = { runtime: "runtimes", platform: "platforms", cpu_quota_cores: "CPU quotas", flags: "flags" } as const;
  return Object.entries(fields).flatMap(([field, noun]) => {
    const values = differing(field as keyof typeof fields, baseline, candidate);
    return values ? [doubt("environment_differs", noun, values)] : [];
  });
}

/** The same clean commit, run in the same way. Another runtime or other flags are a change, as another commit is. */
export function nothingChanged(baseline: Side, candidate: Side): boolean {
  const clean = !baseline.environment.dirty && !candidate.environment.dirty;
  const alike = environmentWarnings(baseline.environment, candidate.environment).length === 0;
  return clean && alike && baseline.commit !== null && baseline.commit === candidate.commit;
}

/** 1 when the candidate's host ran the reference loop faster, -1 when slower, 0 when alike; null when not known. */
export function referenceShift(baseline: Environment, candidate: Environment): number | null {
  if (!baseline.reference_loop_ns || !candidate.reference_loop_ns) return null;
  const distance = Math.log(baseline.reference_loop_ns / candidate.reference_loop_ns);
  return Math.abs(distance) < REFERENCE_TOLERANCE ? 0 : Math.sign(distance);
}

/** 1 when nearly all of these changes are favourable, -1 when nearly all are not, else 0. */
export function commonShift(changesPercent: number[], thresholdPercent: number): number {
  if (changesPercent.length < MIN_BENCHMARKS) return 0;
  const typical = median(changesPercent);
  const along = changesPercent.filter((change) => change * Math.sign(typical) >= thresholdPercent / 2);
  const large = Math.abs(typical) >= thresholdPercent;
  return large && along.length >= NEARLY_ALL * changesPercent.length ? Math.sign(typical) : 0;
}

export function hostWarnings(shift: number, baseline: Side, candidate: Side): Doubt[] {
  const reference = referenceShift(baseline.environment, candidate.environment);
  const [before, after] = [baseline, candidate].map(({ environment }) => formatNumber(environment.reference_loop_ns));
  const loop = `The reference loop ${reference === 0 ? "held steady" : "moved"} (${before} to ${after} ns)`;
  if (shift === 0) return reference ? [doubt("reference_shift", `${before} to ${after} ns`)] : [];
  const sentences = [
    `Nearly every benchmark became ${shift > 0 ? "faster" : "slower"} at once: the host may differ.`,
    reference !== null && `${loop}, which points ${reference === shift ? "to" : "away from"} the host.`,
    nothingChanged(baseline, candidate) && "Both sides are the same clean commit, so the run is inconclusive.",
  ];
  return [doubt("host_shift", sentences.filter(Boolean).join(" "))];
}
