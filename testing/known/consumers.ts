// A broker on loopback with a consumer whose capacity is known: so many workers, each of which takes so long for a row.
// The consumer runs on the caller's thread, which should be idle meanwhile.
import { connect as connectSocket, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect as connectNats } from "@nats-io/transport-node";
import amqplib from "amqplib";
import { Redis } from "ioredis";
import kafkajs from "kafkajs";
import { connectAsync } from "mqtt";
import { type Server, startMockKafka, startMosquitto, startNats, startRabbit, startRedis } from "../servers.ts";

export interface Service {
  workers: number;
  rowMs: number;
  onRow?(): void;
}

/** A consumer that can choose fetches this much work ahead, so that no worker waits for the broker. */
const PREFETCH_MS = 200;

/** A row's end is fixed when it arrives, so a late timer delays a result and costs no capacity. */
class Workers<Message> {
  readonly #service: Service;
  readonly #freeAtMs: number[];
  readonly #queue: { message: Message; doneMs: number }[] = [];
  readonly #timer: NodeJS.Timeout;
  #taken = 0;

  constructor(service: Service, finish: (messages: Message[]) => unknown) {
    this.#service = service;
    this.#freeAtMs = new Array(service.workers).fill(0);
    this.#timer = setInterval(async () => {
      const nowMs = performance.now();
      const waiting = this.#queue.findIndex(({ doneMs }) => doneMs > nowMs);
      const done = this.#queue.splice(0, waiting < 0 ? this.#queue.length : waiting);
      try {
        if (done.length > 0) await finish(done.map(({ message }) => message));
      } catch {
        // The broker was stopped, which the test sees through Weir.
      }
    }, 1);
  }

  /** All rows take equally long, so the next worker in turn is the first to be free. */
  take(message: Message): void {
    const worker = this.#taken++ % this.#freeAtMs.length;
    this.#freeAtMs[worker] = Math.max(this.#freeAtMs[worker], performance.now()) + this.#service.rowMs;
    this.#service.onRow?.();
    this.#queue.push({ message, doneMs: this.#freeAtMs[worker] });
  }

  async hungry(): Promise<void> {
    const aheadMs = this.#freeAtMs[this.#taken % this.#freeAtMs.length] - performance.now();
    if (aheadMs > PREFETCH_MS) await sleep(aheadMs - PREFETCH_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}

/** Reads `rows`. Returns the function that stops it. */
type Consumer = (server: string, service: Service, publishes: boolean) => Promise<() => Promise<unknown>>;

const natsConsumer: Consumer = async (server, service) => {
  const connection = await connectNats({ servers: server, reconnect: false });
  const workers = new Workers<Uint8Array>(service, (rows) => rows.map((row) => connection.publish("done", row)));
  connection.subscribe("rows", { callback: (_, { data }) => workers.take(data) });
  await connection.flush();
  return () => connection.close().finally(() => workers.stop());
};

const mqttConsumer: Consumer = async (server, service) => {
  const client = await connectAsync(`mqtt://${server}`, { reconnectPeriod: 0 });
  (client.stream as Socket).setNoDelay(true);
  const workers = new Workers<Buffer>(service, (rows) => rows.map((row) => client.publish("done", row)));
  await client.on("message", (_, row) => workers.take(row)).subscribeAsync("rows");
  return () => client.endAsync(true).finally(() => workers.stop());
};

const amqpConsumer: Consumer = async (server, service) => {
  const connection = (await amqplib.connect(`amqp://${server}`, { noDelay: true })).on("error", () => {});
  const channel = await connection.createChannel();
  for (const queue of ["rows", "done"]) await channel.assertQueue(queue);
  const workers = new Workers<Buffer>(service, (rows) => rows.map((row) => channel.sendToQueue("done", row)));
  await channel.consume("rows", (message) => message && workers.take(message.content), { noAck: true });
  return () => Promise.allSettled([workers.stop(), connection.close()]);
};

const redisConsumer: Consumer = async (server, service, publishes) => {
  const [reader, writer] = [0, 1].map(() => new Redis(server, { retryStrategy: null }).on("error", () => {}));
  await writer.xgroup("CREATE", "rows", "workers", "$", "MKSTREAM");
  const workers = new Workers<[id: string, fields: string[]]>(service, (entries) => {
    const batch = writer.pipeline();
    if (publishes) for (const [, fields] of entries) batch.xadd("done", "*", ...fields);
    return batch.xack("rows", "workers", ...entries.map(([id]) => id)).exec();
  });
  (async () => {
    for (; ; await workers.hungry()) {
      const reply = await reader.xreadgroup(
        "GROUP",
        "workers",
        "one",
        "COUNT",
        500,
        "BLOCK",
        0,
        "STREAMS",
        "rows",
        ">",
      );
      for (const entry of (reply as [string, [string, string[]][]][])[0][1]) workers.take(entry);
    }
  })().catch(() => {});
  return async () => {
    workers.stop();
    reader.disconnect();
    writer.disconnect();
  };
};

const kafkaConsumer: Consumer = async (server, service, publishes) => {
  const kafka = new kafkajs.Kafka({
    brokers: [server],
    logLevel: kafkajs.logLevel.NOTHING,
    retry: { retries: 1 },
    socketFactory: ({ host, port, onConnect }) => connectSocket(port, host, onConnect).setNoDelay(true),
  });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({
    groupId: "workers",
    maxWaitTimeInMs: 5,
    retry: { retries: 1, restartOnFailure: async () => false },
  });
  type Message = { partition: number; offset: string; value: Buffer | null };
  const finished: Message[] = [];
  const workers = new Workers<Message>(service, (messages) => finished.push(...messages));
  let stopped = false;
  await Promise.all([producer.connect(), consumer.connect()]);
  await consumer.subscribe({ topic: "rows", fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    async eachBatch({ batch: { partition, messages } }) {
      for (const { offset, value } of messages) workers.take({ partition, offset, value });
      await workers.hungry();
    },
  });
  function report(messages: Message[]): Promise<unknown> {
    if (publishes) return producer.send({ topic: "done", acks: 1, messages: messages.map(({ value }) => ({ value })) });
    const next = new Map(messages.map(({ partition, offset }) => [partition, `${Number(offset) + 1}`]));
    return consumer.commitOffsets([...next].map(([partition, offset]) => ({ topic: "rows", partition, offset })));
  }
  // The mock gives one batch to a fetch, so a request for each row would measure the mock.
  (async () => {
    for (; !stopped; await sleep(10)) if (finished.length > 0) await report(finished.splice(0));
  })().catch(() => {});
  return () => {
    stopped = true;
    workers.stop();
    return Promise.allSettled([consumer.disconnect(), producer.disconnect()]);
  };
};

const KINDS = {
  nats: { start: startNats, consumer: natsConsumer, query: "out=done" },
  mqtt: { start: startMosquitto, consumer: mqttConsumer, query: "out=done" },
  amqp: { start: startRabbit, consumer: amqpConsumer, query: "out=done" },
  redis: { start: startRedis, consumer: redisConsumer, query: "out=done" },
  "redis group": { start: startRedis, consumer: redisConsumer, query: "group=workers" },
  kafka: { start: startMockKafka, consumer: kafkaConsumer, query: "out=done" },
  "kafka group": { start: startMockKafka, consumer: kafkaConsumer, query: "group=workers" },
};

export type BrokerKind = keyof typeof KINDS;
export const BROKER_KINDS = Object.keys(KINDS) as BrokerKind[];

export interface KnownConsumer {
  /** For `weir feed` and `weir capacity`. */
  target: string;
  broker: Server;
  /** Ends the consumer and the broker. */
  stop(): Promise<unknown>;
}

export async function startKnownConsumer(kind: BrokerKind, service: Service): Promise<KnownConsumer> {
  const { start, consumer, query } = KINDS[kind];
  const broker = await start();
  const stopConsumer = await consumer(broker.address, service, query.startsWith("out"));
  return {
    target: `${kind.split(" ")[0]}://${broker.address}/rows?${query}`,
    broker,
    stop: () => stopConsumer().finally(broker.stop),
  };
}
