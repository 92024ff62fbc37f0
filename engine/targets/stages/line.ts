// Opens a module's stages, each a generator, a Node stream or a web stream, and joins them into one line.
import { type Duplex, pipeline } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { InputError } from "../../base/errors.ts";
import type { Listener } from "../../load/target.ts";
import { receiveRow, textReceiver } from "../lines.ts";
import {
  describeThrown,
  givesObjects,
  type Inlet,
  iterateResults,
  queueInlet,
  readResults,
  streamInlet,
  type Take,
} from "./ends.ts";

export type Form = "iterator" | "stream" | "web";
export type Rows = AsyncIterable<unknown>;

type Stage = { form: "stream"; stream: Duplex } | { form: "iterator" | "web"; results: Rows };

/** Sees one stage while it is opened. Of the last two, one is called. */
export interface StageWatcher {
  input(rows: Rows): Rows;
  /** `made` is the stage itself. */
  gives(results: Rows, made: object): Rows;
  isStream(stream: Duplex): void;
}

export interface LineOptions {
  name: string;
  params: Record<string, unknown>;
  listener: Listener;
  /** By default a result is a row or JSON lines, and goes to the listener. */
  take?: Take;
  watch?(entry: unknown, index: number): StageWatcher;
}

export interface Line extends Inlet {
  firstForm: Form;
  /** Resolves once the first stage is ready for rows. */
  asked: Promise<unknown>;
  oneAtATime(): boolean;
  stop(): void;
}

const UNWATCHED: StageWatcher = { input: (rows) => rows, gives: (results) => results, isStream() {} };

export const isGeneratorFunction = (value: unknown): value is (...args: unknown[]) => Rows =>
  Object.prototype.toString.call(value) === "[object AsyncGeneratorFunction]";

/** Only the iteration, so that nothing reads a stream in another way. */
const iterationOf = (rows: Rows): Rows => ({ [Symbol.asyncIterator]: () => rows[Symbol.asyncIterator]() });

async function pump(rows: Rows, writable: WritableStream): Promise<void> {
  const writer = writable.getWriter();
  try {
    for await (const row of rows) {
      // A write that fails also fails the readable side, which reports it.
      writer.write(row).catch(() => {});
      await writer.ready;
    }
    await writer.close();
  } catch (thrown) {
    await writer.abort(thrown).catch(() => {});
  }
}

/** Only its result shows whether a plain function wants the rows or the parameters, so its first argument is both. */
async function call(entry: unknown, rows: Rows, params: object): Promise<{ made: unknown; tookRows: boolean }> {
  if (typeof entry !== "function") return { made: entry, tookRows: false };
  if (isGeneratorFunction(entry)) return { made: entry(rows, params), tookRows: true };
  let tookRows = false;
  const made = await new Promise((resolve, reject) => {
    function iterate(): AsyncIterator<unknown> {
      tookRows = true;
      // One that only consumes the rows would never return.
      void turn().then(resolve);
      return rows[Symbol.asyncIterator]();
    }
    const both = Object.defineProperty({ ...params }, Symbol.asyncIterator, { value: iterate, writable: true });
    Promise.resolve(entry(both, params)).then(resolve, reject);
  });
  return { made, tookRows };
}

async function openStage(
  entry: unknown,
  rows: Rows,
  params: object,
  watcher: StageWatcher,
): Promise<Stage | undefined> {
  const input = watcher.input(iterationOf(rows));
  const { made, tookRows } = await call(entry, input, params);
  const { write, pipe, writable, readable, [Symbol.asyncIterator]: iterate } = Object(made);
  if (write && pipe && !tookRows) {
    watcher.isStream(made as Duplex);
    return { form: "stream", stream: made as Duplex };
  }
  if (writable?.getWriter) {
    void pump(input, writable);
    return { form: "web", results: watcher.gives(iterationOf(readable), made as object) };
  }
  return iterate && { form: "iterator", results: watcher.gives(iterationOf(made as Rows), made as object) };
}

/** Text is JSON lines. A stream of objects gives each line whole, with no line break. */
function takeFor(listener: Listener, wholeLines: boolean): Take {
  const receiveText = textReceiver(listener);
  return (result, atUs) => {
    if (typeof result === "string" || Buffer.isBuffer(result)) receiveText(wholeLines ? `${result}\n` : result);
    else receiveRow(listener, result, atUs);
  };
}

function refusal(name: string, subject: unknown, index: number): InputError {
  const forms = "an async generator function, a function that returns a stream";
  return new InputError(
    Array.isArray(subject)
      ? `Cannot drive ${name}: stage ${index + 1} of its array is not ${forms}, or a stream. Make it one of them.`
      : `Cannot drive ${name}: its default export must be ${forms}, an array of those, { request } or { send }.`,
  );
}

/** `subject` is one stage, or an array of them. */
export async function openLine(subject: unknown, options: LineOptions): Promise<Line> {
  const { name, params, listener, watch } = options;
  const entries = [subject].flat();
  if (entries.length === 0) throw new InputError(`Cannot drive ${name}: its array has no stage. Add one.`);
  let stopped = false;
  function fail(thrown: unknown): void {
    if (!stopped) listener.fail(describeThrown(thrown));
  }
  const tally = { taken: 0, given: 0, overlapped: false };
  const queue = queueInlet(() => {
    if (tally.taken++ > tally.given) tally.overlapped = true;
  });

  const stages: Stage[] = [];
  let rows: Rows = queue.rows;
  for (const [index, entry] of entries.entries()) {
    const stage = await openStage(entry, rows, params, watch?.(entry, index) ?? UNWATCHED);
    if (stage === undefined) throw refusal(name, subject, index);
    stages.push(stage);
    if (stage.form === "stream") stage.stream.on("error", fail);
    if (stage.form === "stream" && index > 0) pipeline(rows, stage.stream, (thrown) => thrown && fail(thrown));
    rows = stage.form === "stream" ? stage.stream : stage.results;
  }

  const [first] = stages;
  const last = stages[stages.length - 1];
  const take = options.take ?? takeFor(listener, last.form !== "stream" || givesObjects(last.stream));
  let stopIterating = (): void => {};
  if (last.form === "stream") readResults(last.stream, take, listener);
  else {
    const count: Take = (result, atUs) => {
      tally.given++;
      take(result, atUs);
    };
    stopIterating = iterateResults(last.results, count, listener);
  }
  return {
    ...(first.form === "stream" ? { ...streamInlet(first.stream), asked: Promise.resolve() } : queue),
    firstForm: first.form,
    oneAtATime: () => stages.every(({ form }) => form === "iterator") && !tally.overlapped,
    stop() {
      stopped = true;
      stopIterating();
      for (const stage of stages) if (stage.form === "stream") stage.stream.destroy?.();
    },
  };
}
