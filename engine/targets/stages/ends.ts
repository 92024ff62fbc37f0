// The two ends of a line of stages: how rows go in, and how results come out.
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import type { Listener, Target } from "../../load/target.ts";
import { originalStack } from "../../runtime/build/source_map.ts";
import { nowUs } from "../../runtime/clock.ts";
import type { PlainRow } from "../../tables/row_file.ts";
import { lineSender } from "../lines.ts";

/** A pipeline that gives results without a pause would keep every timer from firing. It is paused this often. */
const LONGEST_RUN_US = 50_000;

export interface Inlet extends Required<Pick<Target, "send" | "end">> {
  /** Rows that were sent, and that the first stage has yet to take. */
  waitingRows(): number;
}

/** Takes each result of the last stage. */
export type Take = (result: unknown, atUs: number) => void;

/** With the line that threw it. */
export function describeThrown(thrown: unknown): string {
  const place = /^ +at (.*(?:file:)?\/.*)$/m.exec(originalStack(Object(thrown).stack ?? ""))?.[1];
  return `it threw ${messageOf(thrown)}${place ? `, at ${place}` : ""}`;
}

/** For a stage that pulls. Written by hand, since a generator in between would cost more than the rest of the driver. */
export function queueInlet(onTake: () => void): Inlet & { rows: AsyncIterable<PlainRow>; asked: Promise<unknown> } {
  let batch: PlainRow[] = [];
  let at = 0;
  let ended = false;
  let onRows: ((value?: unknown) => void) | undefined;
  let onTaken: typeof onRows;
  const asked = new Promise((resolve) => (onTaken = resolve));
  const next = (): Promise<IteratorResult<PlainRow>> => {
    if (at < batch.length) {
      onTake();
      return Promise.resolve({ done: false, value: batch[at++] });
    }
    onTaken?.();
    return ended
      ? Promise.resolve({ done: true, value: undefined })
      : new Promise((resolve) => (onRows = resolve)).then(next);
  };
  return {
    rows: { [Symbol.asyncIterator]: () => ({ next }) },
    asked,
    waitingRows: () => batch.length - at,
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

/** A stream of bytes gets JSON lines. */
export function streamInlet(stream: Writable): Inlet {
  const sendObjects: Target["send"] = (rows) => {
    for (const row of rows) stream.write(row);
    return stream.writableNeedDrain ? once(stream, "drain") : undefined;
  };
  return {
    send: takesObjects(stream) ? sendObjects : lineSender(stream),
    end: () => void stream.end(),
    waitingRows: () => 0,
  };
}

/** Streams of readable-stream 2 and 3, which through2 and many others are, have no `writableObjectMode`. */
export function takesObjects(stream: Writable): boolean {
  return stream.writableObjectMode ?? Object(stream)._writableState?.objectMode;
}

export function givesObjects(stream: Readable): boolean {
  return stream.readableObjectMode ?? Object(stream)._readableState?.objectMode;
}

/** Returns the function that stops it. */
export function iterateResults(results: AsyncIterable<unknown>, take: Take, listener: Listener): () => void {
  let stopped = false;
  (async () => {
    let pauseAtUs = nowUs() + LONGEST_RUN_US;
    for await (const result of results) {
      const atUs = nowUs();
      take(result, atUs);
      if (atUs < pauseAtUs) continue;
      await turn();
      if (stopped) return;
      pauseAtUs = nowUs() + LONGEST_RUN_US;
    }
    listener.closed("returned");
  })().catch((thrown) => stopped || listener.fail(describeThrown(thrown)));
  return () => {
    stopped = true;
  };
}

export function readResults(stream: Readable, take: Take, listener: Listener): void {
  let pauseAtUs = nowUs() + LONGEST_RUN_US;
  const resume = (): void => {
    pauseAtUs = nowUs() + LONGEST_RUN_US;
    if (!stream.destroyed) stream.resume();
  };
  stream.on("data", (result) => {
    const atUs = nowUs();
    take(result, atUs);
    if (atUs < pauseAtUs) return;
    stream.pause();
    setImmediate(resume);
  });
  stream.on("end", () => listener.closed("ended")).on("close", () => listener.closed("closed"));
}
