// The program of a trial's own process. The tool watches it from outside, so a target that hangs it is still reported.
import { InputError, RunFailure } from "../base/errors.ts";
import type { Snapshot } from "../formats/recording.ts";
import type { Progress } from "../load/trial/progress.ts";
import { TrialRun } from "../load/trial/trial.ts";
import { installLoaders } from "../runtime/build/loaders.ts";
import { prepareTrial, type TrialRequest } from "./request.ts";
import { describeThrown } from "./stages/ends.ts";

export type HostMessage =
  | { type: "process"; pid: number }
  | { type: "snapshot"; snapshot: Snapshot }
  | { type: "progress"; progress: Progress }
  | { type: "done"; progress: Progress; profile: unknown }
  | { type: "failed" | "refused"; message: string };

const send = (message: HostMessage, then?: () => void): void =>
  void process.send?.(message, undefined, undefined, then);
const finish = (message: HostMessage): void => send(message, () => process.exit(0));

async function serve(request: TrialRequest & { profile: boolean }): Promise<void> {
  const interrupt = new AbortController();
  process.once("message", () => interrupt.abort());
  const profiler = request.profile
    ? (await import("../harness/profile/profiler_stacks.ts")).default({ by: "time" })
    : undefined;
  const { open, feedFor } = await prepareTrial(request, {
    onProcess: (pid) => send({ type: "process", pid }),
    onSnapshot: (snapshot) => send({ type: "snapshot", snapshot }),
  });
  const trial = new TrialRun(request.plan, {
    feedFor,
    profiler,
    signal: interrupt.signal,
    onProgress: (progress) => send({ type: "progress", progress }),
  });
  process.on("uncaughtException", (thrown) => trial.fail(describeThrown(thrown)));
  finish({ type: "done", progress: await trial.run(open), profile: await profiler?.finish() });
}

installLoaders();
process.on("disconnect", () => process.exit(1));
process.once("message", (request) =>
  serve(request as TrialRequest & { profile: boolean }).catch((thrown) => {
    const own = thrown instanceof InputError;
    finish({
      type: own ? "refused" : "failed",
      message: own || thrown instanceof RunFailure ? thrown.message : describeThrown(thrown),
    });
  }),
);
