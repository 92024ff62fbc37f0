// The program of one of the engine's threads. It runs tasks one after another.
import { once } from "node:events";
import { type MessagePort, parentPort } from "node:worker_threads";
import { messageOf } from "../../base/errors.ts";
import { nameThread } from "../../runtime/thread.ts";
import { Task } from "./task.ts";
import { type TaskMessage, type TaskSpec, taskName } from "./task_spec.ts";

const port = parentPort as MessagePort;
const send = (message: TaskMessage): void => port.postMessage(message);

async function serve(spec: TaskSpec): Promise<void> {
  nameThread(taskName(spec));
  // Null if the job is given up before it starts.
  const start: Promise<(number | null)[]> = once(port, "message");
  const task = new Task(spec, send);
  let results: unknown[] = [];
  try {
    await task.open();
    const [startUs] = await start;
    if (startUs !== null) results = await task.run(startUs);
  } catch (thrown) {
    send({ type: "failed", message: messageOf(thrown) });
  }
  await Promise.all([start, task.close()]);
  send({ type: "closed", results });
}

port.on("message", (message) => typeof message === "object" && message !== null && serve(message));
port.postMessage("started");
