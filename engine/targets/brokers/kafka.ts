// Kafka. A row is a message without a key, and the rows go to the topic's partitions in turn.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer } from "kafkajs";
import { chunksOf } from "../../base/chunks.ts";
import { groupBy } from "../../base/group_by.ts";
import type { Broker } from "./broker.ts";
import { deniesLogin, explained, form, kafkaClient, refusalOf } from "./kafka_client.ts";
import { committedOffsets, OwnOffsets, partitionRanges } from "./kafka_offsets.ts";

/** Rows that follow a request this closely share the next one. A request for each row would measure the requests. */
const LINGER_MS = 5;
/** By default a broker refuses a batch of over 1 MiB, and a character can take three bytes. */
const CHARACTERS_IN_A_REQUEST = 300_000;
/** What a message takes beside its value, at most. */
const FRAME_CHARACTERS = 10;

interface Outgoing {
  value: string;
  refuse(cause: string): void;
}

/** Gathers messages by the clock alone, never until an acknowledgement. */
function lingering(send: (request: Outgoing[]) => Promise<void>): (messages: Outgoing[]) => Promise<unknown> {
  let gathered: Outgoing[] = [];
  let sent: Promise<unknown> | undefined;
  let pause: Promise<unknown> = Promise.resolve();
  function flush(): Promise<unknown> {
    const messages = gathered;
    gathered = [];
    sent = undefined;
    pause = sleep(LINGER_MS);
    const requests = chunksOf(messages, ({ value }) => value.length + FRAME_CHARACTERS, CHARACTERS_IN_A_REQUEST);
    return Promise.all(requests.map(send));
  }
  return (messages) => {
    for (const message of messages) gathered.push(message);
    sent ??= pause.then(flush);
    return sent;
  };
}

export const kafka: Broker = {
  form,
  deniesLogin,
  async connect(address, timeoutMs, fail) {
    const { topic } = address;
    const client = kafkaClient(address, timeoutMs);
    const { admin, producer } = client;
    let consumer: Consumer | undefined;
    let own: OwnOffsets | undefined;
    let turn = 0;
    const close = (): Promise<unknown> => Promise.all([admin, producer, consumer].map((part) => part?.disconnect()));
    const ranges = await Promise.all([admin.connect(), producer.connect()])
      .then(() => partitionRanges(admin, topic))
      .catch((thrown) => {
        close().catch(() => {});
        throw thrown;
      });

    const send = lingering(async (request) => {
      const messages = request.map(({ value }) => ({ value, partition: ranges[turn++ % ranges.length].partition }));
      try {
        const written = await client.send({ topic, messages });
        const byPartition = groupBy(messages, ({ partition }) => `${partition}`);
        for (const { partition, baseOffset } of written)
          own?.add(partition, Number(baseOffset), byPartition.get(`${partition}`)?.length ?? 0);
      } catch (thrown) {
        const error = explained(thrown, topic);
        const refusal = refusalOf(error);
        if (refusal === undefined) throw error;
        // The client does not say which partitions took their part.
        for (const { refuse } of request) refuse(`Kafka: ${refusal}`);
      }
    });

    return {
      publish: (messages, refuse) =>
        send(messages.map((value, index) => ({ value, refuse: (cause) => refuse(index, cause) }))),
      async subscribe(out, receive) {
        const ends = await partitionRanges(admin, out);
        // Neither client reads without a group. This one commits nothing, so the broker forgets it.
        const group = `weir-${randomUUID()}`;
        consumer = client.consumer(group, (thrown) => fail(explained(thrown, out, group)));
        await consumer.connect();
        await consumer.subscribe({ topics: [out] });
        await consumer.run({
          ...client.runOptions,
          async eachBatch({ batch }) {
            for (const { value } of batch.messages) if (value !== null) receive(value);
          },
        });
        for (const { partition, end } of ends) consumer.seek({ topic: out, partition, offset: String(end) });
      },
      async follow(group) {
        const offsets = new OwnOffsets();
        own = offsets;
        return async () => {
          const committed = await committedOffsets(admin, topic, group);
          // The last offset may be a transaction's marker, which some consumers never commit.
          const behind = ranges.some(
            ({ partition, first, end }) => Math.max(first, committed.get(partition) ?? end) < end - 1,
          );
          return {
            finished: offsets.finishedBy(committed),
            earlierAt: behind ? [...committed].sort().join() : undefined,
          };
        };
      },
      close,
    };
  },
};
