// Starts a local NATS and two steps of RuntimeBenchmark's processors, each a queue group of two processes, and finds
// their capacity. Arguments go to `weir capacity`.
import { startNode } from "../../../engine/runtime/process.ts";
import { startNats, waitFor } from "../../../testing/servers.ts";
import { demo } from "./demo.ts";

await demo(async () => {
  const { address } = await startNats();
  for (const step of [0, 0, 1, 1]) {
    const child = await startNode(new URL("./nats_processor.ts", import.meta.url), {
      args: [address, `rows.${step}`, `rows.${step + 1}`],
    });
    await waitFor("a processor", () => child.outputTail().includes("ready"), child);
  }
  return `nats://${address}/rows.0?out=rows.2`;
});
