// One Kafka client out of either package: kafkajs, or Confluent's, which has much the same calls and other settings.
import { connect, isIP } from "node:net";
import { connect as connectSecurely } from "node:tls";
import type * as Client from "kafkajs";
import { RunFailure } from "../../base/errors.ts";
import { type Address, type AddressForm, badAddress } from "./address.ts";
import { denied } from "./broker.ts";
import { loadClient } from "./client_package.ts";

export const form: AddressForm = {
  name: "Kafka",
  usage: "kafka://HOST:PORT,HOST:PORT/TOPIC?out=TOPIC, or ?group=GROUP",
  settings: { out: "text", group: "text", sasl: ["plain", "scram-sha-256", "scram-sha-512"] },
  port: 9092,
  manyHosts: true,
};

/** The protocol's codes are positive, and librdkafka's own are negative. */
const CODES = { unknownTopic: 3, invalidTopic: 17, topicDenied: 29, groupDenied: 30, login: [33, 34, 58, -169] };
/** A leader's word is enough. It answers a connection's requests in turn, so waiting for replicas would slow the sender. */
const ACKS = 1;
const NO_NEW_TOPICS = { allowAutoTopicCreation: false };
/** A repeated request could write its rows twice. */
const PRODUCER = { ...NO_NEW_TOPICS, retry: { retries: 0 } };
const CONSUMER = { ...NO_NEW_TOPICS, maxWaitTimeInMs: 10 };

export interface KafkaClient {
  admin: Client.Admin;
  producer: Client.Producer;
  send(record: Client.ProducerRecord): Promise<Client.RecordMetadata[]>;
  /** One that commits nothing, when it is run with `runOptions`. */
  consumer(groupId: string, fail: (thrown: unknown) => void): Client.Consumer;
  runOptions: Client.ConsumerRunConfig;
}

/** An error and those that it wraps. */
function chainOf(thrown: unknown): { name?: string; code?: unknown; type?: string }[] {
  return thrown instanceof Error ? [thrown, ...chainOf(thrown.cause)] : [];
}

function codeOf(thrown: unknown): number | undefined {
  return chainOf(thrown)
    .map(({ code }) => code)
    .find((code) => typeof code === "number");
}

/** The protocol's name for an error that a broker answered with, such as MESSAGE_TOO_LARGE. */
export function refusalOf(thrown: unknown): string | undefined {
  const answer = chainOf(thrown).find(({ code }) => typeof code === "number" && code > 0);
  return answer && (answer.type ?? `error ${answer.code}`);
}

export function deniesLogin(thrown: unknown): boolean {
  const refused = chainOf(thrown).some(({ name }) => name === "KafkaJSSASLAuthenticationError");
  return refused || CODES.login.includes(codeOf(thrown) ?? 0);
}

/** Puts the errors that name a mistake into words, and returns any other as it is. */
export function explained(thrown: unknown, topic: string, group = ""): unknown {
  const code = codeOf(thrown);
  if (code === CODES.topicDenied) return denied(form, "use the topic", topic);
  if (code === CODES.groupDenied) return denied(form, "use the group", group);
  if (code !== CODES.unknownTopic && code !== CODES.invalidTopic) return thrown;
  return new RunFailure(`Kafka has no topic "${topic}". Check the name, or create it`);
}

function saslOf({ user, password, settings }: Address): Client.SASLOptions | undefined {
  if (user && password) return { mechanism: settings.sasl ?? "plain", username: user, password } as Client.SASLOptions;
  if (settings.sasl ?? user ?? password) throw badAddress(form, "SASL needs both KAFKA_USER and KAFKA_PASSWORD");
  return undefined;
}

/** The client's own sockets hold a small request back until the last one is acknowledged. */
const socketFactory: Client.ISocketFactory = ({ host, port, ssl, onConnect }) => {
  const servername = isIP(host) ? undefined : host;
  const socket = ssl ? connectSecurely({ host, port, servername, ...ssl }, onConnect) : connect(port, host, onConnect);
  return socket.setNoDelay(true);
};

function fromKafkaJs(
  { Kafka, Partitioners }: typeof Client,
  config: Client.KafkaConfig,
  { tls }: Address,
): KafkaClient {
  const kafka = new Kafka({ ...config, ssl: tls, socketFactory });
  const producer = kafka.producer({ ...PRODUCER, createPartitioner: Partitioners.DefaultPartitioner });
  return {
    admin: kafka.admin(),
    producer,
    send: (record) => producer.send({ ...record, acks: ACKS }),
    consumer(groupId, fail) {
      const consumer = kafka.consumer({ ...CONSUMER, groupId });
      consumer.on(consumer.events.CRASH, ({ payload }) => fail(payload.error));
      return consumer;
    },
    runOptions: { autoCommit: false },
  };
}

interface Confluent {
  KafkaJS: {
    Kafka: new (
      config: object,
    ) => {
      admin(): Client.Admin;
      producer(config: object): Client.Producer;
      consumer(config: object): Client.Consumer;
    };
  };
}

function fromConfluent({ KafkaJS }: Confluent, config: Client.KafkaConfig, { tls }: Address): KafkaClient {
  const pems = { "ssl.ca.pem": tls?.ca, "ssl.certificate.pem": tls?.cert, "ssl.key.pem": tls?.key };
  const named = Object.fromEntries(Object.entries(pems).filter(([, text]) => text !== undefined));
  const kafka = new KafkaJS.Kafka({ ...named, kafkaJS: { ...config, ssl: tls !== undefined } });
  const producer = kafka.producer({ "linger.ms": 0, kafkaJS: { ...PRODUCER, acks: ACKS } });
  return {
    admin: kafka.admin(),
    producer,
    send: (record) => producer.send(record),
    consumer: (groupId) => kafka.consumer({ kafkaJS: { ...CONSUMER, groupId, autoCommit: false } }),
    runOptions: {},
  };
}

/** Nothing is connected yet. */
export function kafkaClient(address: Address, timeoutMs: number): KafkaClient {
  const sasl = saslOf(address);
  const config: Client.KafkaConfig = {
    brokers: address.servers,
    clientId: "weir",
    connectionTimeout: timeoutMs,
    // Each attempt goes to the next broker of the list.
    retry: { retries: address.servers.length + 1, initialRetryTime: 50, maxRetryTime: 500 },
    logLevel: 0,
    ...(sasl ? { sasl } : {}),
  };
  const { name, exports } = loadClient<typeof Client & Confluent>("kafka", "kafkajs", "@confluentinc/kafka-javascript");
  return name === "kafkajs" ? fromKafkaJs(exports, config, address) : fromConfluent(exports, config, address);
}
