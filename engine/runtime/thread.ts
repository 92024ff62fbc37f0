import { Worker, type WorkerOptions } from "node:worker_threads";
import { runnable } from "./build/build.ts";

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
  return new Worker(await runnable(entry), { execArgv: [], name, workerData, ...options });
}
