// Lays a job out as tasks, with a channel wherever a stream leaves its thread.
import { chainsOf, channelsFrom, type Job } from "../../job/job.ts";
import { withLiveFields } from "../../job/live_fields.ts";
import { orderToKeep } from "../../job/row_order.ts";
import { createDoorbell } from "../../runtime/park.ts";
import { createCounters } from "../observe/meter.ts";
import { Control, type TaskSpec } from "../task/task_spec.ts";
import { type Channel, createChannel } from "../transport/channel.ts";

type Shared = Pick<TaskSpec, "overwrite" | "workFolder" | "checkpointFolder" | "lastCheckpointId" | "restoreFrom">;

function channelsAfter(chain: string, tasks: TaskSpec[]): Channel[] {
  const reached = new Set([chain]);
  const channels: Channel[] = [];
  for (const task of tasks) {
    for (const output of reached.has(task.chain) ? task.outputs : []) {
      reached.add(output.reader);
      channels.push(...output.channels);
    }
  }
  return channels;
}

export function tasksOf(checked: Job, shared: Shared): TaskSpec[] {
  const job = withLiveFields(checked);
  const control = new Int32Array(new SharedArrayBuffer(4 * Object.keys(Control).length));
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
      const [producer] = job.nodes.filter(({ name }) => name === node);
      const writers = tasks.filter(({ chain }) => chain === producer.chain);
      const oneToOne = channelsFrom(producer, head) < readers.length;
      const order = orderToKeep(job, head, input);
      for (const writer of writers) {
        const channels = (oneToOne ? [readers[writer.subtask]] : readers).map((reader) => {
          const channel = createChannel(schema, job.settings, { reader: reader.doorbell, writer: writer.doorbell });
          reader.inputs.push({ input, order, channel });
          return channel;
        });
        writer.outputs.push({ reader: head.name, input, order, channels });
      }
    }
    tasks.push(...readers);
  }
  for (const { name, parallelism, source } of job.nodes) {
    if (source?.admission?.memory === undefined) continue;
    const positions = new Float64Array(new SharedArrayBuffer(8 * parallelism));
    const channels = channelsAfter(name, tasks);
    for (const task of tasks) if (task.chain === name) task.underWay = { channels, positions };
  }
  return tasks;
}
