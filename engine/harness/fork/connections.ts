// Where a fork connects to. A server that it did not start is the same for both sides of a comparison.
import { Server, Socket } from "node:net";
import { intercept } from "../../base/intercept.ts";

const MOST_ADDRESSES = 100;

const addresses = new Set<string>();
let listens = false;

function note(this: Socket): void {
  if (this.remotePort !== undefined) addresses.add(`${this.remoteAddress}:${this.remotePort}`);
}

export function watchConnections(): void {
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
    if (!listens && addresses.size < MOST_ADDRESSES) this.once("connect", note);
    return Reflect.apply(connect, this, args);
  };
  intercept(Server.prototype, "listen", (listen, args) => {
    listens = true;
    return listen(...args);
  });
}

/** None where the fork has a server of its own. */
export function addressesReached(): string[] {
  return listens ? [] : [...addresses];
}
