// A thread of CheckpointSchedulingBenchmark. It holds some pipelines' triggers, on the coordinator's own scheduler.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { nowUs } from "../../engine/runtime/clock.ts";
import { Scheduler } from "../../engine/stream/checkpoints/scheduler.ts";

export interface Assignment {
  pipelines: number[];
  shared: boolean;
  intervalUs: number;
  bodyUs: number;
  startUs: number;
  /** How often each pipeline of the whole fleet has been triggered. */
  fired: Int32Array;
}

const { pipelines, shared, intervalUs, bodyUs, startUs, fired }: Assignment = workerData;
const port = parentPort as MessagePort;
const common = new Scheduler();
const never = new Int32Array(new SharedArrayBuffer(4));

const schedulers = pipelines.map((pipeline) => {
  const scheduler = shared ? common : new Scheduler();
  const plan = (dueUs: number): unknown =>
    scheduler.at(dueUs, () => {
      Atomics.wait(never, 0, 0, bodyUs / 1000);
      Atomics.add(fired, pipeline, 1);
      plan(dueUs + intervalUs);
    });
  plan(startUs + (intervalUs * pipeline) / fired.length);
  return scheduler;
});

port.on("message", (aheadUs: number) => {
  const dueUs = nowUs() + aheadUs;
  schedulers[0].at(dueUs, () => port.postMessage(nowUs() - dueUs));
});
port.postMessage("ready");
