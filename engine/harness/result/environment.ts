// The fingerprint of a run: what must be equal before two results may be compared.

import { spawnSync } from "node:child_process";
import { availableParallelism, cpus, totalmem } from "node:os";
import type { Report } from "../../formats/report.ts";
import { allowedCores } from "../../runtime/pinning.ts";
import { readSystemFile } from "../../runtime/usage.ts";
import { withHeapLimits } from "../define/side.ts";
import { referenceNs } from "./reference.ts";

/** A container's share of the machine, from either version of cgroups. */
function cpuQuotaCores(): number | null {
  const read = (name: string): string | undefined => readSystemFile(`/sys/fs/cgroup/${name}`);
  const [quota, period] = read("cpu.max")?.split(" ") ?? [read("cpu/cpu.cfs_quota_us"), read("cpu/cpu.cfs_period_us")];
  return Number(quota) > 0 ? Number(quota) / Number(period) : null;
}

/** From Node 22.12 on, `availableParallelism` is cut to a container's quota, so it would differ on one machine. */
function machineCores(): number {
  return Math.min(allowedCores().length, cpus().length) || availableParallelism();
}

export function usableCores(): number {
  return Math.min(availableParallelism(), cpuQuotaCores() ?? Number.POSITIVE_INFINITY);
}

function runner(): string {
  const { GITHUB_ACTIONS, RUNNER_ENVIRONMENT, ImageOS, GITLAB_CI, CI } = process.env;
  if (GITHUB_ACTIONS) return ["GitHub Actions", RUNNER_ENVIRONMENT, ImageOS].filter(Boolean).join(" ");
  return GITLAB_CI ? "GitLab CI" : CI ? "CI" : "local";
}

function git(folder: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync("git", ["--no-optional-locks", ...args], { cwd: folder, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** A report with no results yet, for the code in this folder. */
export async function emptyReport(folder: string, nodeArgs: string[] = [], signal?: AbortSignal): Promise<Report> {
  const commit = git(folder, "rev-parse", "HEAD") ?? null;
  // Untracked files are left out, as earlier results are among them.
  const changes = commit === null ? undefined : git(folder, "status", "--porcelain", "--untracked-files=no");
  return {
    kind: "report",
    version: 1,
    created_at: new Date().toISOString(),
    commit,
    environment: {
      dirty: changes === undefined ? null : changes !== "",
      runtime: `node ${process.version}`,
      v8: process.versions.v8,
      flags: withHeapLimits(nodeArgs),
      platform: `${process.platform} ${process.arch}`,
      cpu_model: cpus()[0]?.model.trim() ?? null,
      cores: machineCores(),
      cpu_quota_cores: cpuQuotaCores(),
      memory_bytes: totalmem(),
      runner: runner(),
      reference_loop_ns: await referenceNs("reference", signal),
    },
    warnings: [],
    results: [],
  };
}
