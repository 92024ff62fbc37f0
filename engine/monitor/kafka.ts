// Snapshots of a consumer group. Each partition is a source: its rows in are its end, and its rows out the group's commit.
import { InputError } from "../base/errors.ts";
import { completeSnapshot, type OperatorInput, type Snapshot } from "../formats/recording.ts";
import { deadline } from "../load/deadline.ts";
import { badAddress, parseAddress } from "../targets/brokers/address.ts";
import { causeOf } from "../targets/brokers/broker.ts";
import { kafka } from "../targets/brokers/kafka.ts";
import { form, kafkaClient } from "../targets/brokers/kafka_client.ts";
import { committedOffsets, type PartitionRange, partitionRanges } from "../targets/brokers/kafka_offsets.ts";

const TIMEOUT_MS = 10_000;
const FORM = { ...form, usage: "kafka://HOST:PORT,HOST:PORT/TOPIC?group=GROUP" };

function partitionOf({ partition, first, end }: PartitionRange, position: number): OperatorInput {
  const name = `partition ${partition}`;
  return {
    name,
    chain: name,
    kind: "source",
    // Messages that retention has removed are no longer owed.
    lag_rows: Math.max(0, end - Math.max(first, position)),
    subtasks: [{ rows_in: end, rows_out: position }],
  };
}

/** It only reads offsets, and joins no group. */
export async function kafkaReader(text: string): Promise<{ read(): Promise<Snapshot[]>; close(): Promise<unknown> }> {
  const address = parseAddress(text, FORM);
  const { topic, settings } = address;
  const { group } = settings;
  if (group === undefined || settings.out !== undefined)
    throw badAddress(FORM, "to be watched, it needs group and no out");
  const { admin } = kafkaClient(address, TIMEOUT_MS);
  const close = (): Promise<unknown> => admin.disconnect().catch(() => {});

  async function explaining<T>(work: Promise<T>, connected: boolean): Promise<T> {
    try {
      return await deadline(TIMEOUT_MS, work);
    } catch (thrown) {
      throw new InputError(`Cannot watch the group "${group}": ${causeOf(thrown, kafka, address, connected)}.`);
    }
  }

  // A group that starts at a partition's end has nothing to commit, so until it does, it owes only what comes from now on.
  const firstEnds = new Map<number, number>();
  const snapshot = async (): Promise<Snapshot> => {
    // In this order, no commit can lie beyond its partition's end.
    const committed = await committedOffsets(admin, topic, group);
    const ranges = await partitionRanges(admin, topic);
    for (const { partition, end } of ranges) if (!firstEnds.has(partition)) firstEnds.set(partition, end);
    const unknownGroup = `The group "${group}" has committed nothing on "${topic}". Check its name, and that its consumers commit.`;
    return completeSnapshot({
      time_ms: Date.now(),
      system: "kafka",
      job: `${group} on ${topic}`,
      missing: committed.size === 0 ? [unknownGroup] : undefined,
      operators: ranges
        .toSorted((a, b) => a.partition - b.partition)
        .map((range) =>
          partitionOf(range, committed.get(range.partition) ?? firstEnds.get(range.partition) ?? range.end),
        ),
    });
  };

  try {
    await explaining(admin.connect(), false);
    await explaining(partitionRanges(admin, topic), true);
  } catch (thrown) {
    void close();
    throw thrown;
  }
  return { read: async () => [await explaining(snapshot(), true)], close };
}
