// Lays a job out as tasks, with a channel wherever a stream leaves its thread.
import { chainsOf, type Job } from "../../job/job.ts";
import { createDoorbell } from "../../runtime/park.ts";
import { createCounters } from "../observe/meter.ts";
import type { TaskSpec } from "../task/task_spec.ts";
import { createChannel } from "../transport/channel.ts";

type Shared = Pick<TaskSpec, "overwrite" | "workFolder" | "checkpointFolder" | "lastCheckpointId" | "restoreFrom">;

export function tasksOf(job: Job, shared: Shared): TaskSpec[] {
  const control = new Int32Array(new SharedArrayBuffer(16));
  const heldBytes = new BigInt64Array(new SharedArrayBuffer(8));
  const tasks: TaskSpec[] = [];
  for (const nodes of chainsOf(job)) {
    const [head] = nodes;
    const readers = Array.from(
      { length: head.parallelism },
      (_, subtask): TaskSpec => ({
        ...shared,
        job,
        control,
        heldBytes,
        chain: head.name,
        subtask,
        index: tasks.length + subtask,
        doorbell: createDoorbell(),
        counters: createCounters(nodes.length),
        inputs: [],
        outputs: [],
      }),
    );
    for (const [input, { node, schema }] of head.inputs.entries()) {
      const writers = tasks.filter(({ chain }) => chain === job.nodes.find(({ name }) => name === node)?.chain);
      const oneToOne = head.keys.length === 0 && writers.length === readers.length;
      for (const writer of writers) {
        const channels = (oneToOne ? [readers[writer.subtask]] : readers).map((reader) => {
          const channel = createChannel(schema, job.settings, { reader: reader.doorbell, writer: writer.doorbell });
          reader.inputs.push({ input, channel });
          return channel;
        });
        writer.outputs.push({ reader: head.name, input, channels });
      }
    }
    tasks.push(...readers);
  }
  return tasks;
}
