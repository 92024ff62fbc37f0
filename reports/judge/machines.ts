import { type Doubt, doubt } from "../../engine/base/doubt.ts";
import type { Environment, Result } from "../../engine/formats/report.ts";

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

export function environmentDoubts(baseline: Environment, candidate: Environment): Doubt[] {
  const fields = { runtime: "runtimes", platform: "platforms", cpu_quota_cores: "CPU quotas", flags: "flags" } as const;
  return Object.entries(fields).flatMap(([field, noun]) => {
    const values = differing(field as keyof typeof fields, baseline, candidate);
    return values ? [doubt("environment_differs", noun, values)] : [];
  });
}

/** Why two results of one name did not measure the same thing, if they recorded that. */
export function planMismatch(baseline: Result, candidate: Result): string | null {
  for (const [name, before] of Object.entries(baseline.plan ?? {})) {
    const after = candidate.plan?.[name] ?? before;
    if (after !== before) return `the settings of ${name} differ (${before} and ${after}): run both with the same`;
  }
  return null;
}
