// From what a user asked for to a trial: which adapter, which rows, which schedule.
import { existsSync } from "node:fs";
import { InputError } from "../base/errors.ts";
import type { Job } from "../job/job.ts";
import { type Feed, generatedRows, moduleRows, type RowSupply, scheduled } from "../load/feeds/feed.ts";
import { fileRows } from "../load/feeds/replay.ts";
import { type Timing, timedFeeds } from "../load/feeds/timed_replay.ts";
import type { OpenTarget } from "../load/target.ts";
import { fixedRate, ramp } from "../load/timetable.ts";
import type { TrialHooks } from "../load/trial/trial.ts";
import type { Rates, TrialPlan } from "../load/trial/trial_sample.ts";
import { importModule } from "../runtime/build/build.ts";
import type { RowFileOptions } from "../tables/row_file.ts";
import { execTarget } from "./exec.ts";
import { moduleTarget } from "./module.ts";
import { tcpTarget } from "./tcp.ts";

/** Until a target has answered, it gets no more rows a second than this. */
const PROBE_RATE = 200;

export interface TrialRequest {
  /** A path or an address. A benchmark may also give the pipeline itself. */
  target?: unknown;
  exec?: string;
  params: Record<string, unknown>;
  plan: TrialPlan;
  /** Unset with `timing`. */
  rates?: Rates;
  /** The length of an unpaced trial. */
  rowCount?: number;
  warmupMs: number;
  payloadSize: number;
  rowsModule?: string;
  from?: { path: string; options: RowFileOptions; timing?: Timing };
}

/** An address without its credentials and settings, which is safe to store. */
export function targetName({ target, exec }: Pick<TrialRequest, "target" | "exec">): string {
  if (typeof target !== "string") return exec ?? "the target";
  return /^\w+:\/\//.test(target) ? target.replace(/\/\/.*@/, "//").replace(/\?.*/, "") : target;
}

async function jobOf(path: string, params: TrialRequest["params"]): Promise<Job> {
  const { readJob, revised } = await import("../stream/client/load_job.ts");
  return revised(await readJob(path), params);
}

async function adapterOf(
  request: TrialRequest,
  onProcess?: (pid: number) => void,
): Promise<{ open: OpenTarget; rows?: () => RowSupply }> {
  const { target, exec, params, plan } = request;
  const name = targetName(request);
  if (exec !== undefined) return { open: execTarget(exec, params, onProcess) };
  if (typeof target !== "string") return { open: moduleTarget(target, name, params, plan.paced) };
  if (/^\w+:\/\//.test(target)) {
    const url = URL.canParse(target) ? new URL(target) : undefined;
    if (url?.protocol === "tcp:") return { open: tcpTarget(url, plan.timeoutMs) };
    if (url?.protocol === "nats:") return { open: (await import("./brokers/nats.ts")).natsTarget(url, plan.timeoutMs) };
    throw new InputError(
      `Cannot drive ${name}: an address is tcp://HOST:PORT or nats://HOST:PORT/SUBJECT?out=SUBJECT.`,
    );
  }
  if (!existsSync(target))
    throw new InputError(
      `Cannot drive ${target}: there is no such file. Name a job file, a module or an address, or use --exec.`,
    );
  if (/\.(ya?ml|json)$/i.test(target)) {
    const job = await jobOf(target, params);
    const { jobTarget, sourceRows } = await import("./job.ts");
    return { open: jobTarget(job, plan.timeoutMs), rows: sourceRows(job) };
  }
  const { default: exported } = await importModule(target);
  return { open: moduleTarget(Object(exported).default ?? exported, name, params, plan.paced) };
}

export async function prepareTrial(
  request: TrialRequest,
  onProcess?: (pid: number) => void,
): Promise<{ open: OpenTarget; feedFor: TrialHooks["feedFor"] }> {
  const { from, rowsModule, plan, warmupMs, rates: [first, last] = [PROBE_RATE, PROBE_RATE] } = request;
  const adapter = await adapterOf(request, onProcess);
  const timed = from?.timing && (await timedFeeds(from.path, from.options, from.timing));
  let supply = adapter.rows ?? generatedRows(request.payloadSize);
  if (rowsModule !== undefined) supply = await moduleRows(rowsModule);
  if (from !== undefined) supply = await fileRows(from.path, { ...from.options, expectedFields: from.timing?.fields });
  const steady = (rate: number, ms: number): Feed =>
    scheduled(supply(), fixedRate(rate), Math.ceil((rate * ms) / 1000));
  const durationUs = plan.durationMs && plan.durationMs * 1000;

  function feedFor(phase: Parameters<TrialHooks["feedFor"]>[0]): Feed {
    if (phase === "probe")
      return steady(Math.min(PROBE_RATE, Math.max(first, last) || PROBE_RATE), Number.POSITIVE_INFINITY);
    if (timed) return timed(phase === "warmup" ? warmupMs * 1000 : durationUs);
    if (phase === "warmup") return steady(first, warmupMs);
    if (!plan.paced) return scheduled(supply(), fixedRate(0), request.rowCount ?? 0);
    if (first === last) return steady(first, plan.durationMs ?? 0);
    return scheduled(
      supply(),
      ramp(first, last, durationUs ?? 0),
      Math.ceil(((first + last) * (durationUs ?? 0)) / 2e6),
    );
  }
  return { open: adapter.open, feedFor };
}
