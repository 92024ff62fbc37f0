// nats://[USER:PASSWORD@ or TOKEN@]HOST:PORT/SUBJECT?out=SUBJECT publishes each row as a message, and listens for them.

import { readFileSync } from "node:fs";
import {
  connect,
  credsAuthenticator,
  type NatsConnection,
  type NodeConnectionOptions,
  PermissionViolationError,
} from "@nats-io/transport-node";
import { InputError, messageOf, RunFailure } from "../../base/errors.ts";
import type { Listener, OpenTarget } from "../../load/target.ts";
import { nowUs } from "../../runtime/clock.ts";
import { jsonOf } from "../../tables/json_rows.ts";
import { lineReceiver } from "../lines.ts";

const SETTINGS = ["in", "out", "creds", "tls", "ca", "cert", "key"];
/** The client would buffer without limit, so the server must confirm after this many bytes. */
const UNCONFIRMED_BYTES = 2 ** 20;

function optionsOf({ host, username, password, searchParams }: URL): NodeConnectionOptions {
  const { NATS_USER, NATS_PASSWORD, NATS_TOKEN, NATS_CREDS } = process.env;
  const user = decodeURIComponent(username) || NATS_USER;
  const pass = decodeURIComponent(password) || NATS_PASSWORD;
  const [creds = NATS_CREDS, caFile, certFile, keyFile] = ["creds", "ca", "cert", "key"].map(
    (name) => searchParams.get(name) ?? undefined,
  );
  return {
    servers: host,
    reconnect: false,
    ...(pass ? { user, pass } : { token: user ?? NATS_TOKEN }),
    ...(creds ? { authenticator: credsAuthenticator(readFileSync(creds)) } : {}),
    ...(searchParams.has("tls") || caFile || certFile ? { tls: { caFile, certFile, keyFile } } : {}),
  };
}

/** Only digits are read from it, which need no decoding. */
function textOf({ buffer, byteOffset, byteLength }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("latin1").trimEnd();
}

function causeOf(error: Error): string {
  if (!(error instanceof PermissionViolationError)) return `NATS reported an error (${error.message})`;
  const action = error.operation === "publish" ? "publish" : "subscribe";
  return `NATS denied Weir the permission to ${action} to "${error.subject}". Allow that for this user, or name another subject`;
}

/** A publish has no reply. The server's refusal comes later, on the connection. */
async function reportErrors(connection: NatsConnection, listener: Listener): Promise<void> {
  for await (const status of connection.status()) if (status.type === "error") listener.fail(causeOf(status.error));
}

export function natsTarget(url: URL, timeoutMs: number): OpenTarget {
  const input = url.searchParams.get("in") ?? decodeURIComponent(url.pathname.slice(1));
  const output = url.searchParams.get("out");
  if (!input || !output || [...url.searchParams.keys()].some((key) => !SETTINGS.includes(key))) {
    throw new InputError(
      `Cannot use this address of ${url.host}. Write nats://HOST:PORT/SUBJECT?out=SUBJECT. Further settings: ${SETTINGS.slice(2).join(", ")}.`,
    );
  }
  return async (listener) => {
    const connection = await connect({ ...optionsOf(url), timeout: timeoutMs }).catch((thrown) => {
      throw new RunFailure(
        `cannot connect to NATS at ${url.host} (${messageOf(thrown) || "refused"}). Check the server and the credentials`,
      );
    });
    void reportErrors(connection, listener);
    const receive = lineReceiver(listener);
    connection.subscribe(output, {
      callback: (error, message) => (error ? listener.fail(causeOf(error)) : receive(textOf(message.data), nowUs())),
    });
    await connection.flush();
    void connection
      .closed()
      .then((error) => listener.closed(`lost its connection to NATS${error ? ` (${error.message})` : ""}`));
    let unconfirmedBytes = 0;
    let confirmed: Promise<unknown> | undefined;
    return {
      send(rows) {
        try {
          for (const row of rows) {
            const text = jsonOf(row);
            unconfirmedBytes += text.length;
            connection.publish(input, text);
          }
        } catch (thrown) {
          listener.fail(`cannot publish to ${input}: ${messageOf(thrown)}`);
        }
        if (unconfirmedBytes < UNCONFIRMED_BYTES) return undefined;
        const earlier = confirmed;
        unconfirmedBytes = 0;
        confirmed = connection.flush().catch(() => {});
        return earlier;
      },
      stop: () => connection.close(),
    };
  };
}
