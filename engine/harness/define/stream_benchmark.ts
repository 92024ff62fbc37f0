import type { Drained, ParamLists, StreamDefinition } from "./definition.ts";
import { benchmark } from "./registry.ts";

/**
 * Sends bytes in chunks through a fresh stream and drains it. The score is MB/s of input, with rows/s beside it.
 *
 * @example
 * ```ts
 * import { createGzip } from "node:zlib";
 * import { streamBenchmark } from "weir-bench";
 *
 * streamBenchmark("Lines.gzip", {
 *   input: "a line\n".repeat(10_000),
 *   stream: () => createGzip(),
 *   check: ({ bytes }) => bytes > 0 && bytes < 1000,
 * });
 * ```
 */
export function streamBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  { input, chunkBytes = 65536, stream, check, ...options }: StreamDefinition<Lists>,
): void {
  if (input === undefined || typeof stream !== "function") {
    throw new Error(`streamBenchmark "${name}" needs input (bytes, text or a function) and stream (a function)`);
  }
  benchmark(name, {
    ...options,
    unit: "MB/s",
    async setup(params) {
      const bytes = Buffer.from(typeof input === "function" ? await input(params) : input);
      const size = typeof chunkBytes === "function" ? chunkBytes(params) : chunkBytes;
      if (bytes.length === 0 || !(size >= 1))
        throw new Error("input must not be empty, and chunkBytes must be 1 or more");
      return { params, bytes, size, node: await import("node:stream") };
    },
    operationsPerInvocation: (_, { bytes }) => bytes.length / 1e6,
    async beforeEach({ params, bytes, size, node }) {
      // A copy, since a stream may change its chunks in place.
      const copy = Buffer.from(bytes);
      const chunks = Array.from({ length: Math.ceil(copy.length / size) }, (_, at) =>
        copy.subarray(at * size, (at + 1) * size),
      );
      return { chunks, node, subject: await stream(params) };
    },
    async run({ chunks, node, subject }, probe) {
      const drained: Drained = { rows: 0, bytes: 0, last: undefined };
      const take = (row: unknown): void => {
        drained.rows++;
        drained.last = row;
        if (typeof row === "string" || row instanceof Uint8Array) drained.bytes += row.length;
      };
      if (typeof subject === "function") {
        for await (const row of subject(node.Readable.from(chunks))) take(row);
      } else if ("pipe" in subject) {
        await new Promise((resolve, reject) => {
          const stream = subject as NodeJS.ReadWriteStream;
          node.finished(stream.on("data", take), (error) => (error ? reject(error) : resolve(null)));
          node.Readable.from(chunks).pipe(stream);
        });
      } else {
        const source = new ReadableStream({
          start(controller) {
            for (const chunk of chunks) controller.enqueue(chunk);
            controller.close();
          },
        });
        await source.pipeThrough(subject as TransformStream).pipeTo(new WritableStream({ write: take }));
      }
      probe.count("rows", drained.rows);
      return drained;
    },
    check: (drained, { params }) => check?.(drained, params),
  });
}
