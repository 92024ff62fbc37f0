// Many pipelines' checkpoint triggers, on one shared scheduler or on a scheduler each.
import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { nowUs } from "../../engine/runtime/clock.ts";
import { startThread } from "../../engine/runtime/thread.ts";
import type { Assignment } from "./scheduler_thread.ts";

/** A thread costs Node about 10 MB, so beyond this many, pipelines share threads while keeping their own schedulers. */
const MAX_THREADS = 32;

export interface Fleet {
  threads: Worker[];
  fired: Int32Array;
  addedBytes: number;
}

export async function startFleet(
  pipelineCount: number,
  shared: boolean,
  intervalUs: number,
  bodyUs: number,
): Promise<Fleet> {
  const count = shared ? 1 : Math.min(pipelineCount, MAX_THREADS);
  const fired = new Int32Array(new SharedArrayBuffer(4 * pipelineCount));
  const startUs = nowUs();
  const bytesBefore = process.memoryUsage.rss();
  const threads = await Promise.all(
    Array.from({ length: count }, async (_, thread) => {
      const pipelines = [...fired.keys()].filter((pipeline) => pipeline % count === thread);
      const assignment: Assignment = { pipelines, shared, intervalUs, bodyUs, startUs, fired };
      const worker = await startThread(new URL("./scheduler_thread.ts", import.meta.url), "scheduler", assignment);
      await once(worker, "message");
      return worker;
    }),
  );
  return { threads, fired, addedBytes: process.memoryUsage.rss() - bytesBefore };
}

/** How long after it fell due a task that only signals was run. */
export async function probeDelayUs(thread: Worker, aheadUs: number): Promise<number> {
  thread.postMessage(aheadUs);
  return (await once(thread, "message"))[0];
}

export async function stopFleet({ threads }: Fleet): Promise<void> {
  await Promise.all(threads.map((thread) => thread.terminate()));
}
