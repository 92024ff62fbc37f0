// What one run of a job needs beyond the job itself.
import { mkdtemp } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Job } from "../../job/job.ts";
import type { RunFacts } from "../../load/sample.ts";
import { runnable } from "../../runtime/build/build.ts";
import { buildFolder } from "../../runtime/build/build_folder.ts";
import { lock } from "../checkpoints/lock.ts";
import { type Restored, type RestoreOptions, startingPoint } from "../checkpoints/store.ts";
import { isStream } from "../sinks/output_file.ts";

export interface RunOptions extends RestoreOptions, Pick<RunFacts, "p99LimitMs" | "growthLimit"> {
  /** Where checkpoints go. Without it, or a folder in the job file, none is taken. */
  checkpointFolder?: string;
  traceFile?: string;
  overwrite?: boolean;
}

export interface PreparedRun extends RunOptions, Restored {
  /** Empty unless state is on disk. */
  workFolder: string;
  /** Lets another run have its output files and its checkpoint folder. */
  unlock(): void;
}

export function checkpointFolderOf(
  { settings: { checkpoints }, folder }: Job,
  options: RunOptions,
): string | undefined {
  return options.checkpointFolder ?? (checkpoints?.folder && resolve(folder, checkpoints.folder));
}

export async function prepareRun(job: Job, options: RunOptions): Promise<PreparedRun> {
  const { functions, state } = job.settings;
  // Built here, once, so that the threads only load it.
  if (functions !== undefined) await runnable(resolve(job.folder, functions));
  const checkpointFolder = checkpointFolderOf(job, options);
  const unlocks: (() => void)[] = [];
  const unlock = (): void => {
    for (const one of unlocks) one();
  };
  try {
    if (checkpointFolder)
      unlocks.push(await lock(join(checkpointFolder, ".lock"), `checkpoints to ${checkpointFolder}`));
    for (const { writes } of job.nodes)
      if (writes && !isStream(writes)) unlocks.push(await lock(`${writes}.part.lock`, writes));
    const restored = checkpointFolder ? await startingPoint(job, checkpointFolder, options) : { lastCheckpointId: 0 };
    // Inside the tool's own temporary folder, it goes with the tool, however this process ends.
    const workFolder = state === "disk" ? await mkdtemp(join(buildFolder(), "state-")) : "";
    return { ...options, ...restored, checkpointFolder, workFolder, unlock };
  } catch (thrown) {
    unlock();
    throw thrown;
  }
}
