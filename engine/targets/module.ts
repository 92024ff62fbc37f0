// A pipeline that runs on the driver's own thread: an async generator, a Node stream, a web stream, or an object
// that makes requests or sends.

import { once } from "node:events";
import { type Duplex, PassThrough } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { median } from "simple-statistics";
import { InputError, messageOf } from "../base/errors.ts";
import { Ledger } from "../load/ledger.ts";
import type { Listener, OpenTarget, Target } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import { originalStack } from "../runtime/build/source_map.ts";
import { nowUs } from "../runtime/clock.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { lineSender, receiveRow, textReceiver } from "./lines.ts";
import { type Requesting, requester } from "./requesting.ts";
import { sendingTarget } from "./sending.ts";

type Generator = (rows: AsyncIterable<PlainRow>) => AsyncIterable<unknown>;
type Adapter = Pick<Target, "send" | "end" | "room" | "replies" | "oneAtATime"> & { stop(): unknown };

/** A pipeline that gives results without a pause would keep every timer from firing. It is paused this often. */
const LONGEST_RUN_US = 50_000;

/** With the line that threw it. */
export function describeThrown(thrown: unknown): string {
  const place = /^ +at (.*(?:file:)?\/.*)$/m.exec(originalStack(Object(thrown).stack ?? ""))?.[1];
  return `it threw ${messageOf(thrown)}${place ? `, at ${place}` : ""}`;
}

/** Returns the function that stops it. */
function consume(results: AsyncIterable<unknown>, listener: Listener, tally = { given: 0 }): () => void {
  let stopped = false;
  (async () => {
    let pauseAtUs = nowUs() + LONGEST_RUN_US;
    for await (const row of results) {
      const atUs = nowUs();
      tally.given++;
      receiveRow(listener, row, atUs);
      if (atUs < pauseAtUs) continue;
      await turn();
      if (stopped) return;
      pauseAtUs = nowUs() + LONGEST_RUN_US;
    }
    listener.closed("returned");
  })().catch((thrown) => listener.fail(describeThrown(thrown)));
  return () => {
    stopped = true;
  };
}

/** Written by hand, since a generator in between would cost more than the rest of the driver. */
function pulled(pipeline: Generator, listener: Listener): Adapter {
  let batch: PlainRow[] = [];
  let at = 0;
  let ended = false;
  let onRows: ((value?: unknown) => void) | undefined;
  let onTaken: typeof onRows;
  const tally = { taken: 0, given: 0, overlapped: false };
  const next = (): Promise<IteratorResult<PlainRow>> => {
    if (at < batch.length) {
      if (tally.taken++ > tally.given) tally.overlapped = true;
      return Promise.resolve({ done: false, value: batch[at++] });
    }
    onTaken?.();
    return ended
      ? Promise.resolve({ done: true, value: undefined })
      : new Promise((resolve) => (onRows = resolve)).then(next);
  };
  return {
    stop: consume(pipeline({ [Symbol.asyncIterator]: () => ({ next }) }), listener, tally),
    oneAtATime: () => !tally.overlapped,
    send(rows) {
      batch = at < batch.length ? [...batch.slice(at), ...rows] : rows;
      at = 0;
      onRows?.();
      return new Promise((resolve) => (onTaken = resolve));
    },
    end() {
      ended = true;
      onRows?.();
    },
  };
}

/** A stream of bytes gets and gives JSON lines. */
function piped(stream: Duplex, listener: Listener): Adapter {
  const receiveText = textReceiver(listener);
  let pauseAtUs = nowUs() + LONGEST_RUN_US;
  const resume = (): void => {
    pauseAtUs = nowUs() + LONGEST_RUN_US;
    if (!stream.destroyed) stream.resume();
  };
  stream.on("data", (chunk) => {
    const atUs = nowUs();
    if (typeof chunk === "string" || Buffer.isBuffer(chunk))
      receiveText(`${chunk}${stream.readableObjectMode ? "\n" : ""}`);
    else receiveRow(listener, chunk, atUs);
    if (atUs < pauseAtUs) return;
    stream.pause();
    setImmediate(resume);
  });
  stream
    .on("error", (thrown) => listener.fail(describeThrown(thrown)))
    .on("end", () => listener.closed("ended"))
    .on("close", () => listener.closed("closed"));
  const sendObjects: Target["send"] = (rows) => {
    for (const row of rows) stream.write(row);
    return stream.writableNeedDrain ? once(stream, "drain") : undefined;
  };
  return {
    send: stream.writableObjectMode ? sendObjects : lineSender(stream),
    end: () => void stream.end(),
    stop: () => void stream.destroy?.(),
  };
}

