// The connections to one HTTP service.
import { buildConnector, Client } from "undici";
import { nowUs } from "../runtime/clock.ts";

/** Replies to at least so many requests, sent while this share of the connections was busy, show an idle service's speed. */
const LIGHT_LOAD = { share: 1 / 8, replies: 30 };
/** A service whose replies have become this many times slower has a queue, which more connections would only lengthen. */
const QUEUE_SLOWDOWN = 3;

/** A balancer gives each connection to one backend, so a light load on a single connection would meet only that. */
const LEAST_CONNECTIONS = 12;
const CONTINUE = Buffer.from("HTTP/1.1 100");

/** A client must skip a "100 Continue" that it did not ask for. undici refuses that one, but skips a 102. */
function connectorSkippingContinue(): buildConnector.connector {
  const connect = buildConnector({ timeout: 0 });
  return (address, connected) =>
    connect(address, (error, socket) => {
      if (error) return connected(error, null);
      const read = socket.read.bind(socket);
      socket.read = (size) => {
        const chunk: Buffer | null = read(size);
        const isContinue = chunk?.[9] === CONTINUE[9] && chunk.subarray(0, CONTINUE.length).equals(CONTINUE);
        if (isContinue) chunk.write("102", CONTINUE.length - 3);
        return chunk;
      };
      connected(null, socket);
    });
}

/** Opens connections as they are needed, and lends those that were used last in turn, so that few stay warm. */
export class Connections {
  readonly #url: URL;
  readonly #most: number;
  readonly #connect = connectorSkippingContinue();
  readonly #all = new Set<Client>();
  readonly #idle: Client[] = [];
  readonly #light = { replies: 0, totalUs: 0 };
  readonly #full = { replies: 0, totalUs: 0 };
  #onFree: ((value?: unknown) => void) | undefined;

  constructor(url: URL, most: number) {
    this.#url = url;
    this.#most = most;
  }

  get free(): number {
    return this.#most - this.#all.size + this.#idle.length;
  }

  /** Whether the service has a queue of its own, by how much slower it replies when all connections are busy. */
  get queued(): boolean {
    const lightUs = this.#light.totalUs / this.#light.replies;
    const fullUs = this.#full.totalUs / this.#full.replies;
    return this.#light.replies >= LIGHT_LOAD.replies && fullUs > QUEUE_SLOWDOWN * lightUs;
  }

  whenFree(): Promise<unknown> | undefined {
    return this.free > 0 ? undefined : new Promise((resolve) => (this.#onFree = resolve));
  }

  /** Call `giveBack` once. A connection that is not `sound` is closed. */
  lend(): { client: Client; giveBack(sound: boolean): void } {
    const isTooFew = this.#all.size < Math.min(LEAST_CONNECTIONS, this.#most);
    const [idle] = isTooFew ? [] : this.#idle.splice(-LEAST_CONNECTIONS, 1);
    const client = idle ?? new Client(this.#url.origin, { headersTimeout: 0, bodyTimeout: 0, connect: this.#connect });
    this.#all.add(client);
    const busyShare = 1 - this.free / this.#most;
    const lentUs = nowUs();
    const giveBack = (sound: boolean): void => {
      if (busyShare <= LIGHT_LOAD.share || busyShare === 1) {
        const times = busyShare === 1 ? this.#full : this.#light;
        times.replies++;
        times.totalUs += nowUs() - lentUs;
      }
      if (sound) this.#idle.push(client);
      else if (this.#all.delete(client)) void client.destroy();
      this.#onFree?.();
      this.#onFree = undefined;
    };
    return { client, giveBack };
  }

  close(): Promise<unknown> {
    return Promise.all([...this.#all].map((client) => client.destroy()));
  }
}
