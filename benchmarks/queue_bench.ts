// What does it cost to hand one row to another thread, through the engine's ring and through postMessage?
// Timed: publishing rows until the consumer has read the last one's payload. Not timed: starting the thread.
// Checked: the consumer's checksum, over ids and payloads, equals the producer's.
import { once } from "node:events";
import { benchmark } from "../engine/mod.ts";
import { park } from "../engine/runtime/park.ts";
import { startThread } from "../engine/runtime/thread.ts";
import type { Row } from "../engine/stream/compile/row.ts";
import { ChannelWriter, createChannel, Frame } from "../engine/stream/transport/channel.ts";
import { addRows } from "./parts/queue_consumer.ts";
import { rowMaker } from "./parts/row_maker.ts";
import { makeRow, SCHEMA } from "./parts/work.ts";

const ROWS = 2 ** 17;

function handoff(name: string, batchRows: number, ring: boolean): void {
  benchmark(`IntermediateQueueBenchmark.${name}`, {
    unit: "rows/ms",
    operationsPerInvocation: ROWS,
    async setup() {
      const channel = createChannel(SCHEMA, { channel_rows: 4096, max_row_size: 2 ** 18 });
      const consumer = await startThread(new URL("./parts/queue_consumer.ts", import.meta.url), "consumer", {
        consumes: ring && channel,
      });
      await once(consumer, "message");
      const make = rowMaker(SCHEMA);
      const rowAt = (id: number): Row => make(id, 0, ...Object.values(makeRow(id)));
      const batches = Array.from({ length: ROWS / batchRows }, (_, batch) =>
        Array.from({ length: batchRows }, (_, at) => rowAt(batch * batchRows + at)),
      );
      return { consumer, batches, writer: new ChannelWriter(channel, park), checksum: batches.reduce(addRows, 0) };
    },
    async run({ consumer, batches, writer }) {
      for (const batch of batches) {
        if (ring) writer.write(batch);
        else consumer.postMessage(batch);
      }
      if (ring) writer.control(Frame.End);
      else consumer.postMessage(null);
      return (await once(consumer, "message"))[0];
    },
    check: (checksum, state) => checksum === state.checksum,
    teardown: ({ consumer }) => consumer.terminate(),
  });
}

handoff("postMessageRecordHandoff", 1024, false);
handoff("disruptorRecordHandoff", 256, true);
