// RabbitMQ, by AMQP 0-9-1. A row is one message to a queue, through the default exchange.
import type * as Client from "amqplib";
import { RunFailure } from "../../base/errors.ts";
import type { AddressForm } from "./address.ts";
import { type Broker, denied } from "./broker.ts";
import { loadClient } from "./client_package.ts";

const form: AddressForm = {
  name: "AMQP",
  usage: "amqp://HOST:PORT/QUEUE?out=QUEUE",
  settings: { out: "text", vhost: "text" },
  port: 5672,
  tlsPort: 5671,
  tlsScheme: "amqps",
};

const [ACCESS_REFUSED, NOT_FOUND] = [403, 404];

function explained(thrown: unknown, action: string, queue: string): unknown {
  const { code } = Object(thrown);
  if (code === ACCESS_REFUSED) return denied(form, action, queue);
  return code === NOT_FOUND
    ? new RunFailure(`the broker has no queue "${queue}". Check its name and vhost, or start its consumer first`)
    : thrown;
}

export const amqp: Broker = {
  form,
  // The client gives a refused handshake no code of its own, only the broker's in its text.
  deniesLogin: (thrown) => /^Handshake terminated by server: 403/.test(Object(thrown).message),
  async connect({ hosts: [{ host, port }], topic, settings, user, password, tls }, timeoutMs, fail) {
    const { connect } = loadClient<typeof Client>("amqp", "amqplib").exports;
    const place = {
      protocol: tls ? "amqps" : "amqp",
      hostname: host,
      port,
      vhost: encodeURIComponent(settings.vhost ?? "/"),
    };
    const connection = await connect(
      { ...place, username: user, password },
      { ...tls, timeout: timeoutMs, noDelay: true },
    );
    connection.on("error", fail).on("close", (cause) => fail(cause ?? "it was closed"));
    const writer = await connection.createConfirmChannel();
    writer.on("error", (thrown) => fail(explained(thrown, "publish to", topic)));
    const close = (): Promise<unknown> => connection.close();
    await writer
      .checkQueue(topic)
      .catch((thrown) => close().then(() => Promise.reject(explained(thrown, "publish to", topic))));
    return {
      publish: (messages, refuse) =>
        new Promise<void>((resolve) => {
          let unconfirmed = messages.length;
          for (const [index, message] of messages.entries()) {
            writer.sendToQueue(topic, Buffer.from(message), { contentType: "application/json" }, (error) => {
              if (error) refuse(index, "AMQP: not confirmed");
              if (--unconfirmed === 0) resolve();
            });
          }
        }),
      async subscribe(queue, receive) {
        const reader = await connection.createChannel();
        reader.on("error", (thrown) => fail(explained(thrown, "read", queue)));
        const refuse = (thrown: unknown): Promise<never> => Promise.reject(explained(thrown, "read", queue));
        if ((await reader.checkQueue(queue).catch(refuse)).consumerCount > 0)
          throw new RunFailure(
            `the queue "${queue}" has a consumer, which would share its results with Weir. Bind a queue of Weir's own beside it`,
          );
        // Any other message is someone's data. It is not acknowledged, and so goes back to the queue.
        function take(message: Client.ConsumeMessage | null): void {
          if (message?.content.includes("weir_due_us")) reader.ack(message);
          if (message === null) fail(`the queue "${queue}" was deleted`);
          else receive(message.content);
        }
        await reader.consume(queue, take).catch(refuse);
      },
      close,
    };
  },
};
