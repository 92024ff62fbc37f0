// One thread of a hand-written pipeline: a whole loop, or one end of a keyed exchange over postMessage.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { handLoop, makeRow, type Plain, transform } from "../parts/work.ts";

const BATCH_ROWS = 1024;
/** Batches that may be unanswered on a port, so that memory stays bounded. */
const CREDIT = 4;

const { role, at, ports }: { role: string; at: number; ports: MessagePort[] } = workerData;
const parent = parentPort as MessagePort;
const credits = ports.map(() => CREDIT);
let onCredit = (): void => {};

async function produce(rows: number): Promise<void> {
  const batches = ports.map((): Plain[] => []);
  const flush = async (to: number): Promise<void> => {
    while (credits[to] === 0) await new Promise<void>((resolve) => (onCredit = resolve));
    credits[to]--;
    ports[to].postMessage(batches[to].splice(0));
  };
  for (let id = at; id < rows; id += 2) {
    const row = makeRow(id);
    if (batches[row.key & 1].push(row) === BATCH_ROWS) await flush(row.key & 1);
  }
  for (const [to, port] of ports.entries()) await flush(to).then(() => port.postMessage(null));
  parent.postMessage(0);
}

let sum = 0;
let ended = 0;

function consume(port: MessagePort, batch: Plain[] | null): void {
  for (const row of batch ?? []) sum = (sum + transform(row).hash) | 0;
  if (batch !== null) port.postMessage(0);
  else if (++ended === ports.length) {
    parent.postMessage(sum);
    sum = 0;
    ended = 0;
  }
}

for (const [to, port] of ports.entries()) {
  port.on("message", (batch) => {
    if (role === "consumer") return consume(port, batch);
    credits[to]++;
    onCredit();
  });
}
if (role === "producer") parent.on("message", produce);
if (role === "loop") parent.on("message", (rows) => parent.postMessage(handLoop(rows, at, 2)));
