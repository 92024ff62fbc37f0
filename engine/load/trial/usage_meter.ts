// What the target's process uses during the measured phase.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { nowUs } from "../../runtime/clock.ts";
import { treeUsage } from "../../runtime/usage.ts";
import type { Target } from "../target.ts";
import { type Progress, UNKNOWN_USAGE } from "./trial_sample.ts";

const LOOP_DELAY_PERIOD_MS = 5;

function usageOf({ pid }: Target): { cpuMs: number; residentBytes: number } | null {
  if (pid !== process.pid) return pid === undefined ? null : treeUsage(pid);
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000, residentBytes: process.memoryUsage.rss() };
}

export class UsageMeter {
  readonly #target: Target;
  readonly #cpuAtStartMs: number;
  readonly #loopDelay = monitorEventLoopDelay({ resolution: LOOP_DELAY_PERIOD_MS });
  readonly #startUs = nowUs();
  #offering = true;
  #seen = UNKNOWN_USAGE;

  constructor(target: Target) {
    this.#target = target;
    this.#cpuAtStartMs = usageOf(target)?.cpuMs ?? 0;
    this.#loopDelay.enable();
  }

  /** Once the process has ended, this is the last reading of it. */
  read(): Progress["usage"] {
    const usage = usageOf(this.#target);
    if (usage === null) return this.#seen;
    // The monitor's own period is part of each reading.
    const loopDelayMs = Math.max(0, this.#loopDelay.percentile(99) / 1e6 - LOOP_DELAY_PERIOD_MS);
    const cpuMs = usage.cpuMs - this.#cpuAtStartMs;
    this.#seen = {
      cpuMs,
      cores: this.#offering ? (cpuMs * 1000) / (nowUs() - this.#startUs) : this.#seen.cores,
      residentBytes: Math.max(usage.residentBytes, this.#seen.residentBytes ?? 0),
      loopDelayP99Ms: this.#target.sharedCostUs === undefined ? null : loopDelayMs,
    };
    return this.#seen;
  }

  /** CPU time goes on to the last row. The cores in use are those under the load. */
  endOffer(): void {
    this.read();
    this.#offering = false;
  }

  stop(): void {
    this.#loopDelay.disable();
  }
}
