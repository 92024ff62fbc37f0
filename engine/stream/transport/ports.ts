// Ways in and out of a job for the client's own thread: a load driver, or a server with subscribers.
import * as v from "valibot";
import type { Schema } from "../../job/schema.ts";
import { nowUs } from "../../runtime/clock.ts";
import { parkUntilDue, ringCount } from "../../runtime/park.ts";
import { defineOperator, defineSource } from "../operator.ts";
import { type Channel, ChannelReader, ChannelWriter, Frame } from "./channel.ts";

/** One for each subtask. */
const channels = v.custom<Channel[]>(Array.isArray);

/** What an outlet sends in place of whole rows, if its channels have this schema: when each row came. */
export const RECEIPTS: Schema = { fields: [{ name: "weir_at_us", type: "number" }], timed: false };

export const inlet = defineSource({
  options: { channels },
  order: { output: "none" },
  plan: (options) => ({ config: options.channels, schema: options.channels[0].schema }),
  open(config, { subtask }) {
    const channel = config[subtask];
    const reader = new ChannelReader(channel);
    return {
      waits: true,
      read() {
        const seen = ringCount(channel.reader);
        const kind = reader.next();
        if (kind === Frame.None) parkUntilDue(channel.reader, seen, 20);
        return kind === Frame.Rows ? reader.rows : kind === Frame.End ? null : [];
      },
    };
  },
});

export const outlet = defineOperator({
  /** While `wanted` holds 0, nothing is sent. */
  options: { channels, wanted: v.optional(v.custom<Int32Array>(ArrayBuffer.isView)) },
  plan: (options) => ({ config: options }),
  open({ channels, wanted }, { subtask, waitForRoom }) {
    const writer = new ChannelWriter(channels[subtask], waitForRoom);
    const receipts = channels[subtask].schema.fields[0]?.name === RECEIPTS.fields[0].name;
    return {
      process(rows) {
        if (wanted !== undefined && Atomics.load(wanted, 0) === 0) return;
        const weir_at_us = nowUs();
        writer.write(receipts ? rows.map(({ weir_id, weir_due_us }) => ({ weir_id, weir_due_us, weir_at_us })) : rows);
      },
    };
  },
});
