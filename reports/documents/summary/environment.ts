import { formatCount } from "../../../engine/base/count.ts";
import type { Report } from "../../../engine/formats/report.ts";
import { formatBytes } from "../../render/numbers.ts";

/** A hash is shortened as git shows it, and any other name is kept. */
export function shortCommit(commit: string): string {
  return /^[0-9a-f]{20,}$/.test(commit) ? commit.slice(0, 10) : commit;
}

/** What is known of where a run was measured, in one line. */
export function describeRun({ commit, environment }: Pick<Report, "commit" | "environment">): string {
  const { dirty, runtime, cpu_model, cores, cpu_quota_cores, memory_bytes, platform, runner } = environment;
  return [
    commit && `commit ${shortCommit(commit)}${dirty ? " with uncommitted changes" : ""}`,
    runtime,
    cpu_model,
    cores && formatCount(cores, "core"),
    cpu_quota_cores && `a quota of ${formatCount(cpu_quota_cores, "core")}`,
    memory_bytes && formatBytes(memory_bytes),
    platform,
    runner,
  ]
    .filter(Boolean)
    .join(", ");
}
