// One step of a message pipeline, made of the engine's own parts: admission, decoder, a map with metrics, encoder.
import type { Schema } from "../../engine/job/schema.ts";
import { nowUs } from "../../engine/runtime/clock.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import { ndjsonEncoder } from "../../engine/stream/compile/line_code.ts";
import { type Row, rowImporter } from "../../engine/stream/compile/row.ts";
import { accountOf, createCounters, Meter, ROWS_OUT } from "../../engine/stream/observe/meter.ts";
import { Admission } from "../../engine/stream/task/admission.ts";
import { Chain } from "../../engine/stream/task/chain.ts";
import { createChannel } from "../../engine/stream/transport/channel.ts";
import { objectOf } from "../../engine/tables/json_rows.ts";

export interface Processor {
  process(message: Buffer): void;
  admission: Admission;
  processed(): number;
}

/** The two steps that the NDJSON source takes for a line that it reads in full. `origin` names it in errors. */
export function ndjsonDecoder(schema: Schema, origin: string): (line: string, id: number) => Row {
  const importRow = rowImporter(schema);
  return (line, id) => importRow(objectOf(line, origin, id + 1), id);
}

/** It adds 1 to the field `counter`. With `loadManager`, its limits are checked but too high to wait on. */
export async function openProcessor(
  schema: Schema,
  loadManager: boolean,
  publish: (message: Buffer) => void,
): Promise<Processor> {
  // The ports only lend the job its schema: rows are handed straight to the map, and taken from it.
  const channels = [createChannel(schema, { channel_rows: 1, max_row_size: 1024 })];
  const job = await jobFrom({
    source: { type: "inlet", channels, admission: loadManager ? { rate: 1e12, memory: "1gb" } : {} },
    operators: [{ type: "map", own_thread: true, fields: { counter: "counter + 1" } }],
    sink: { type: "outlet", channels },
  });
  const [source, map, sink] = job.nodes;
  const meter = new Meter(createCounters(2), true);
  const chain = new Chain([map, sink], meter);
  const heldBytes = new BigInt64Array(1);
  await chain.open(job, { subtask: 0, overwrite: false, workFolder: "", heldBytes, waitForRoom() {} });
  const decode = ndjsonDecoder(schema, "a message");
  const encode = ndjsonEncoder(map.outputs[0].schema);
  chain.stages[1].operator = { process: (rows) => publish(Buffer.from(encode(rows))) };
  const [input] = chain.stages[0].inputs;
  const admission = new Admission(source.source?.admission ?? {});
  let id = 0;
  return {
    admission,
    processed: () => meter.counters[accountOf(0) + ROWS_OUT],
    process(message) {
      if (loadManager && admission.allowance(nowUs(), message.length) === 0)
        throw new Error("a message was not admitted");
      if (loadManager) admission.admit(1, message.length);
      input.rows([decode(message.toString(), id++)]);
      if (loadManager) admission.release(message.length);
    },
  };
}
