// Round trips on outgoing connections, whatever their protocol. TLS is watched on its plain side.
import { Socket } from "node:net";
import { performance } from "node:perf_hooks";
import { TLSSocket } from "node:tls";
import type { Row } from "../../../formats/program.ts";
import { rowOf } from "./counters.ts";

/** Writes this close together are parts of one message. */
const SAME_MESSAGE_MS = 0.25;

export interface RoundTrip {
  remote: string;
  writtenMs: number;
  /** Other calls were written to the connection before this one's reply. */
  isShared: boolean;
}

interface Connection {
  path?: string;
  remote?: Row<"remotes">;
  waiting?: RoundTrip & { isCalm: boolean };
  answered?: RoundTrip;
  lastWriteMs: number;
}

// biome-ignore lint/suspicious/noExplicitAny: these methods are Node's own, and have no public types
type Method = (this: Socket, ...args: any[]) => unknown;

const connections = new WeakMap<Socket, Connection>();
/** What is in flight to each remote end, and the time up to which that is booked. */
const flights = new Map<Row<"remotes">, { count: number; bookedMs: number }>();

/** Returns how many were in flight before. */
function changeInFlight(remote: Row<"remotes">, by: number, nowMs: number): number {
  const flight = flights.get(remote) ?? { count: 0, bookedMs: nowMs };
  const { count } = flight;
  if (count === 0) flights.set(remote, flight);
  remote.busy_ms += count * (nowMs - flight.bookedMs);
  if (count === 1) remote.alone_ms += nowMs - flight.bookedMs;
  flight.count += by;
  flight.bookedMs = nowMs;
  return count;
}

/** Brings the times of all that is in flight up to now. */
export function bookRoundTrips(nowMs: number): void {
  for (const remote of flights.keys()) changeInFlight(remote, 0, nowMs);
}

function forget(socket: Socket): void {
  const { remote, waiting } = connections.get(socket) ?? {};
  connections.delete(socket);
  if (remote) remote.connections--;
  if (remote && waiting) changeInFlight(remote, -1, performance.now());
}

function written(socket: Socket, connection: Connection): void {
  const nowMs = performance.now();
  if (connection.remote === undefined) {
    const { _host, _parent } = Object(socket);
    const name = connection.path ?? `${_host ?? _parent?._host ?? socket.remoteAddress}:${socket.remotePort}`;
    connection.remote = rowOf("remotes", { name });
    connection.remote.connections++;
  }
  const { remote, waiting } = connection;
  if (waiting === undefined) {
    const isCalm = changeInFlight(remote, 1, nowMs) === 0;
    connection.waiting = { remote: remote.name, writtenMs: nowMs, isShared: false, isCalm };
  } else if (nowMs - connection.lastWriteMs > SAME_MESSAGE_MS) {
    remote.overlaps++;
    waiting.isShared = true;
  }
  connection.lastWriteMs = nowMs;
}

function replied(connection: Connection): void {
  const { remote, waiting } = connection;
  if (remote === undefined || waiting === undefined) return;
  const nowMs = performance.now();
  changeInFlight(remote, -1, nowMs);
  remote.round_trips++;
  if (waiting.isCalm) {
    remote.calm_trips++;
    remote.calm_ms += nowMs - waiting.writtenMs;
  }
  connection.answered = waiting;
  connection.waiting = undefined;
}

function before(prototype: object, name: string, see: Method): void {
  const own: Method = Object(prototype)[name];
  Object(prototype)[name] = function (this: Socket, ...args: unknown[]) {
    see.call(this, args[0]);
    return own.apply(this, args);
  };
}

/** `onReply` is called before the program sees each piece of a reply. */
export function watchSockets(onReply: (trip: RoundTrip) => void): void {
  before(Socket.prototype, "connect", function (given) {
    const options = Array.isArray(given) ? given[0] : given;
    forget(this);
    const path = typeof options === "string" && options.includes("/") ? options : options?.path;
    connections.set(this, { path: path ?? undefined, lastWriteMs: 0 });
  });
  // A connection that turns to TLS goes on as another socket.
  before(TLSSocket.prototype, "_start", function () {
    if (Object(this)._parent) forget(Object(this)._parent);
    if (!connections.has(this)) connections.set(this, { lastWriteMs: 0 });
  });
  before(Socket.prototype, "_writeGeneric", function () {
    const connection = connections.get(this);
    if (connection && !this.connecting) written(this, connection);
  });
  before(Socket.prototype, "push", function (chunk) {
    const connection = connections.get(this);
    if (connection === undefined || chunk === null) return;
    replied(connection);
    if (connection.answered) onReply(connection.answered);
  });
  before(Socket.prototype, "_destroy", function () {
    forget(this);
  });
}
