// Which of Weir's entries a Redis group has finished: those that were delivered to it, and are no longer pending.
import type { Redis } from "ioredis";
import { RunFailure } from "../../base/errors.ts";
import type { GroupReading } from "./broker.ts";

/** Listing pending entries is the server's work, and so the target's loss. Those beyond this many count as unfinished. */
const MOST_PENDING = 10_000;

/** Redis gives a map as a list of names and values in turn. */
export function fieldsOf(pairs: string[]): Record<string, string> {
  const fields: Record<string, string> = {};
  for (let at = 0; at < pairs.length; at += 2) fields[pairs[at]] = pairs[at + 1];
  return fields;
}

/** An id is MILLISECONDS-SEQUENCE. */
function isAfter(id: string, other: string): boolean {
  const [time, sequence] = id.split("-");
  const [otherTime, otherSequence] = other.split("-");
  return time === otherTime ? BigInt(sequence) > BigInt(otherSequence) : BigInt(time) > BigInt(otherTime);
}

export class RedisGroup {
  readonly #client: Redis;
  readonly #stream: string;
  readonly #name: string;
  /** Weir's entries, in the stream's order. */
  readonly #undelivered: string[] = [];
  #pending: string[] = [];
  #published = 0;
  #lastEarlierId = "0-0";

  constructor(client: Redis, stream: string, name: string) {
    this.#client = client;
    this.#stream = stream;
    this.#name = name;
  }

  async start(): Promise<void> {
    if ((await this.#client.exists(this.#stream)) === 0)
      throw new RunFailure(`Redis has no stream "${this.#stream}". Check its name and db, or start its consumer first`);
    await this.#lastDeliveredId();
    const [last] = await this.#client.xrevrange(this.#stream, "+", "-", "COUNT", 1);
    this.#lastEarlierId = last?.[0] ?? "0-0";
  }

  published(id: string): void {
    this.#undelivered.push(id);
    this.#published++;
  }

  async read(): Promise<GroupReading> {
    const undelivered = this.#undelivered;
    const oldest = undelivered.at(0);
    // The order of the three questions matters: what an earlier answer shows still holds at a later one.
    const [kept, deliveredId] = await Promise.all([
      oldest === undefined ? undefined : this.#client.xrange(this.#stream, oldest, oldest),
      this.#lastDeliveredId(),
    ]);
    if (oldest !== undefined && kept?.length === 0 && isAfter(oldest, deliveredId))
      throw new RunFailure(
        `rows were trimmed from "${this.#stream}" before the group "${this.#name}" had read them, and would pass for finished. Let the stream grow longer, or lower the rate`,
      );
    const waiting = undelivered.findIndex((id) => isAfter(id, deliveredId));
    const delivered = undelivered.splice(0, waiting < 0 ? undelivered.length : waiting);
    this.#pending = await this.#stillPending(this.#pending.concat(delivered));
    return {
      finished: this.#published - undelivered.length - this.#pending.length,
      earlierAt: isAfter(this.#lastEarlierId, deliveredId) ? deliveredId : undefined,
    };
  }

  async #lastDeliveredId(): Promise<string> {
    const groups = ((await this.#client.xinfo("GROUPS", this.#stream)) as string[][]).map(fieldsOf);
    const group = groups.find(({ name }) => name === this.#name);
    if (group !== undefined) return group["last-delivered-id"];
    const others = groups.map(({ name }) => `"${name}"`).join(", ") || "none";
    throw new RunFailure(
      `the stream "${this.#stream}" has no group "${this.#name}" (it has ${others}). Check the name, or start its consumer first`,
    );
  }

  async #stillPending(ids: string[]): Promise<string[]> {
    if (ids.length === 0) return ids;
    const entries = await this.#client.xpending(this.#stream, this.#name, ids[0], ids[ids.length - 1], MOST_PENDING);
    const listed = (entries as string[][]).map(([id]) => id);
    const pending = new Set(listed);
    const cutAt = listed.at(MOST_PENDING - 1);
    return ids.filter((id) => pending.has(id) || (cutAt !== undefined && isAfter(id, cutAt)));
  }
}
