// How a stream's rows are shared out among the subtasks of an operator on other threads.

import { hashOf } from "../../base/hash.ts";
import { channelsFrom, type JobNode } from "../../job/job.ts";
import { asKey } from "../../job/keys.ts";
import { orderToKeep } from "../../job/row_order.ts";
import type { Fragment } from "../compile/fragment.ts";
import type { Receiver } from "../task/stage.ts";
import type { Watermark } from "../task/watermark.ts";
import { type ChannelWriter, Frame } from "./channel.ts";
import { encodingCode } from "./codec.ts";

export interface Exchanging {
  writers: ChannelWriter[];
  subtask: number;
  sendsMarks: boolean;
  /** Names the operator whose rows these are. */
  failure(thrown: unknown): Error;
}

/** Every subtask hears every watermark and mark. The rows are written by a loop, with the code of `exchangeCode`. */
export class Exchange implements Omit<Receiver, "rows"> {
  readonly writers: ChannelWriter[];
  readonly subtask: number;
  readonly #sendsMarks: boolean;
  readonly #failure: Exchanging["failure"];
  #turn = 0;

  constructor({ writers, subtask, sendsMarks, failure }: Exchanging) {
    this.writers = writers;
    this.subtask = subtask;
    this.#sendsMarks = sendsMarks;
    this.#failure = failure;
  }

  inTurn(): ChannelWriter {
    return this.writers[this.#turn++ % this.writers.length];
  }

  flush(): void {
    for (const writer of this.writers) this.send(writer);
  }

  send(writer: ChannelWriter): void {
    try {
      writer.flush();
    } catch (thrown) {
      throw this.#failure(thrown);
    }
  }

  watermark(watermark: Watermark): void {
    for (const writer of this.writers) {
      if (watermark.kind === "quiet") writer.control(Frame.Quiet);
      else writer.control(Frame.Watermark, watermark.timeMs);
    }
  }

  mark(position: number): void {
    if (this.#sendsMarks) for (const writer of this.writers) writer.control(Frame.Mark, position);
  }
}

/** Where the reader has no key, rows whose order nothing else could restore must stay together. */
function partitionKey(
  exchange: string,
  reader: JobNode,
  input: number,
  { job, constant }: Fragment,
): string | undefined {
  const key = reader.keys[input];
  if (key?.type === "any") return `${constant("asKey", asKey)}(${key.code})`;
  if (key !== undefined) return key.code;
  const order = orderToKeep(job, reader, input);
  if (order === "time") return "weir_time_ms";
  return order === "key" ? `${exchange}.subtask` : undefined;
}

/** Declares `writer`: by key if there is one, and otherwise for whole batches in turn. */
function writerCode(exchange: string, reader: JobNode, input: number, fragment: Fragment): string {
  const count = channelsFrom(fragment.node, reader);
  const key = count > 1 ? partitionKey(exchange, reader, input, fragment) : undefined;
  const chosen = fragment.local(key === undefined ? "writer" : "writers");
  fragment.before(`const ${chosen} = ${exchange}.${key === undefined ? "inTurn()" : "writers"};`);
  if (key === undefined) return `const writer = ${chosen};`;
  return `let key;
    ${fragment.guarded(`key = ${key};`)}
    const writer = ${chosen}[(${fragment.constant("hashOf", hashOf)}(key) >>> 1) % ${count}];`;
}

/** Writes the row at hand into the frame of one of an exchange's channels. */
export function exchangeCode(exchange: string, reader: JobNode, input: number, fragment: Fragment): string {
  return `${writerCode(exchange, reader, input, fragment)}
    const { draft } = writer;
    ${encodingCode(reader.inputs[input].schema)}
    ${fragment.job.settings.tracing ? "if (weir_id === tracedId) writer.tracedId = weir_id;" : ""}
    if (draft.isFull()) ${exchange}.send(writer);`;
}
