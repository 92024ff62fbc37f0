// Where a topic's partitions end, and how far a group has come in them. It only reads, and joins no group.
import type { Admin } from "kafkajs";
import { explained } from "./kafka_client.ts";

export interface PartitionRange {
  partition: number;
  /** The offset of the oldest message that is kept. */
  first: number;
  /** The offset that the next message will get. */
  end: number;
}

export async function partitionRanges(admin: Admin, topic: string): Promise<PartitionRange[]> {
  const partitions = await admin.fetchTopicOffsets(topic).catch((thrown) => {
    throw explained(thrown, topic);
  });
  return partitions.map(({ partition, low, high }) => ({ partition, first: Number(low), end: Number(high) }));
}

/** By partition, the offset that the group will read next. One in which it has committed nothing is left out. */
export async function committedOffsets(admin: Admin, topic: string, groupId: string): Promise<Map<number, number>> {
  const topics = await admin.fetchOffsets({ groupId, topics: [topic] }).catch((thrown) => {
    throw explained(thrown, topic, groupId);
  });
  const committed = topics.flatMap(({ partitions }) => partitions).filter(({ offset }) => Number(offset) >= 0);
  return new Map(committed.map(({ partition, offset }) => [partition, Number(offset)]));
}

/** The offsets that one sender's messages got. Those between them are other senders', or transactions' markers. */
export class OwnOffsets {
  #finished = 0;
  readonly #unfinished = new Map<number, { from: number; to: number }[]>();

  add(partition: number, from: number, count: number): void {
    const runs = this.#unfinished.get(partition) ?? [];
    this.#unfinished.set(partition, runs);
    const last = runs.at(-1);
    if (last?.to === from) last.to += count;
    else runs.push({ from, to: from + count });
  }

  /** How many of them lie before these commits, or any earlier ones. */
  finishedBy(committed: Map<number, number>): number {
    for (const [partition, runs] of this.#unfinished) {
      const offset = committed.get(partition) ?? 0;
      for (const run of runs) {
        const passed = Math.max(0, Math.min(run.to, offset) - run.from);
        this.#finished += passed;
        run.from += passed;
      }
      const left = runs.filter(({ from, to }) => from < to);
      this.#unfinished.set(partition, left);
    }
    return this.#finished;
  }
}
