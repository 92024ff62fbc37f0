// Core NATS. A row is one message.
import {
  AuthorizationError,
  connect,
  credsAuthenticator,
  type NodeConnectionOptions,
  PermissionViolationError,
} from "@nats-io/transport-node";
import { messageOf, RunFailure } from "../../base/errors.ts";
import { type Address, type AddressForm, settingFile } from "./address.ts";
import { type Broker, denied } from "./broker.ts";

const form: AddressForm = {
  name: "NATS",
  usage: "nats://HOST:PORT/SUBJECT?out=SUBJECT",
  settings: { in: "text", out: "text", creds: "text" },
  port: 4222,
};

function optionsOf({ servers, user, password, tls, settings }: Address): NodeConnectionOptions {
  const creds = settings.creds ?? process.env.NATS_CREDS;
  return {
    servers,
    reconnect: false,
    ...(password ? { user, pass: password } : { token: user ?? process.env.NATS_TOKEN }),
    ...(creds ? { authenticator: credsAuthenticator(Buffer.from(settingFile("creds", creds))) } : {}),
    ...(tls ? { tls } : {}),
  };
}

function explained(error: Error): Error {
  if (!(error instanceof PermissionViolationError)) return error;
  return denied(form, error.operation === "publish" ? "publish to" : "subscribe to", error.subject);
}

export const nats: Broker = {
  form,
  deniesLogin: (thrown) => thrown instanceof AuthorizationError,
  async connect(address, timeoutMs, fail) {
    const { topic } = address;
    const connection = await connect({ ...optionsOf(address), timeout: timeoutMs });
    const mostBytes = connection.info?.max_payload ?? Number.POSITIVE_INFINITY;
    // A publish has no reply. The server's refusal comes later, on the connection.
    void (async () => {
      for await (const status of connection.status()) if (status.type === "error") fail(explained(status.error));
    })();
    void connection.closed().then((error) => fail(error ?? "it was closed"));
    return {
      async publish(messages, refuse) {
        try {
          for (const [index, message] of messages.entries()) {
            // The client's own encoding takes several times as long.
            const bytes = Buffer.from(message);
            if (bytes.length > mostBytes) refuse(index, "NATS: larger than max_payload");
            else connection.publish(topic, bytes);
          }
        } catch (thrown) {
          throw new RunFailure(`cannot publish to "${topic}": ${messageOf(thrown)}`);
        }
        return connection.flush();
      },
      async subscribe(subject, receive) {
        connection.subscribe(subject, {
          callback: (error, message) => (error ? fail(explained(error)) : receive(message.data)),
        });
        await connection.flush();
      },
      close: () => connection.close(),
    };
  },
};
