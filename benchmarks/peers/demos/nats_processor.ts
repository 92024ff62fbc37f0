// One of RuntimeBenchmark's processors, in a queue group. Arguments: SERVER IN OUT.
import { connect } from "@nats-io/transport-node";
import { openProcessor } from "../../parts/processor.ts";

const [servers, input, output] = process.argv.slice(2);
const connection = await connect({ servers });
const fields = ["id", "key", "value", "payload", "counter", "id_", "due_"].map(
  (name) => ({ name, type: "any" }) as const,
);
// A row's own weir_id and weir_due_us are the engine's, so the driver's travel through it under other names.
const processor = await openProcessor({ fields, timed: false }, false, (message) =>
  connection.publish(output, message.toString().replace('"id_"', '"weir_id"').replace('"due_"', '"weir_due_us"')),
);
connection.subscribe(input, {
  queue: input,
  callback: (_, message) =>
    processor.process(Buffer.from(message.string().replace('"weir_id"', '"id_"').replace('"weir_due_us"', '"due_"'))),
});
await connection.flush();
console.log("ready");
