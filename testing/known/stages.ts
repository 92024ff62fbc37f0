// Stages for pipelines with one planted fault. Every stage does a little real work, and one may do something worse.
import { createHash } from "node:crypto";
import { Transform } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export type Fault = "none" | "computes" | "waits" | "ignores";
type Row = { payload: string; value: number };

/** What the planted stage takes for a row. */
export const PLANTED_MS = 2;

function checksum(row: Row): string {
  let digest = row.payload;
  for (const endMs = performance.now() + PLANTED_MS; performance.now() < endMs; )
    digest = createHash("sha256").update(digest).digest("hex");
  return digest;
}

function lightWork(row: Row): Row {
  return { ...JSON.parse(JSON.stringify(row)), value: row.value + 1 };
}

function workOf(fault: Fault): (row: Row) => Row | Promise<Row> {
  if (fault === "computes") return (row) => ({ ...row, digest: checksum(row) });
  return fault === "none" ? lightWork : (row) => sleep(PLANTED_MS, row);
}

/** Takes each row at once, and works through them at its own pace. */
function eagerly(work: (row: Row) => Row | Promise<Row>, give: (row: Row) => void): (row: Row) => void {
  let queue = Promise.resolve();
  return (row) => {
    queue = queue.then(() => work(row)).then(give);
  };
}

export async function* generated(rows: AsyncIterable<Row>, fault: Fault): AsyncGenerator<Row> {
  const work = workOf(fault);
  if (fault !== "ignores") {
    for await (const row of rows) yield await work(row);
    return;
  }
  const queue: Row[] = [];
  void (async () => {
    for await (const row of rows) queue.push(row);
  })();
  for (;;) {
    const row = queue.shift();
    if (row === undefined) await sleep(1);
    else yield await work(row);
  }
}

export function nodeStream(fault: Fault): Transform {
  const work = workOf(fault);
  const take = eagerly(work, (row) => stream.push(row));
  const stream: Transform = new Transform({
    objectMode: true,
    transform(row, _, done) {
      const result = fault === "ignores" ? take(row) : work(row);
      if (result instanceof Promise) result.then((value) => done(null, value));
      else done(null, result);
    },
  });
  return stream;
}

export function webStream(fault: Fault): TransformStream<Row, Row> {
  const work = workOf(fault);
  if (fault !== "ignores") return new TransformStream({ transform: async (row, out) => out.enqueue(await work(row)) });
  let take: (row: Row) => void;
  return new TransformStream(
    {
      start(out) {
        take = eagerly(work, (row) => out.enqueue(row));
      },
      transform: (row) => take(row),
    },
    undefined,
    { highWaterMark: 16 },
  );
}
