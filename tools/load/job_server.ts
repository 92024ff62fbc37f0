// `run_job --listen`: a job's metrics, its snapshots, and its output streams for subscribers.
import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../engine/base/errors.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import type { Job } from "../../engine/job/job.ts";
import { rowFilter } from "../../engine/job/row_filter.ts";
import { choices } from "../../engine/job/schema.ts";
import { revised } from "../../engine/stream/client/load_job.ts";
import { ndjsonEncoder } from "../../engine/stream/compile/line_code.ts";
import { ChannelReader, createChannel, Frame, queuedRows } from "../../engine/stream/transport/channel.ts";
import { type Address, reply, serve } from "../diagnose/serve.ts";

/** A client that was cut off has this long to read what was queued for it, and why. */
const FAREWELL_MS = 30_000;

function tapsOf(job: Job) {
  return job.nodes
    .filter(({ role }) => role === "sink")
    .map(({ name, inputs: [stream] }) => {
      const [{ parallelism }] = job.nodes.filter((node) => node.name === stream.node);
      const channels = Array.from({ length: parallelism }, () => createChannel(stream.schema, job.settings));
      const wanted = new Int32Array(new SharedArrayBuffer(4));
      return {
        name,
        stream,
        wanted,
        encode: ndjsonEncoder(stream.schema),
        readers: channels.map((channel) => new ChannelReader(channel)),
        subscribers: new Map<ServerResponse, ReturnType<typeof rowFilter>>(),
        outlet: { type: "outlet", input: stream.name, parallelism, channels, wanted },
      };
    });
}

export interface JobServer {
  url: string;
  /** The job to submit: the given one, with metrics on and its outputs tapped. */
  job: Job;
  close(): Promise<void>;
}

/** A `limitBytes` of 0 lets a subscriber fall behind without limit. */
export async function serveJob(
  job: Job,
  address: Address,
  limitBytes: number,
  snapshot: () => Promise<Snapshot>,
): Promise<JobServer> {
  // Its library takes a while to load, which a job that does not listen is spared.
  const { toPrometheusText } = await import("../../reports/documents/exports/prometheus_text.ts");
  const taps = tapsOf(job);
  function forward({ readers, subscribers, encode, wanted }: (typeof taps)[number]): void {
    for (const reader of readers) {
      // Bounded, so that a fast job cannot keep this thread from its other work.
      for (let frames = 0; frames < 64 && reader.next() === Frame.Rows; frames++) {
        for (const [response, passes] of subscribers) {
          const text = encode(reader.rows.filter(passes));
          if (text !== "") response.write(text);
          if (limitBytes === 0 || response.writableLength <= limitBytes) continue;
          subscribers.delete(response);
          response.end(
            `${JSON.stringify({ error: `disconnected: this client fell more than ${limitBytes} bytes behind. Read faster, filter, or raise --client-limit` })}\n`,
          );
          setTimeout(() => response.destroy(), FAREWELL_MS).unref();
        }
      }
    }
    Atomics.store(wanted, 0, subscribers.size);
  }
  const { url, server } = await serve(address, {
    "/metrics": async (response) =>
      reply(response, "text/plain; version=0.0.4", await toPrometheusText(await snapshot())),
    "/snapshot": async (response) => reply(response, "application/json", JSON.stringify(await snapshot())),
    "/subscribe"(response, query) {
      const asked = query.get("stream") ?? taps[0].name;
      const tap = taps.find(({ name, stream }) => asked === name || asked === stream.name);
      const unknown = [...query.keys()].find((key) => key !== "stream" && key !== "filter");
      if (unknown !== undefined) throw new InputError(`There is no parameter "${unknown}". Use stream and filter.`);
      if (tap === undefined)
        throw new InputError(
          `There is no output "${asked}". ${choices(
            asked,
            taps.map(({ name }) => name),
          )}`,
        );
      tap.subscribers.set(response, rowFilter(query.getAll("filter").join(" && "), tap.stream.schema));
      response
        .on("close", () => tap.subscribers.delete(response))
        .writeHead(200, { "content-type": "application/x-ndjson" })
        .flushHeaders();
      Atomics.store(tap.wanted, 0, 1);
    },
  });
  const timer = setInterval(() => taps.forEach(forward), 5);
  async function close(): Promise<void> {
    clearInterval(timer);
    for (const tap of taps) while (tap.outlet.channels.some(queuedRows)) forward(tap);
    const ends = taps.flatMap(({ subscribers }) =>
      [...subscribers.keys()].map((response) => new Promise((done) => response.on("close", done).end())),
    );
    await Promise.race([Promise.all(ends), sleep(2000, null, { ref: false })]);
    server.close().closeAllConnections();
  }
  return {
    url,
    close,
    job: await revised(job, { observability: true, sinks: [...job.spec.sinks, ...taps.map(({ outlet }) => outlet)] }),
  };
}
