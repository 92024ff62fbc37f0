// A job file on the embedded engine. Its first source and all its sinks are replaced, so its real output is never touched.
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../base/errors.ts";
import { type Job, slotsNeeded } from "../job/job.ts";
import { fieldNames, type Schema } from "../job/schema.ts";
import { looped, type Pass, type RowSupply } from "../load/feeds/feed.ts";
import type { OpenTarget } from "../load/target.ts";
import { nowUs } from "../runtime/clock.ts";
import { park } from "../runtime/park.ts";
import { Engine } from "../stream/client/engine.ts";
import { keepsEveryRow } from "../stream/client/job_sample.ts";
import { revised } from "../stream/client/load_job.ts";
import { rowImporter } from "../stream/compile/row.ts";
import { rowsMaker } from "../stream/compile/span_rows.ts";
import { openSource } from "../stream/kinds.ts";
import type { Source } from "../stream/operator.ts";
import { ChannelReader, ChannelWriter, createChannel, Frame, queuedRows } from "../stream/transport/channel.ts";
import { RECEIPTS } from "../stream/transport/ports.ts";
import type { PlainRow } from "../tables/row_file.ts";

const PORT_ROWS = 16_384;
const BATCH_ROWS = 256;

/** The rows of the job's own source, over and over. */
export function sourceRows(job: Job): () => RowSupply {
  const [node] = job.nodes;
  const rowsOf = rowsMaker(node);
  let firstId = 0;
  function open(): Pass {
    let source: Source | undefined;
    async function* batches(): AsyncGenerator<PlainRow[]> {
      source = await openSource({ node, subtask: 0 });
      try {
        for (;;) {
          const batch = await source.read(firstId, 1, BATCH_ROWS);
          if (batch === null) break;
          firstId += batch.length;
          yield rowsOf(batch);
        }
        firstId = 0;
      } finally {
        await source.close?.();
      }
    }
    return { firstIndex: firstId, batches: batches(), warnings: () => source?.warnings?.() ?? [] };
  }
  return looped(open, `the source at ${node.place}`);
}

export function jobTarget(original: Job, timeoutMs: number): OpenTarget {
  return async (listener) => {
    const [source] = original.nodes;
    const sinks = original.nodes.filter(({ role }) => role === "sink");
    const [{ schema }] = source.outputs;
    const settings = { channel_rows: PORT_ROWS, max_row_size: Math.max(2 ** 21, original.settings.max_row_size) };
    const channelsFor = (carried: Schema, count: number) =>
      Array.from({ length: count }, () => createChannel(carried, settings));
    const inlets = channelsFor(schema, source.parallelism);
    const outlets = sinks.map(({ parallelism }) => channelsFor(RECEIPTS, parallelism));
    const { event_time, max_delay, date_order, time_unit } = original.spec.sources[0];
    const job = await revised(original, {
      checkpoints: undefined,
      sources: [
        {
          type: "inlet",
          name: source.name,
          parallelism: source.parallelism,
          channels: inlets,
          event_time,
          max_delay,
          date_order,
          time_unit,
        },
        ...original.spec.sources.slice(1),
      ],
      sinks: original.spec.sinks.map(({ name, input, key, own_thread }, at) => ({
        type: "outlet",
        name,
        input,
        key,
        own_thread,
        parallelism: sinks[at].parallelism,
        channels: outlets[at],
      })),
    });

    const readers = outlets.flat().map((channel) => new ChannelReader(channel));
    const collect = (): void => {
      for (const reader of readers) {
        // No more than the port holds: a job that writes as fast as this reads must not keep the thread.
        for (let taken = 0; taken <= PORT_ROWS && reader.next() === Frame.Rows; taken += reader.rows.length)
          for (const row of reader.rows) listener.receive(row.weir_id, row.weir_due_us, row.weir_at_us as number);
      }
    };
    let sendingSinceUs = 0;
    const writers = inlets.map(
      (channel) =>
        new ChannelWriter(channel, (doorbell, seen) => {
          if (nowUs() - sendingSinceUs > timeoutMs * 1000) throw new Error("it stopped reading its input");
          collect();
          park(doorbell, seen, 1);
        }),
    );
    const engine = new Engine(slotsNeeded(job));
    const running = await engine.submit(job).catch((thrown) => engine.close().then(() => Promise.reject(thrown)));
    running.done.then(collect).then(
      () => listener.closed("ended"),
      (thrown) => listener.fail(messageOf(thrown)),
    );
    const collector = setInterval(collect, 1);
    const importRow = rowImporter(schema);
    let turn = 0;
    let stopped = false;
    async function roomIn(at: number): Promise<void> {
      while (!stopped && queuedRows(inlets[at]) > PORT_ROWS / 2) await sleep(1);
    }
    return {
      ready: true,
      pid: process.pid,
      reshapes: sinks.length > 1 || !keepsEveryRow(original, sinks[0].name),
      send(records) {
        const lacking = turn === 0 && fieldNames(schema).find((name) => !(name in records[0]));
        if (lacking)
          throw new InputError(
            `Cannot feed ${original.name}: the rows have no field "${lacking}", which its source has. Offer rows with ${fieldNames(schema).join(", ")}.`,
          );
        const rows = records.map((record) => {
          const row = importRow(record, record.weir_id as number);
          row.weir_due_us = record.weir_due_us as number;
          if (schema.timed) row.weir_time_ms = (record.weir_time_ms ?? 0) as number;
          return row;
        });
        sendingSinceUs = nowUs();
        writers[turn++ % writers.length].write(rows);
        return queuedRows(inlets[turn % inlets.length]) > PORT_ROWS / 2 ? roomIn(turn % inlets.length) : undefined;
      },
      end: () => writers.forEach((writer) => void writer.control(Frame.End)),
      stop() {
        stopped = true;
        clearInterval(collector);
        return engine.close();
      },
    };
  };
}
