// The other thread of IntermediateQueueBenchmark.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { park, ringCount } from "../../engine/runtime/park.ts";
import type { Row } from "../../engine/stream/compile/row.ts";
import { type Channel, ChannelReader, Frame } from "../../engine/stream/transport/channel.ts";

/** Each payload is read as a string, at a place that depends on the row. */
export function addRows(checksum: number, rows: Row[]): number {
  let sum = checksum;
  for (const { weir_id, payload } of rows as (Row & { payload: string })[]) {
    sum = (Math.imul(sum, 31) + weir_id + payload.length + payload.charCodeAt(weir_id % payload.length)) | 0;
  }
  return sum;
}

function consume(port: MessagePort, channel: Channel | false): void {
  let checksum = 0;
  const take = (rows: Row[] | null): void => {
    if (rows === null) port.postMessage(checksum);
    checksum = rows === null ? 0 : addRows(checksum, rows);
  };
  port.on("message", take).postMessage("ready");
  if (!channel) return;
  for (const reader = new ChannelReader(channel); ; ) {
    const seen = ringCount(channel.reader);
    const kind = reader.next();
    if (kind === Frame.None) park(channel.reader, seen);
    else take(kind === Frame.Rows ? reader.rows : null);
  }
}

if (parentPort) consume(parentPort, workerData.consumes);
