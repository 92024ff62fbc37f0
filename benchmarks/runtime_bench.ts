// What does each processor add to a message's way from input to output?
// Timed: prebuilt JSON bytes through N processors to a sink that decodes them: N encodes and N + 1 decodes.
// Checked: exactly one result for each operation; the payload at set-up; subscriptions and memory at teardown.
import assert from "node:assert/strict";
import type { Schema } from "../engine/job/schema.ts";
import { benchmark } from "../engine/mod.ts";
import type { Row } from "../engine/stream/compile/row.ts";
import { ndjsonDecoder, openProcessor } from "./parts/processor.ts";

/** Synchronous and in memory. As in NATS, `*` stands for one token of a subject and `>` for the rest. */
class Transport {
  readonly subscriptions = new Set<{ pattern: RegExp; handle(message: Buffer): void }>();
  readonly #routes = new Map<string, ((message: Buffer) => void)[]>();

  subscribe(subject: string, handle: (message: Buffer) => void): () => void {
    const tokens = subject.split(".").map((token) => (token === "*" ? "[^.]+" : token === ">" ? ".+" : token));
    const subscription = { pattern: RegExp(`^${tokens.join("\\.")}$`), handle };
    this.subscriptions.add(subscription);
    this.#routes.clear();
    return () => {
      this.subscriptions.delete(subscription);
      this.#routes.clear();
    };
  }

  publish(subject: string, message: Buffer): void {
    const route =
      this.#routes.get(subject) ??
      [...this.subscriptions].filter(({ pattern }) => pattern.test(subject)).map(({ handle }) => handle);
    this.#routes.set(subject, route);
    for (const handle of route) handle(message);
  }
}

function payloadOf(fields: number, depth: number): Record<string, unknown> {
  const flat = Object.fromEntries(
    Array.from({ length: fields }, (_, at) => [`field_${at}`, at % 2 ? `text ${at}` : at]),
  );
  return depth === 0 ? flat : { ...flat, nested: payloadOf(fields, depth - 1) };
}

async function setup({
  processorCount,
  fields,
  depth,
  loadManager,
}: {
  processorCount: number;
  fields: number;
  depth: number;
  loadManager: boolean;
}) {
  const payload = { counter: 0, ...payloadOf(fields, depth) };
  const schema: Schema = {
    timed: false,
    fields: Object.keys(payload).map((name) => ({ name, type: name === "counter" ? "number" : "any" })),
  };
  const transport = new Transport();
  const subjects = Array.from({ length: processorCount + 1 }, (_, at) => `step.${at}.rows`);
  const processors = await Promise.all(
    subjects.slice(1).map((next) => openProcessor(schema, loadManager, (message) => transport.publish(next, message))),
  );
  const results: Row[] = [];
  const decode = ndjsonDecoder(schema, "a result");
  const leave = [
    ...processors.map(({ process }) => process),
    (message: Buffer) => void results.push(decode(message.toString(), 0)),
  ].map((handle, at) => transport.subscribe(`step.${at}.*`, handle));
  const state = {
    transport,
    processors,
    results,
    leave,
    input: subjects[0],
    bytes: Buffer.from(JSON.stringify(payload)),
  };
  assert.deepEqual(send(state), { weir_id: 0, weir_due_us: 0, ...payload, counter: processorCount });
  return state;
}

function send({
  transport,
  input,
  bytes,
  results,
}: {
  transport: Transport;
  input: string;
  bytes: Buffer;
  results: Row[];
}): Row | undefined {
  transport.publish(input, bytes);
  if (results.length !== 1) throw new Error(`one message gave ${results.length} results`);
  return results.pop();
}

benchmark("RuntimeBenchmark.inputToOutput", {
  params: { processorCount: [0, 1, 4, 16], fields: [8, 64], depth: [0, 2], loadManager: [false] as boolean[] },
  shortParams: { fields: [8], depth: [0] },
  limits: {
    processorCount: { min: 0, max: 256, whole: true },
    fields: { min: 0, max: 900, whole: true },
    depth: { min: 0, max: 50, whole: true },
  },
  warmupTimeMs: 1000,
  iterationTimeMs: 1000,
  setup,
  run: send,
  check: (row, { processors }) => row?.counter === processors.length,
  teardown({ transport, processors, leave }) {
    for (const unsubscribe of leave) unsubscribe();
    assert.equal(transport.subscriptions.size, 0, "a subscription is left");
    assert.ok(
      processors.every(({ admission }) => admission.reservedBytes === 0),
      "memory is still reserved",
    );
    assert.ok(
      processors.every(({ processed }) => processed() === processors[0].processed()),
      "the processors' metrics disagree",
    );
  },
});
