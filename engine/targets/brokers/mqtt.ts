// MQTT 5, or 3.1.1 on request. A row is one message, and `qos` holds for the rows and for the results.
import type { Socket } from "node:net";
import type * as Client from "mqtt";
import { type AddressForm, badAddress } from "./address.ts";
import { type Broker, denied, wordsOf } from "./broker.ts";
import { loadClient } from "./client_package.ts";

const form: AddressForm = {
  name: "MQTT",
  usage: "mqtt://HOST:PORT/TOPIC?out=TOPIC",
  settings: { out: "text", qos: ["0", "1", "2"], version: ["5", "3.1.1"] },
  port: 1883,
  tlsPort: 8883,
  tlsScheme: "mqtts",
};

const NOT_AUTHORIZED = 0x87;
/** "Bad user name or password" and "not authorized", in 3.1.1 and in 5. */
const LOGIN_CODES = [4, 5, 0x86, NOT_AUTHORIZED];
/** Reason codes from here up are refusals. */
const FIRST_REFUSAL = 0x80;
/** 3.1.1 cannot announce a limit. This is Mosquitto's, which drops what exceeds it at qos 2 without a word. */
const UNANNOUNCED_IN_FLIGHT = 20;

/** How many messages may await the broker's word. The client package leaves it to its user to keep to that. */
function mostUnconfirmed(greeting: Client.IConnackPacket, qos: number, version?: string): number | undefined {
  if (version === "3.1.1") return qos === 2 ? UNANNOUNCED_IN_FLIGHT : undefined;
  return qos > 0 ? greeting.properties?.receiveMaximum : undefined;
}

export const mqtt: Broker = {
  form,
  deniesLogin: (thrown) => LOGIN_CODES.includes(Object(thrown).code),
  async connect(address, timeoutMs, fail) {
    const { hosts, topic, settings, tls } = address;
    if (/[+#]/.test(topic)) throw badAddress(form, "rows cannot be published to a topic with a wildcard");
    const qos = Number(settings.qos ?? 1) as 0 | 1 | 2;
    const options: Client.IClientOptions = {
      ...hosts[0],
      ...tls,
      protocol: tls ? "mqtts" : "mqtt",
      protocolVersion: settings.version === "3.1.1" ? 4 : 5,
      username: address.user,
      password: address.password,
      connectTimeout: timeoutMs,
      reconnectPeriod: 0,
      // Otherwise a broker may hold results back until earlier ones are acknowledged.
      properties: { receiveMaximum: 65_535 },
    };
    const client = loadClient<typeof Client>("mqtt", "mqtt").exports.connect(options);
    const greeting = await new Promise<Client.IConnackPacket>((resolve, reject) => {
      client.on("connect", resolve).on("error", reject);
      client.on("close", () => reject("it closed the connection"));
    });
    (client.stream as Socket).setNoDelay(true);
    client.on("error", fail).on("close", () => fail("it was closed"));
    client.on("disconnect", ({ reasonCode }) => fail(`the broker ended it with reason code ${reasonCode}`));
    return {
      mostUnconfirmed: mostUnconfirmed(greeting, qos, settings.version),
      publish: (messages, refuse) =>
        new Promise<void>((resolve, reject) => {
          let unconfirmed = messages.length;
          for (const [index, message] of messages.entries()) {
            client.publish(topic, message, { qos }, (error) => {
              const { code } = Object(error);
              if (code === NOT_AUTHORIZED) reject(denied(form, "publish to", topic));
              else if (code >= FIRST_REFUSAL) refuse(index, `MQTT: ${wordsOf(error, address)}`);
              else if (error) reject(error);
              if (--unconfirmed === 0) resolve();
            });
          }
        }),
      async subscribe(filter, receive) {
        // A retained message is an earlier run's.
        client.on("message", (_, payload, { retain }) => retain || receive(payload));
        await client.subscribeAsync(filter, { qos }).catch((thrown) => {
          throw Object(thrown).packet?.cmd === "suback" ? denied(form, "subscribe to", filter) : thrown;
        });
      },
      close: () => client.endAsync(true),
    };
  },
};
