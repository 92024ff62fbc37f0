// http:// and https://. Each request has a connection to itself, and a row is done when its reply has been read.

import { buildConnector, type Dispatcher } from "undici";
import { messageOf, RunFailure } from "../base/errors.ts";
import type { Listener, OpenTarget, Target, Tickets } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { Connections } from "./connections.ts";
import { type HttpOptions, type HttpRequest, requestMaker, shownReply } from "./http_requests.ts";
import { causeOf, OpenRows, REQUESTS_AT_ONCE, UNPACED_REQUESTS } from "./open_rows.ts";
import { checkOf, faultOf, MOST_BODY_BYTES, type Reply, unpacked } from "./replies.ts";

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

function driving(address: string, options: HttpOptions, plan: TrialPlan, routes: string[], listener: Listener): Target {
  const { batchRows: size = 1, connections: most = plan.paced ? MOST_CONNECTIONS : UNPACED_REQUESTS } = options;
  const { requestOf, routeOf } = requestMaker(address, options, routes);
  const check = options.check === undefined ? undefined : checkOf(options.check);
  const mayBePacked = options.headers?.some(([name]) => name.toLowerCase() === "accept-encoding");
  const connections = new Connections(new URL(address), most);
  const open = new OpenRows(listener, plan);
  const failingReplies = new Map<string, string>();

  function faultIn(sent: HttpRequest, row: PlainRow, given: Reply): string | undefined {
    const reply = mayBePacked ? unpacked(given) : given;
    const cause = check ? check(reply) : faultOf(reply.status, reply.body, options.isRecorded && row.status);
    if (cause !== undefined && !failingReplies.has(cause))
      failingReplies.set(cause, `${routeOf(row)} gave ${shownReply(reply.body.toString(), sent) || "no body"}`);
    return cause;
  }

  function request(rows: PlainRow[], tickets: Tickets): void {
    const sent = requestOf(rows);
    const { client, giveBack } = connections.lend();
    let status = 0;
    let rawHeaders: Buffer[] = [];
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
      {
        path: sent.path,
        method: sent.method as Dispatcher.HttpMethod,
        headers: sent.headers,
        body: sent.body,
        reset: false,
      },
      {
        onConnect() {},
        onHeaders(code, headers) {
          status = code;
          rawHeaders = headers;
          return true;
        },
        onData(chunk) {
          bodyBytes += chunk.length;
          if (bodyBytes <= MOST_BODY_BYTES) chunks.push(chunk);
          return true;
        },
        onComplete() {
          listener.replied?.(status, tickets.duesUs[0]);
          const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
          end(true, faultIn(sent, rows[0], { status, rawHeaders, body }));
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
    routeOf,
    failingReplies,
    starved: () => !connections.queued,
    stop() {
      open.close();
      return connections.close();
    },
  };
}

/** `routes` are patterns that name requests. */
export function httpTarget(address: string, options: HttpOptions, plan: TrialPlan, routes: string[] = []): OpenTarget {
  return async (listener) => {
    await checkReachable(new URL(address), plan.timeoutMs);
    return driving(address, options, plan, routes, listener);
  };
}
