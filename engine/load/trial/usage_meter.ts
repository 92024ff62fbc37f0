// What the target's process and the host use during the measured phase.
import { cpus } from "node:os";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { nowUs } from "../../runtime/clock.ts";
import { hostBusyMs, type ThreadTimes, treeTimesByThread, treeUsage } from "../../runtime/usage.ts";
import type { Target } from "../target.ts";

const LOOP_DELAY_PERIOD_MS = 5;

/** Each is null where it cannot be seen. */
export interface TrialUsage {
  cpuMs: number | null;
  /** The last reading, and the highest. */
  residentBytes: number | null;
  peakResidentBytes: number | null;
  loopDelayP99Ms: number | null;
  /** These are of the time under load. */
  cores: number | null;
  busiestThreadShare: number | null;
  coreWaitShare: number | null;
  /** Of the host's cores: in use, and in use by neither Weir nor the target. */
  hostShare: number | null;
  othersShare: number | null;
}

export const UNKNOWN_USAGE: TrialUsage = {
  cpuMs: null,
  residentBytes: null,
  peakResidentBytes: null,
  loopDelayP99Ms: null,
  cores: null,
  busiestThreadShare: null,
  coreWaitShare: null,
  hostShare: null,
  othersShare: null,
};

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function usageOf(pid: number | undefined): { cpuMs: number; residentBytes: number } | null {
  if (pid === process.pid) return { cpuMs: ownCpuMs(), residentBytes: process.memoryUsage.rss() };
  return pid === undefined ? null : treeUsage(pid);
}

interface Counters {
  targetMs: number;
  ownMs: number;
  hostMs: number | null;
  byThread: ThreadTimes;
  atUs: number;
}

function countersOf(pid: number | undefined): Counters {
  return {
    targetMs: usageOf(pid)?.cpuMs ?? 0,
    ownMs: ownCpuMs(),
    hostMs: hostBusyMs(),
    byThread: pid === undefined ? new Map() : treeTimesByThread(pid),
    atUs: nowUs(),
  };
}

export class UsageMeter {
  readonly #pid: number | undefined;
  readonly #sharesThread: boolean;
  readonly #atStart: Counters;
  readonly #loopDelay = monitorEventLoopDelay({ resolution: LOOP_DELAY_PERIOD_MS });
  #offering = true;
  #seen = UNKNOWN_USAGE;

  constructor(target: Target, pid = target.pid) {
    this.#pid = pid;
    this.#sharesThread = target.sharedCostUs !== undefined && pid === process.pid;
    this.#atStart = countersOf(pid);
    this.#loopDelay.enable();
  }

  /** Once the process has ended, this is the last reading of it. */
  read(): TrialUsage {
    const usage = usageOf(this.#pid);
    if (usage === null) return this.#seen;
    // The monitor's own period is part of each reading.
    const loopDelayMs = Math.max(0, this.#loopDelay.percentile(99) / 1e6 - LOOP_DELAY_PERIOD_MS);
    const cpuMs = usage.cpuMs - this.#atStart.targetMs;
    this.#seen = {
      ...this.#seen,
      cpuMs,
      cores: this.#offering ? (cpuMs * 1000) / (nowUs() - this.#atStart.atUs) : this.#seen.cores,
      residentBytes: usage.residentBytes,
      peakResidentBytes: Math.max(usage.residentBytes, this.#seen.peakResidentBytes ?? 0),
      loopDelayP99Ms: this.#sharesThread ? loopDelayMs : null,
    };
    return this.#seen;
  }

  /** CPU time goes on to the last row. The shares are those under the load. */
  endOffer(): void {
    const { cpuMs } = this.read();
    this.#offering = false;
    const before = this.#atStart;
    const after = countersOf(this.#pid);
    const spanMs = (after.atUs - before.atUs) / 1000;
    const largestShare = (time: "cpuMs" | "waitMs"): number => {
      const spentMs = [...after.byThread].map(
        ([thread, now]) => now[time] - (before.byThread.get(thread)?.[time] ?? 0),
      );
      return Math.min(1, Math.max(...spentMs) / spanMs);
    };
    if (after.byThread.size > 0)
      this.#seen = { ...this.#seen, busiestThreadShare: largestShare("cpuMs"), coreWaitShare: largestShare("waitMs") };
    if (before.hostMs === null || after.hostMs === null) return;
    const shareOf = (ms: number): number => Math.min(1, Math.max(0, ms / spanMs / cpus().length));
    const hostMs = after.hostMs - before.hostMs;
    const driverMs = this.#pid === process.pid ? 0 : after.ownMs - before.ownMs;
    const othersShare = cpuMs === null ? null : shareOf(hostMs - driverMs - cpuMs);
    this.#seen = { ...this.#seen, hostShare: shareOf(hostMs), othersShare };
  }

  stop(): void {
    this.#loopDelay.disable();
  }
}
