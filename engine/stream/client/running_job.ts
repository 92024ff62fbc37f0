// The client's end of one job: starts its tasks together, watches them, and ends them together.

import { rmSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { doubt, findDoubt } from "../../base/doubt.ts";
import { messageOf } from "../../base/errors.ts";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import type { Snapshot } from "../../formats/recording.ts";
import { doubtsOfJob } from "../../formats/recording.ts";
import type { Job } from "../../job/job.ts";
import { nowUs } from "../../runtime/clock.ts";
import { ring } from "../../runtime/park.ts";
import { Coordinator } from "../checkpoints/coordinator.ts";
import { Observer } from "../observe/observer.ts";
import { JobFailure } from "../task/stage.ts";
import { Control, type TaskMessage, type TaskSpec, taskName } from "../task/task_spec.ts";
import { sampleOf } from "./job_sample.ts";
import type { PreparedRun } from "./run_options.ts";
import { tasksOf } from "./wiring.ts";

/** A thread that does not notice a cancellation in this time is stuck in user code, and is ended. */
const CANCEL_GRACE_MS = 2000;

export interface JobResult {
  sample: PipelineSample;
  /** By operator, what each subtask's `commit` returned. */
  results: Record<string, unknown[]>;
  snapshot: Snapshot;
}

export class RunningJob {
  /** Both reject with a JobFailure, once all the job's threads have stopped. */
  readonly started: Promise<void>;
  readonly done: Promise<JobResult>;
  readonly coordinator: Coordinator | undefined;
  readonly #tasks: TaskSpec[];
  readonly #workers: Worker[];
  /** Those that have not yet closed their task. */
  readonly #open = new Set<Worker>();
  readonly #observer: Observer;
  readonly #counts = { ready: 0, ended: 0 };
  #onStart = (): void => {};
  #released = false;
  #failure: string | undefined;
  #grace: NodeJS.Timeout | undefined;
  #endUs = 0;
  #cpuAtStart = process.cpuUsage();

  constructor(job: Job, workers: Worker[], run: PreparedRun, onEnd: () => void) {
    const { checkpointFolder = "", overwrite = false, workFolder, lastCheckpointId, restoreFrom } = run;
    this.#workers = workers;
    this.#tasks = tasksOf(job, { checkpointFolder, overwrite, workFolder, lastCheckpointId, restoreFrom });
    const inject = (id: number): void => this.#signal(Control.Checkpoint, id);
    this.coordinator = checkpointFolder
      ? new Coordinator(job, workers.length, { ...run, checkpointFolder }, inject)
      : undefined;
    this.#observer = new Observer(job, this.#tasks, run);
    const tidy = (): unknown => workFolder && rmSync(workFolder, { recursive: true, force: true });
    if (workFolder) process.on("exit", tidy);
    this.done = Promise.all(workers.map((worker, at) => this.#follow(worker, this.#tasks[at]))).then(
      async (results) => {
        clearTimeout(this.#grace);
        await Promise.all([this.coordinator?.close(), this.#observer.close()]);
        process.off("exit", tidy);
        tidy();
        run.unlock();
        onEnd();
        if (this.#failure !== undefined) throw new JobFailure(`The job ${job.name} stopped: ${this.#failure}`);
        return this.#resultOf(job, results, run);
      },
    );
    this.started = Promise.race([new Promise<void>((resolve) => (this.#onStart = resolve)), this.done.then(() => {})]);
  }

  snapshot(): Snapshot {
    const hasEnded = this.#counts.ended > 0 && this.#counts.ended === this.#tasks.length;
    let status: Snapshot["status"] = hasEnded ? "finished" : "running";
    if (this.#failure) status = "failed";
    return this.#observer.snapshot({ status, failure: this.#failure, checkpoints: this.coordinator?.metrics() });
  }

  /** Ends the sources early, and lets their rows run through. No later checkpoint may pass that off as the job's end. */
  async drain(): Promise<JobResult> {
    await this.coordinator?.close();
    this.#signal(Control.Drain, 1);
    return this.done;
  }

  /** Stops at once. Output files stay unfinished, for a restore. */
  async cancel(): Promise<void> {
    this.#fail("it was cancelled");
    await this.done.catch(() => {});
  }

  #signal(cell: number, value: number): void {
    Atomics.store(this.#tasks[0].control, cell, value);
    for (const { doorbell } of this.#tasks) ring(doorbell);
  }

  #release(startUs: number | null): void {
    if (this.#released) return;
    this.#released = true;
    for (const worker of this.#workers) worker.postMessage(startUs);
  }

  #fail(message: string): void {
    if (this.#failure !== undefined || this.#open.size === 0) return;
    this.#failure = message;
    this.#release(null);
    this.#signal(Control.Cancel, 1);
    void this.coordinator?.close();
    this.#grace = setTimeout(() => [...this.#open].map((worker) => worker.terminate()), CANCEL_GRACE_MS);
  }

  #follow(worker: Worker, task: TaskSpec): Promise<unknown[]> {
    return new Promise((resolve) => {
      const finish = (results: unknown[]): void => {
        worker.off("message", onMessage).off("error", onError).off("exit", onExit);
        this.#open.delete(worker);
        resolve(results);
      };
      const onMessage = (message: TaskMessage): void =>
        message.type === "closed" ? finish(message.results) : this.#hear(message, task);
      const onError = (thrown: unknown): void =>
        this.#fail(`the thread of ${taskName(task)} failed: ${messageOf(thrown)}`);
      const onExit = (code: number): void => {
        onError(`it exited with ${code}`);
        finish([]);
      };
      this.#open.add(worker);
      worker.on("message", onMessage).on("error", onError).on("exit", onExit).postMessage(task);
    });
  }

  #hear(message: Exclude<TaskMessage, { type: "closed" }>, task: TaskSpec): void {
    if (message.type === "failed") this.#fail(message.message);
    else if (message.type === "checkpoint") this.coordinator?.acknowledge(task.index, message);
    else if (message.type !== "ended") this.#observer.hear(task.index, message);
    if (message.type !== "ready" && message.type !== "ended") return;
    if (++this.#counts[message.type] < this.#tasks.length || this.#failure !== undefined) return;
    if (message.type === "ready") {
      this.#cpuAtStart = process.cpuUsage();
      this.#observer.startUs = nowUs();
      this.#release(this.#observer.startUs);
      this.coordinator?.start();
      this.#onStart();
    } else {
      this.#endUs = nowUs();
      // A last checkpoint makes restoring a job that has ended harmless.
      void Promise.resolve(this.coordinator?.finish()).then(() => this.#signal(Control.Commit, 1));
    }
  }

  #resultOf(job: Job, byTask: unknown[][], run: PreparedRun): JobResult {
    const results = Object.fromEntries(
      job.nodes.map((node) => {
        const at = job.nodes.filter(({ chain }) => chain === node.chain).indexOf(node);
        return [
          node.name,
          this.#tasks.filter(({ chain }) => chain === node.chain).map(({ index }) => byTask[index][at]),
        ];
      }),
    );
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const snapshot = this.snapshot();
    const durationUs = this.#endUs - this.#observer.startUs;
    const sample = sampleOf(job, results, snapshot, { ...run, cpuTimeUs: user + system, durationUs });
    const warnings = [...(run.doubts ?? []), ...this.#observer.warnings(), ...doubtsOfJob(snapshot)];
    const mayBeLate = job.nodes.some(({ type, source }) => type === "heartbeat" || source?.max_delay !== undefined);
    if (!mayBeLate && findDoubt(warnings, "late_rows")) warnings.push(doubt("no_max_delay"));
    return { results, snapshot, sample: warnings.length > 0 ? { ...sample, warnings } : sample };
  }
}
