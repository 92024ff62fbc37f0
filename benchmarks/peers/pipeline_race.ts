// How does the engine compare with hand-written loops, with stream libraries, and with postMessage and Flink?
// Timed: making the rows, copying and hashing each, and summing the hashes. Not timed: starting threads.
// Checked: every contender's checksum is the hand-written loop's.

import { once } from "node:events";
import { Readable, Transform, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { MessageChannel } from "node:worker_threads";
import { from, lastValueFrom, map, range, reduce } from "rxjs";
import { benchmark } from "../../engine/mod.ts";
import { startThread } from "../../engine/runtime/thread.ts";
import { runJob, startEngine, stopEngine } from "../parts/environment.ts";
import { handLoop, makeRow, type Plain, transform } from "../parts/work.ts";
import type { Contender } from "./contender.ts";
import { flinkContender } from "./flink_contender.ts";

const add = (sum: number, { hash }: { hash: number }): number => (sum + hash) | 0;

async function engine(rows: number, parallelism: number, key?: string): Promise<Contender> {
  const bench = await startEngine({
    parallelism,
    source: { type: "generated", rows },
    operators: [{ type: "copy_and_hash", key }],
    sink: { type: "measure" },
  });
  return { run: async () => (await runJob(bench)).sample.checksum, stop: () => stopEngine(bench) };
}

/** Without an exchange, each thread is a plain loop. With one, each producer has a port to each consumer. */
async function threads(rows: number, exchange: boolean): Promise<Contender> {
  const links = [0, 1].map(() => [0, 1].map(() => new MessageChannel()));
  const roles = [0, 1].flatMap((at) =>
    exchange
      ? [
          { role: "producer", at, ports: links[at].map(({ port1 }) => port1) },
          { role: "consumer", at, ports: links.map((ofProducer) => ofProducer[at].port2) },
        ]
      : [{ role: "loop", at, ports: [] }],
  );
  const workers = await Promise.all(
    roles.map((role) =>
      startThread(new URL("./by_hand.ts", import.meta.url), role.role, role, { transferList: role.ports }),
    ),
  );
  return {
    async run() {
      for (const worker of workers) worker.postMessage(rows);
      return (await Promise.all(workers.map((worker) => once(worker, "message")))).reduce(
        (sum, [part]) => sum + part,
        0,
      );
    },
    stop: () => Promise.all(workers.map((worker) => worker.terminate())),
  };
}

/** As large as the engine's. RxJS, which costs least for a row, races in both forms. */
const BATCH_ROWS = 256;

function batchAt(first: number, rows: number): Plain[] {
  const batch = new Array<Plain>(Math.min(BATCH_ROWS, rows - first));
  for (let at = 0; at < batch.length; at++) batch[at] = makeRow(first + at);
  return batch;
}

function* batchesUpTo(rows: number): Generator<Plain[]> {
  for (let first = 0; first < rows; first += BATCH_ROWS) yield batchAt(first, rows);
}

const hashAll = (batch: Plain[]): { hash: number }[] => batch.map((row) => transform(row));
const addAll = (sum: number, batch: { hash: number }[]): number => batch.reduce(add, sum);

const LIBRARIES: Record<string, (rows: number) => Promise<number>> = {
  rxjs: (rows) => lastValueFrom(from(batchesUpTo(rows)).pipe(map(hashAll), reduce(addAll, 0))),
  rxjsByRow: (rows) =>
    lastValueFrom(
      range(0, rows).pipe(
        map((id) => makeRow(id)),
        map((row) => transform(row)),
        reduce(add, 0),
      ),
    ),
  async nodeStreams(rows) {
    let sum = 0;
    const hashed = new Transform({ objectMode: true, transform: (batch, _, done) => done(null, hashAll(batch)) });
    const sink = new Writable({
      objectMode: true,
      write(batch, _, done) {
        sum = addAll(sum, batch);
        done();
      },
    });
    await pipeline(Readable.from(batchesUpTo(rows)), hashed, sink);
    return sum;
  },
  async webStreams(rows) {
    const batches = batchesUpTo(rows);
    const source = new ReadableStream<Plain[]>({
      pull(controller) {
        const next = batches.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    });
    const hashed = new TransformStream({ transform: (batch, controller) => controller.enqueue(hashAll(batch)) });
    let sum = 0;
    for await (const batch of source.pipeThrough(hashed)) sum = addAll(sum, batch);
    return sum;
  },
  async asyncGenerators(rows) {
    async function* source(): AsyncGenerator<Plain[]> {
      yield* batchesUpTo(rows);
    }
    async function* hashed(input: AsyncIterable<Plain[]>) {
      for await (const batch of input) yield hashAll(batch);
    }
    let sum = 0;
    for await (const batch of hashed(source())) sum = addAll(sum, batch);
    return sum;
  },
};

function race(
  name: string,
  rows: number,
  contenders: Record<string, (rows: number) => Contender | Promise<Contender>>,
): void {
  benchmark(name, {
    unit: "rows/s",
    params: { contender: Object.keys(contenders) },
    timeoutMs: 120_000,
    warmupTimeMs: 700,
    operationsPerInvocation: rows,
    setup: async ({ contender }) => ({ ...(await contenders[contender](rows)), checksum: handLoop(rows) }),
    run: ({ run }) => run(),
    check: (sum, { checksum }) => Number(sum) >>> 0 === checksum,
    teardown: ({ stop }) => stop?.(),
  });
}

const libraries = Object.entries(LIBRARIES).map(([name, run]) => [name, (rows: number) => ({ run: () => run(rows) })]);

race("OneThread", 2_000_000, { loop: (rows) => ({ run: () => handLoop(rows) }), engine: (rows) => engine(rows, 1) });
race("Libraries", 2_000_000, { engine: (rows) => engine(rows, 1), ...Object.fromEntries(libraries) });
race("TwoThreads", 4_000_000, { loops: (rows) => threads(rows, false), engine: (rows) => engine(rows, 2) });
race("KeyedExchange", 1_000_000, {
  postMessage: (rows) => threads(rows, true),
  engine: (rows) => engine(rows, 2, "key"),
});
race("Flink", 8_000_000, { flink: flinkContender, engine: (rows) => engine(rows, 2, "key") });
