// Which of Weir's entries a Redis group has finished: those that were delivered to it, and are no longer pending.
import type { Redis } from "ioredis";
import { RunFailure } from "../../base/errors.ts";
import type { GroupReading } from "./broker.ts";

/** Listing pending entries is the server's work, and so the target's loss. Those beyond this many count as unfinished. */
const MOST_PENDING = 10_000;
/** A batch may by chance come and go between two readings, but not this often. */
const SURE_SKIPS = 3;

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
  /** The oldest that was undelivered at the last reading. */
  #lastWaiting: string | undefined;
  /** Whether an entry has stayed pending from one reading to the next. */
  #isSlow = false;
  #skips = 0;
  /** A place that the group had reached, its count of entries read then, and how many of Weir's it has passed since. */
  #since: { id: string; entriesRead: number; passed: number } | undefined;

  constructor(client: Redis, stream: string, name: string) {
    this.#client = client;
    this.#stream = stream;
    this.#name = name;
  }

  async start(): Promise<void> {
    if ((await this.#client.exists(this.#stream)) === 0)
      throw new RunFailure(`Redis has no stream "${this.#stream}". Check its name and db, or start its consumer first`);
    await this.#position();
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
    const [kept, { deliveredId, entriesRead }] = await Promise.all([
      oldest === undefined ? undefined : this.#client.xrange(this.#stream, oldest, oldest),
      this.#position(),
    ]);
    const isGone = oldest !== undefined && kept?.length === 0 && isAfter(oldest, deliveredId);
    const waiting = undelivered.findIndex((id) => isAfter(id, deliveredId));
    const delivered = undelivered.splice(0, waiting < 0 ? undelivered.length : waiting);
    const [oldestPending] = this.#pending;
    this.#pending = await this.#stillPending(this.#pending.concat(delivered));
    this.#isSlow ||= oldestPending !== undefined && oldestPending === this.#pending[0];
    const hadWaited = oldest === this.#lastWaiting;
    this.#lastWaiting = undelivered.at(0);
    const isSkipped = kept?.length === 0 && hadWaited && (await this.#skipped(delivered));
    if (isGone || isSkipped || this.#passedUnread(delivered, deliveredId, entriesRead))
      throw new RunFailure(
        `rows were trimmed from "${this.#stream}" before the group "${this.#name}" had read them, and so are lost. Let the stream grow longer, or lower the rate`,
      );
    return {
      finished: this.#published - undelivered.length - this.#pending.length,
      earlierAt: isAfter(this.#lastEarlierId, deliveredId) ? deliveredId : undefined,
    };
  }

  /** A consumer that trims as it reads leaves no moment at which the gap shows. But it has then read too few. */
  #passedUnread(passedIds: string[], deliveredId: string, entriesRead: number | undefined): boolean {
    if (entriesRead === undefined) this.#since = undefined;
    else this.#since ??= { id: deliveredId, entriesRead, passed: 0 };
    const since = this.#since;
    if (since === undefined) return false;
    since.passed += passedIds.filter((id) => isAfter(id, since.id)).length;
    return since.passed > Number(entriesRead) - since.entriesRead;
  }

  /**
   * Later versions count trimmed entries as read. There, a slow group has skipped those that waited, and at the next
   * reading are gone while later ones are pending, unless it deletes what it has done.
   */
  async #skipped(passedIds: string[]): Promise<boolean> {
    if (!this.#isSlow || passedIds.indexOf(this.#pending[0]) < 1) return false;
    const stream = fieldsOf((await this.#client.xinfo("STREAM", this.#stream)) as string[]);
    return stream["max-deleted-entry-id"] === "0-0" && ++this.#skips >= SURE_SKIPS;
  }

  /** Redis 6 does not count the entries read, and 7 can lose count. */
  async #position(): Promise<{ deliveredId: string; entriesRead: number | undefined }> {
    const groups = ((await this.#client.xinfo("GROUPS", this.#stream)) as string[][]).map(fieldsOf);
    const group = groups.find(({ name }) => name === this.#name);
    if (group !== undefined) {
      const count = group["entries-read"];
      return { deliveredId: group["last-delivered-id"], entriesRead: typeof count === "number" ? count : undefined };
    }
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
