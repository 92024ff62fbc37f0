// Why the limit is where it is, from what was seen in the trial just above it.

import type { Limit } from "../../formats/capacity.ts";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import { worstRoute } from "../routes/route_verdicts.ts";
import { tooManyFailed } from "../trial/plan.ts";
import { BUSY_HOST, percentOf, WAITING_SHARE } from "../trial/verdict.ts";

/** A thread that is busy for more of its time has none to spare. */
const FULL_SHARE = 0.85;

function memoryLimit({ warnings = [], failure, fell_behind_at_ms }: PipelineSample): Limit | undefined {
  // Any backlog takes memory. So memory is the cause only if the target died, or kept up at first.
  if (!warnings.some(({ code }) => code === "memory_growth") || !(failure || fell_behind_at_ms)) return undefined;
  return { cause: "memory", message: "Its memory grew steadily until it fell behind. Look for a leak with a soak." };
}

function usageLimit(sample: PipelineSample): Limit {
  const { target_busiest_thread_share: busiest, target_cpu_cores: cores, host_others_share: others } = sample;
  const host = sample.host_busy_share ?? 0;
  const used = `it used ${cores?.toFixed(2)} cores, and its busiest thread worked ${percentOf(busiest ?? 0)} of the time`;
  // A full host holds back only a target that wants a core.
  const wantedShare = (busiest ?? 1) + (sample.target_core_wait_share ?? 1);
  const hostIsFull = host >= BUSY_HOST.share && wantedShare >= WAITING_SHARE;
  if ((busiest ?? 0) >= FULL_SHARE)
    return {
      cause: "cpu",
      message: `Its CPU is full: ${used}. Make a row cheaper, or spread the rows over more threads.`,
    };
  if (hostIsFull) {
    const taken = typeof others === "number" ? `, ${percentOf(others)} by processes other than it and Weir` : "";
    return {
      cause: "host",
      message: `The host is full: ${percentOf(host)} of its CPU was in use${taken}. It may sustain more where it has more cores.`,
    };
  }
  if (typeof busiest !== "number")
    return { cause: "unknown", message: "Weir cannot see its process. If that runs on this host, name it with --pid." };
  if (busiest < WAITING_SHARE)
    return {
      cause: "waiting",
      message: `It mostly waits: ${used}. Look at what it calls, and at how many rows it lets in at once.`,
    };
  return { cause: "unknown", message: `It neither fills its CPU nor mostly waits: ${used}.` };
}

export function limitOf(sample: PipelineSample, maxErrorShare: number): Limit {
  const { failed_rows = 0, sent_rows = 0, failures_by_cause = {} } = sample;
  const route = Number(sample.routes?.length) > 1 ? { route: worstRoute(sample.routes ?? [])?.route } : {};
  if (tooManyFailed(failed_rows, sent_rows, maxErrorShare)) {
    const causes = Object.keys(failures_by_cause).slice(0, 3).join(", ");
    return { cause: "errors", message: `Errors begin there (${causes}).`, ...route };
  }
  return { ...(memoryLimit(sample) ?? usageLimit(sample)), ...route };
}
