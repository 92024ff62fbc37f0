// How a stream's rows are shared out among the subtasks of an operator on other threads.

import { hashOf } from "../../base/hash.ts";
import type { Row } from "../compile/row.ts";
import type { Tracer } from "../observe/tracer.ts";
import type { Receiver } from "../task/stage.ts";
import { type ChannelWriter, Frame } from "./channel.ts";

/** By key if there is one, and otherwise whole batches in turn. Every subtask hears every watermark and mark. */
export function exchange(
  writers: ChannelWriter[],
  keyOf: ((row: Row) => unknown) | undefined,
  tracer: Tracer,
  sendsMarks: boolean,
): Receiver {
  const send = (to: number, rows: Row[]): void => writers[to].write(rows, tracer.find(rows)?.weir_id);
  let turn = 0;
  return {
    rows(rows) {
      if (keyOf === undefined || writers.length === 1) return send(turn++ % writers.length, rows);
      const shares = writers.map((): Row[] => []);
      for (const row of rows) shares[(hashOf(keyOf(row)) >>> 1) % writers.length].push(row);
      for (const [to, share] of shares.entries()) if (share.length > 0) send(to, share);
    },
    watermark(watermark) {
      for (const writer of writers) {
        if (watermark.kind === "quiet") writer.control(Frame.Quiet);
        else writer.control(Frame.Watermark, watermark.timeMs);
      }
    },
    mark(position) {
      if (sendsMarks) for (const writer of writers) writer.control(Frame.Mark, position);
    },
  };
}
