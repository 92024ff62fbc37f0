// The embedded engine: a pool of slots, and the client that submits jobs to them.
import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { InputError } from "../../base/errors.ts";
import { type Job, slotsNeeded } from "../../job/job.ts";
import { startThread } from "../../runtime/thread.ts";
import { asCheckpointed } from "../checkpoints/store.ts";
import { checkpointFolderOf, prepareRun, type RunOptions } from "./run_options.ts";
import { RunningJob } from "./running_job.ts";

export const DEFAULT_SLOTS = 12;

/** Semi-spaces of 4 MiB, unless a flag of Node's says otherwise. Left alone, V8 grows each thread's to 16 over a long run. */
const resourceLimits = { maxYoungGenerationSizeMb: 12 };

export class Engine {
  readonly #slots: number;
  /** A job takes from the front and gives back to it, so that a job run again finds its code already optimised. */
  readonly #idle: Worker[] = [];
  readonly #running = new Set<RunningJob>();
  #taken = 0;
  #warming: Promise<void> | undefined;

  constructor(slots = DEFAULT_SLOTS) {
    this.#slots = slots;
  }

  /** A slot's thread starts when it is first needed. This starts those of a job ahead of it. */
  async prepare(job: Job): Promise<void> {
    const needed = slotsNeeded(job);
    const free = this.#slots - this.#taken;
    if (needed > free) {
      throw new InputError(
        `Cannot run ${job.name}: it needs ${needed} slots, and ${free} are free. Lower its parallelism, or raise --slots.`,
      );
    }
    await this.#warming;
    await Promise.all(Array.from({ length: needed - this.#idle.length }, () => this.#startSlot()));
  }

  /** Starts the one thread that every job needs, while the caller still reads its job. */
  warm(): void {
    this.#warming = this.#startSlot().catch(() => {});
  }

  async #startSlot(): Promise<void> {
    const worker = await startThread(new URL("../task/slot.ts", import.meta.url), "slot", undefined, {
      resourceLimits,
    });
    await once(worker, "message");
    // An error in an idle thread, such as a timer that a user's module left behind, only costs the thread.
    worker.on("error", () => {});
    worker.on("exit", () => {
      const at = this.#idle.indexOf(worker);
      if (at >= 0) this.#idle.splice(at, 1);
    });
    this.#idle.push(worker);
  }

  /** Resolves once the job's sources have started. */
  async submit(given: Job, options: RunOptions = {}): Promise<RunningJob> {
    const restored = options.restore && checkpointFolderOf(given, options);
    const job = restored ? await asCheckpointed(given, restored) : given;
    const needed = slotsNeeded(job);
    do await this.prepare(job);
    while (this.#idle.length < needed);
    const workers = this.#idle.splice(0, needed);
    this.#taken += needed;
    const giveBack = (): void => {
      this.#taken -= needed;
      this.#idle.unshift(...workers.filter(({ threadId }) => threadId !== -1));
    };
    const run = await prepareRun(job, options).catch((thrown) => {
      giveBack();
      throw thrown;
    });
    const running: RunningJob = new RunningJob(job, workers, run, () => {
      this.#running.delete(running);
      giveBack();
    });
    this.#running.add(running);
    await running.started;
    return running;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((running) => running.cancel()));
    await Promise.all(this.#idle.splice(0).map((worker) => worker.terminate()));
  }
}
