// The program of a thread that scans pieces of a file for a source.
import { type MessagePort, parentPort } from "node:worker_threads";
import { park, ringCount } from "../../runtime/park.ts";
import { nameThread } from "../../runtime/thread.ts";
import { type SharedTrays, Trays } from "./trays.ts";

nameThread("scanner");
(parentPort as MessagePort).on("message", (shared: SharedTrays) => {
  const trays = new Trays(shared);
  for (let seen = ringCount(shared.put); !trays.isClosed; seen = ringCount(shared.put))
    if (!trays.scanNext()) park(shared.put, seen);
});
