// How fast is the load driver, beside a bare loop, a client that only sends and counts, or autocannon?
// Timed: making rows and sending them as fast as they are taken, until all have come back. Checked: their number.
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { connect as connectNats } from "@nats-io/transport-node";
import autocannon from "autocannon";
import { generatedRows } from "../../engine/load/feeds/feed.ts";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { benchmark } from "../../engine/mod.ts";
import { startProcess } from "../../engine/runtime/process.ts";
import { UNPACED_REQUESTS } from "../../engine/targets/open_rows.ts";
import { prepareTrial, type TrialRequest } from "../../engine/targets/request.ts";
import { scratch } from "../../testing/project.ts";
import { logOf } from "../../testing/served_project.ts";
import { startNats, waitFor } from "../../testing/servers.ts";

const ROWS = 100_000;
const REQUESTS = 10_000;
const ECHO =
  'net.createServer((socket) => socket.on("error", () => {}).pipe(socket)).listen(0, "127.0.0.1", function () { console.log(this.address().port); })';
const ACCEPT =
  'http.createServer((request, reply) => request.resume().on("end", () => reply.end("{}"))).listen(0, "127.0.0.1", function () { console.log(this.address().port); })';
const rows = generatedRows(256)();

async function* passOn(input: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const row of input) yield row;
}

interface Subject {
  target: unknown;
  replay?: Pick<TrialRequest, "from" | "http">;
  /** Resolves with the number of rows that came back. */
  bare(probe: { duration(ns: number): void }): Promise<number>;
  stop?(): unknown;
}

/** Twenty routes. */
const PATHS = Array.from({ length: 1000 }, (_, at) => `/${"abcdefghijklmnopqrst"[at % 20]}/${at}?page=2`);

/** With `oneBody`, autocannon sends the same row again and again, which is less work than Weir does. */
async function overHttp(load: "rows" | "oneBody" | "log"): Promise<Subject> {
  const server = startProcess(process.execPath, ["--eval", ACCEPT]);
  const url = `http://127.0.0.1:${Number(await waitFor("the HTTP server", server.outputTail, server))}/`;
  const nextBody = (): string => JSON.stringify(rows.take());
  const post = { method: "POST", headers: { "content-type": "application/json" } } as const;
  const requests: Record<typeof load, Partial<autocannon.Options>> = {
    rows: { ...post, requests: [{ setupRequest: (request) => ({ ...request, body: nextBody() }) }] },
    oneBody: { ...post, body: nextBody() },
    log: { requests: PATHS.map((path) => ({ path })) },
  };
  const options: autocannon.Options = {
    url,
    connections: UNPACED_REQUESTS,
    amount: REQUESTS,
    sampleInt: 100,
    ...requests[load],
  };
  const bare: Subject["bare"] = (probe) =>
    new Promise((resolve, reject) => {
      let replies = 0;
      const run = autocannon(options, (error, result) => (error ? reject(error) : resolve(result["2xx"])));
      // Its set-up and its last sampling interval are left out, as Weir's set-up is.
      const startMs = performance.now();
      run.on("response", () => ++replies === REQUESTS && probe.duration((performance.now() - startMs) * 1e6));
    });
  const path = join(scratch({ log: logOf(PATHS.map((one) => `GET ${one}`)) }), "log");
  const replay: Subject["replay"] = {
    from: { path, options: { recording: { format: "text", methods: ["GET"] } } },
    http: { isRecorded: true },
  };
  return { target: url, bare, replay: load === "log" ? replay : undefined, stop: () => server.stop(0) };
}

const SUBJECTS: Record<string, () => Promise<Subject>> = {
  module: async () => ({
    target: passOn,
    async bare() {
      async function* source(): AsyncGenerator<unknown> {
        for (let at = 0; at < ROWS; at++) yield rows.take();
      }
      let count = 0;
      for await (const _ of passOn(source())) count++;
      return count;
    },
  }),
  async tcp() {
    const server = startProcess(process.execPath, ["--eval", ECHO]);
    const port = Number(await waitFor("the echo server", server.outputTail, server));
    async function bare(): Promise<number> {
      const socket = connect(port, "127.0.0.1");
      let count = 0;
      socket.on("data", (bytes) => {
        for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) count++;
      });
      for (let sent = 0; sent < ROWS; sent += 250) {
        if (!socket.write(Array.from({ length: 250 }, () => `${JSON.stringify(rows.take())}\n`).join("")))
          await once(socket, "drain");
      }
      await once(socket.end(), "close");
      return count;
    }
    return { target: `tcp://127.0.0.1:${port}`, bare, stop: () => server.stop(0) };
  },
  async nats() {
    const { address, stop } = await startNats();
    const connection = await connectNats({ servers: address });
    async function bare(): Promise<number> {
      let count = 0;
      const subscription = connection.subscribe("bare", { callback: () => void count++ });
      for (let sent = 1; sent <= ROWS; sent++) {
        connection.publish("bare", Buffer.from(JSON.stringify(rows.take())));
        if (sent % 4000 === 0) await connection.flush();
      }
      await subscription.drain();
      return count;
    }
    return { target: `nats://${address}/rows?out=rows`, bare, stop: () => connection.close().then(stop) };
  },
  http: () => overHttp("rows"),
  oneBody: () => overHttp("oneBody"),
  log: () => overHttp("log"),
};

const plan = benchmarkPlan();

for (const [name, start] of Object.entries(SUBJECTS)) {
  const rowCount = ["http", "oneBody", "log"].includes(name) ? REQUESTS : ROWS;
  benchmark(`Driver.${name}`, {
    unit: "rows/s",
    params: { contender: ["bare", "weir"] },
    operationsPerInvocation: rowCount,
    async setup({ contender }) {
      const subject = await start();
      const request = {
        target: subject.target,
        params: {},
        plan,
        rates: [0, 0] as [number, number],
        rowCount,
        warmupMs: 0,
        payloadSize: 256,
        ...subject.replay,
      };
      return { ...subject, driven: contender === "weir" && (await prepareTrial(request)) };
    },
    async run({ bare, driven }, probe) {
      if (!driven) return bare(probe);
      const { counts, lastArrivalUs } = await new TrialRun(plan, driven).run(driven.open);
      probe.duration(lastArrivalUs * 1000);
      return counts.unique;
    },
    check: (count) => count === rowCount,
    teardown: ({ stop }) => stop?.(),
  });
}
