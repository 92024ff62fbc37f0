import type { Broker } from "./broker.ts";

const redis = async (): Promise<Broker> => (await import("./redis.ts")).redis;
const amqp = async (): Promise<Broker> => (await import("./amqp.ts")).amqp;
const mqtt = async (): Promise<Broker> => (await import("./mqtt.ts")).mqtt;

/** An adapter is loaded only for an address of its own. */
export const BROKERS = new Map<string, () => Promise<Broker>>([
  ["kafka", async () => (await import("./kafka.ts")).kafka],
  ["redis", redis],
  ["rediss", redis],
  ["mqtt", mqtt],
  ["mqtts", mqtt],
  ["amqp", amqp],
  ["amqps", amqp],
  ["nats", async () => (await import("./nats.ts")).nats],
]);
