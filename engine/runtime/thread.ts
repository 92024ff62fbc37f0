import { Worker, type WorkerOptions } from "node:worker_threads";
import { runnable } from "./build/build.ts";
import { shareBuildFolder } from "./build/build_folder.ts";

/** A tool's bundle may have its threads' code, by their entries. See bin/load_tool.js. */
const { bundledThreads = {} } = import.meta as { bundledThreads?: Record<string, string> };

/** Says what the current thread runs. A profiler reads `globalThis.weirThreadName`. */
export function nameThread(name: string): void {
  Object.assign(globalThis, { weirThreadName: name });
}

/** Starts a thread on built code, without the loader that the calling tool may run under. */
export async function startThread(
  entry: URL,
  name: string,
  workerData?: unknown,
  options: WorkerOptions = {},
): Promise<Worker> {
  shareBuildFolder();
  return new Worker(bundledThreads[entry.href] ?? (await runnable(entry)), {
    execArgv: [],
    name,
    workerData,
    ...options,
  });
}
