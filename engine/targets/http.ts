// http:// and https://. Each request has a connection to itself, and a row is done when its reply has been read.

import { buildConnector, type Dispatcher } from "undici";
import { messageOf, RunFailure } from "../base/errors.ts";
import { basicAuthorization } from "../base/url.ts";
import type { Listener, OpenTarget, Target, Tickets } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import { jsonOf } from "../tables/json_rows.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { Connections } from "./connections.ts";
import { causeOf, OpenRows, REQUESTS_AT_ONCE, UNPACED_REQUESTS } from "./open_rows.ts";
import { faultOf, MOST_BODY_BYTES } from "./replies.ts";

export interface HttpOptions {
  method?: string;
  headers?: [name: string, value: string][];
  connections?: number;
  /** With it, a request holds up to so many rows, as NDJSON. */
  batchRows?: number;
}

/** They are opened as they are needed. */
const MOST_CONNECTIONS = 4096;

const RESETS = ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"];
const OUT_OF_SOCKETS = ["EMFILE", "ENFILE", "EADDRNOTAVAIL"];

async function checkReachable({ hostname, host, protocol, port }: URL, timeoutMs: number): Promise<void> {
  const address = { hostname: hostname.replace(/^\[|\]$/g, ""), host, protocol, port };
  try {
    await new Promise((resolve, reject) =>
      buildConnector({ timeout: timeoutMs })(address, (error, socket) =>
        error ? reject(error) : resolve(socket.destroy()),
      ),
    );
  } catch (thrown) {
    const trust = protocol === "https:" ? ". For a certificate of your own, set NODE_EXTRA_CA_CERTS" : "";
    throw new RunFailure(
      `cannot connect to ${host} (${messageOf(thrown).trim() || causeOf(thrown)}). Start the service, or check the address${trust}`,
    );
  }
}

function headersOf(url: URL, { headers = [], batchRows }: HttpOptions, hasBody: boolean): string[] {
  const all = new Map<string, string>();
  if (hasBody) all.set("content-type", batchRows === undefined ? "application/json" : "application/x-ndjson");
  const authorization = basicAuthorization(url);
  if (authorization !== undefined) all.set("authorization", authorization);
  for (const [name, value] of headers) all.set(name.toLowerCase(), value);
  return [...all].flat();
}

function driving(url: URL, options: HttpOptions, plan: TrialPlan, listener: Listener): Target {
  const { batchRows, connections: most = plan.paced ? MOST_CONNECTIONS : UNPACED_REQUESTS } = options;
  const method = (options.method ?? "POST") as Dispatcher.HttpMethod;
  const hasBody = method !== "GET" && method !== "HEAD";
  const headers = headersOf(url, options, hasBody);
  const path = url.pathname + url.search;
  const connections = new Connections(url, most);
  const open = new OpenRows(listener, plan);
  const size = batchRows ?? 1;

  function bodyOf(rows: PlainRow[]): string | null {
    if (!hasBody) return null;
    return batchRows === undefined ? jsonOf(rows[0]) : rows.map((row) => `${jsonOf(row)}\n`).join("");
  }

  function request(rows: PlainRow[], tickets: Tickets): void {
    const { client, giveBack } = connections.lend();
    let status = 0;
    const chunks: Buffer[] = [];
    let bodyBytes = 0;
    let ended = false;
    function end(sound: boolean, cause?: string): void {
      if (ended) return;
      ended = true;
      for (let at = 0; at < rows.length; at++) open.settle(tickets.firstId + at, cause);
      giveBack(sound);
    }
    open.add(tickets, () => end(false, "timeout"));
    client.dispatch(
      // By default, undici closes the connection after a HEAD, and after a DELETE with a body.
      { path, method, headers, body: bodyOf(rows), reset: false },
      {
        onConnect() {},
        onHeaders(code) {
          status = code;
          return true;
        },
        onData(chunk) {
          bodyBytes += chunk.length;
          if (bodyBytes <= MOST_BODY_BYTES) chunks.push(chunk);
          return true;
        },
        onComplete() {
          listener.replied?.(status, tickets.duesUs[0]);
          end(true, faultOf(status, chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
        },
        onError(error) {
          const cause = causeOf(error);
          if (OUT_OF_SOCKETS.includes(cause))
            listener.fail(`Weir ran out of sockets (${cause}). Lower --connections, or raise ulimit -n`);
          if (cause === "UND_ERR_INVALID_ARG")
            listener.fail(`the request cannot be made (${error.message}). Check --header and --method`);
          end(false, RESETS.includes(cause) ? "reset" : cause);
        },
      },
    );
  }

  return {
    ready: true,
    replies: true,
    room: () => Math.min(REQUESTS_AT_ONCE, connections.free) * size,
    send(rows, { firstId, duesUs }) {
      for (let at = 0; at < rows.length; at += size)
        request(rows.slice(at, at + size), { firstId: firstId + at, duesUs: duesUs.slice(at, at + size) });
      return connections.whenFree();
    },
    starved: () => !connections.queued,
    stop() {
      open.close();
      return connections.close();
    },
  };
}

export function httpTarget(url: URL, options: HttpOptions, plan: TrialPlan): OpenTarget {
  return async (listener) => {
    await checkReachable(url, plan.timeoutMs);
    return driving(url, options, plan, listener);
  };
}
