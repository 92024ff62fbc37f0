// Runs one trial in a fresh process, and keeps what it had seen if that process hangs or dies.

import { doubt } from "../base/doubt.ts";
import { InputError } from "../base/errors.ts";
import type { LoadShard } from "../formats/load_shard.ts";
import type { PipelineSample } from "../formats/pipeline_sample.ts";
import type { Snapshot } from "../formats/recording.ts";
import { storedShard } from "../load/shards/store.ts";
import { IntervalLog } from "../load/trial/interval_log.ts";
import { LAST_WORDS_CHARACTERS } from "../load/trial/link.ts";
import { nothingYet } from "../load/trial/progress.ts";
import { sampleOfTrial } from "../load/trial/trial_sample.ts";
import { adoptGroup, startNode } from "../runtime/process.ts";
import type { HostMessage } from "./host.ts";
import { type TrialRequest, targetName } from "./request.ts";

/** Building and loading a module, and its `start`, may take this much longer than an answer. */
const STARTUP_MS = 20_000;

export interface Outcome {
  sample: PipelineSample;
  log: IntervalLog;
  profile: unknown;
  /** One for each cause. They may hold anything, so they are shown and never stored. */
  failingReplies?: Map<string, string>;
  shard?: LoadShard;
}

interface Watching {
  profile?: boolean;
  onSnapshot?(snapshot: Snapshot): void;
  /** Resolves when a target that the tool has started ends. */
  failure?: Promise<string>;
}

export async function hostedTrial(
  request: TrialRequest,
  signal: AbortSignal,
  { profile = false, onSnapshot, failure }: Watching = {},
): Promise<Outcome> {
  const { plan, rates, shard } = request;
  const child = await startNode(new URL("./host.ts", import.meta.url), { serialization: "advanced" });
  const log = new IntervalLog(plan.durationMs);
  let progress = nothingYet();
  const endings: HostMessage[] = [];
  let endGroup = (): void => {};
  const onHang = (): void => {
    endings.push({
      type: "failed",
      message: `it hung, blocking its thread or never starting, for ${plan.timeoutMs / 1000} s or more. If it is only slow, raise --timeout`,
    });
    void child.stop(0);
  };
  let watchdog = setTimeout(onHang, plan.timeoutMs + STARTUP_MS);
  const interrupt = (): void => {
    child.process.send("stop", () => {});
    setTimeout(() => child.stop(0), 2000).unref();
  };
  signal.addEventListener("abort", interrupt);
  child.process.on("message", (message: HostMessage) => {
    if (message.type === "process") endGroup = adoptGroup(message.pid);
    else if (message.type === "snapshot") onSnapshot?.(message.snapshot);
    else if (message.type !== "progress") endings.push(message);
    if (!("progress" in message)) return;
    progress = message.progress;
    log.add(progress, message.type === "done");
    clearTimeout(watchdog);
    watchdog = setTimeout(onHang, plan.timeoutMs + 1000);
  });
  child.process.send({ ...request, profile }, () => {});
  let death: string | undefined;
  void failure?.then((cause) => {
    death = cause;
    if (child.process.connected) interrupt();
  });
  const exit = await child.exited;
  clearTimeout(watchdog);
  signal.removeEventListener("abort", interrupt);
  endGroup();

  const last = endings.at(0);
  if (last?.type === "refused") throw new InputError(last.message);
  if (last?.type !== "done") {
    const cause =
      last && "message" in last ? last.message : `its process ended with ${exit.signal ?? `exit code ${exit.code}`}`;
    Object.assign(progress.state, signal.aborted ? { cut: true } : { failure: cause });
  }
  const lastWords = child.outputTail().trim().slice(-LAST_WORDS_CHARACTERS);
  if (progress.state.failure !== null && lastWords) progress.state.failure += `. Its output ended with:\n${lastWords}`;
  // Whatever the trial made of it, this is the cause.
  if (death !== undefined && !signal.aborted) progress.state.failure = death;
  const share = (rate: number): number => rate / (shard?.count ?? 1);
  const steps = plan.steps?.map((step) => ({ ...step, from: share(step.from), to: share(step.to) }));
  const sample = sampleOfTrial(
    progress,
    { ...plan, steps },
    rates ? [share(rates[0]), share(rates[1])] : null,
    log.timeline,
  );
  if (signal.aborted) {
    Object.assign(sample, { keeps_up: null, sustainable: null, driver_limited: false, reason: "it was interrupted" });
    const others = (sample.warnings ?? []).filter(({ code }) => code !== "driver_limited");
    sample.warnings = [...others, doubt("interrupted", "before its end, so no verdict rests on these figures")];
  }
  return {
    sample,
    log,
    failingReplies: progress.failingReplies,
    shard: shard && storedShard({ shard, plan, rates, target: targetName(request) }, progress, sample),
    profile: last?.type === "done" ? last.profile : undefined,
  };
}
