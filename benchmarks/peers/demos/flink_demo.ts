// Starts a local Flink, submits the copy-and-hash job, finds its capacity, and stops it. Arguments go to `weir capacity`.
import { fileURLToPath } from "node:url";
import { startFlink } from "../../../testing/flink.ts";
import { freePort } from "../../../testing/servers.ts";
import { demo } from "./demo.ts";

await demo(async () => {
  const flink = await startFlink();
  const input = await freePort();
  const output = await freePort();
  await flink.submit(
    fileURLToPath(new URL("../../../fixtures/flink/CopyAndHash.java", import.meta.url)),
    "127.0.0.1",
    `${input}`,
    `${output}`,
  );
  return `tcp://127.0.0.1:${input}?out=${output}`;
});
