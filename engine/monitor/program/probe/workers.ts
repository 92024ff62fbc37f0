// The probe does not see into worker threads, so it says when the work is there.
import type { EventLoopUtilization } from "node:perf_hooks";
import type { Worker } from "node:worker_threads";
import { rowOf } from "./counters.ts";

const BUSY_SHARE = 0.5;

/** Call the function that it gives at each turn of the profile. A script that idles is taken to wait for its workers. */
export function watchWorkers(): (isIdleScript: boolean) => void {
  const workers = new Map<Worker, EventLoopUtilization | undefined>();
  process.on("worker", (worker) => {
    // A loader such as tsx runs in one of Node's own.
    if (worker.constructor.name === "InternalWorker") return;
    workers.set(worker, undefined);
    worker.once("exit", () => workers.delete(worker));
  });
  return (isIdleScript) => {
    for (const [worker, before] of workers) {
      const { eventLoopUtilization } = worker.performance;
      const isBusy = before !== undefined && eventLoopUtilization(before).utilization >= BUSY_SHARE;
      if (isBusy || isIdleScript) rowOf("unseen", { name: "worker threads" }).times++;
      workers.set(worker, eventLoopUtilization());
    }
  };
}