function webPiped({ readable, writable }: TransformStream, listener: Listener): Adapter {
  const writer = writable.getWriter();
  return {
    stop: consume(readable, listener),
    async send(rows) {
      // A write that fails also fails the readable side, which reports it.
      for (const row of rows) writer.write(row).catch(() => {});
      await writer.ready;
    },
    end: () => void writer.close().catch(() => {}),
  };
}

/** What a row costs through the same adapter and a pipeline that does nothing: the median of many short rounds. */
async function idleCostUs(adapt: (listener: Listener) => Adapter): Promise<number> {
  const ledger = new Ledger();
  ledger.begin({ fromUs: 0, durationUs: null, paced: true });
  const adapter = adapt({
    receive: (id, dueUs, atUs) => ledger.receive(id, dueUs, atUs),
    reject() {},
    closed() {},
    fail() {},
  });
  const roundsUs: number[] = [];
  for (const endUs = nowUs() + 60_000; nowUs() < endUs; ) {
    const rows = Array.from({ length: 256 }, (_, at) => ({ weir_id: ledger.total.sent + at, weir_due_us: 1 }));
    const tickets = { firstId: ledger.total.sent, duesUs: rows.map(() => 1) };
    const fromUs = nowUs();
    ledger.sent(tickets);
    await adapter.send(rows, tickets);
    if (adapter.replies) await turn();
    roundsUs.push((nowUs() - fromUs) / rows.length);
  }
  if (adapter.end) adapter.end();
  else adapter.stop();
  return median(roundsUs);
}

async function* passOn(rows: AsyncIterable<PlainRow>): AsyncIterable<PlainRow> {
  for await (const row of rows) yield row;
}

/** `subject` is a module's default export. Only a paced trial needs the driver's share measured. */
export function moduleTarget(
  subject: unknown,
  name: string,
  params: Record<string, unknown>,
  plan: TrialPlan,
): OpenTarget {
  async function opened(listener: Listener, [real, idle]: ((listener: Listener) => Adapter)[]): Promise<Target> {
    const sharedCostUs = plan.paced ? await idleCostUs(idle) : 0;
    const adapter = real(listener);
    return { ...adapter, sharedCostUs, ready: true, pid: process.pid, stop: async () => adapter.stop() };
  }
  if (typeof Object(subject).send === "function") return sendingTarget(subject, params, plan);
  if (typeof Object(subject).request === "function") {
    const service = subject as Requesting;
    return async (listener) => {
      await service.start?.(params);
      return opened(listener, [(to) => requester(service, to, plan), (to) => requester({ request() {} }, to, plan)]);
    };
  }
  const refusal = new InputError(
    `Cannot drive ${name}: its default export must be an async generator function, a function that returns a stream, { request } or { send }.`,
  );
  if (typeof subject !== "function") throw refusal;
  return async (listener) => {
    const made = subject.constructor.name === "AsyncGeneratorFunction" ? passOn : await subject(params);
    let adapters: ((listener: Listener) => Adapter)[];
    if (typeof made?.pipe === "function")
      adapters = [(to) => piped(made, to), (to) => piped(new PassThrough({ objectMode: true }), to)];
    else if (made?.writable?.getWriter)
      adapters = [(to) => webPiped(made, to), (to) => webPiped(new TransformStream(), to)];
    else if (made === passOn || made?.[Symbol.asyncIterator])
      adapters = [(to) => pulled((rows) => subject(rows, params), to), (to) => pulled(passOn, to)];
    else throw refusal;
    return opened(listener, adapters);
  };
}
