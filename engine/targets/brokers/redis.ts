// Redis Streams. A row is an entry with one field, which holds its JSON.
import type * as Client from "ioredis";
import { messageOf, RunFailure } from "../../base/errors.ts";
import type { Address, AddressForm } from "./address.ts";
import { type Broker, denied, wordsOf } from "./broker.ts";
import { loadClient } from "./client_package.ts";
import { fieldsOf, RedisGroup } from "./redis_group.ts";

const form: AddressForm = {
  name: "Redis",
  usage: "redis://HOST:PORT/STREAM?out=STREAM, or ?group=GROUP",
  settings: { out: "text", group: "text", field: "text", db: "number" },
  port: 6379,
  tlsScheme: "rediss",
};

const ENTRIES_IN_A_READ = 4096;
/** Refusals that would meet every row alike. */
const MISTAKES = ["NOPERM", "WRONGTYPE", "READONLY", "MOVED", "ERR"];

/** By the protocol, the first word of an error's reply is its code. */
function codeOf(thrown: unknown): string | undefined {
  return Object(thrown).name === "ReplyError" ? messageOf(thrown).split(" ")[0] : undefined;
}

async function open(address: Address, timeoutMs: number, fail: (thrown: unknown) => void): Promise<Client.Redis> {
  const { Redis } = loadClient<typeof Client>("redis", "ioredis").exports;
  const client = new Redis({
    ...address.hosts[0],
    username: address.user,
    password: address.password,
    db: Number(address.settings.db ?? 0),
    tls: address.tls,
    protocol: 2,
    connectTimeout: timeoutMs,
    retryStrategy: null,
    lazyConnect: true,
    // It needs INFO, which a user with few permissions may not run.
    enableReadyCheck: false,
  });
  try {
    // The cause comes as an event: `connect` only says that the connection closed.
    await new Promise((resolve, reject) => {
      client.on("error", reject);
      const answer = client.connect().then(() => client.ping());
      answer.then(resolve, (thrown) => (codeOf(thrown) === "NOPERM" ? resolve(null) : reject(thrown)));
    });
  } catch (thrown) {
    client.disconnect();
    throw thrown;
  }
  return client.on("error", fail).on("end", () => fail("it was closed"));
}

export const redis: Broker = {
  form,
  deniesLogin: (thrown) => ["NOAUTH", "WRONGPASS"].includes(codeOf(thrown) ?? ""),
  async connect(address, timeoutMs, fail) {
    const { topic: stream, settings } = address;
    const field = settings.field ?? "data";
    const writer = await open(address, timeoutMs, fail);
    let reader: Client.Redis | undefined;
    let group: RedisGroup | undefined;

    function explained(thrown: unknown, action: string, key: string): unknown {
      if (codeOf(thrown) === undefined) return thrown;
      if (codeOf(thrown) === "NOPERM") return denied(form, action, key);
      return new RunFailure(
        `Redis would not let Weir ${action} "${key}" (${wordsOf(thrown, address)}). Name a stream, on the server that holds it`,
      );
    }

    /** A result is JSON in the rows' field, or else the entry's own fields. */
    async function readFrom(client: Client.Redis, key: string, id: string, receive: (message: Buffer) => void) {
      for (let lastId = id; ; ) {
        const reply = await client.xread("COUNT", ENTRIES_IN_A_READ, "BLOCK", 0, "STREAMS", key, lastId);
        for (const [entryId, pairs] of reply?.[0][1] ?? []) {
          const fields = fieldsOf(pairs);
          receive(
            Buffer.from("weir_due_us" in fields ? JSON.stringify(fields) : (fields[field] ?? JSON.stringify(fields))),
          );
          lastId = entryId;
        }
      }
    }

    return {
      async publish(messages, refuse) {
        const batch = writer.pipeline();
        for (const message of messages) batch.xadd(stream, "*", field, message);
        for (const [index, [error, id]] of ((await batch.exec()) ?? []).entries()) {
          const code = codeOf(error);
          if (error === null) group?.published(id as string);
          else if (code === undefined || MISTAKES.includes(code)) throw explained(error, "publish to", stream);
          else refuse(index, `Redis: ${code}`);
        }
      },
      async subscribe(key, receive) {
        reader = await open(address, timeoutMs, fail);
        const [last] = await reader.xrevrange(key, "+", "-", "COUNT", 1).catch((thrown) => {
          throw explained(thrown, "read", key);
        });
        readFrom(reader, key, last?.[0] ?? "0-0", receive).catch((thrown) => fail(explained(thrown, "read", key)));
      },
      async follow(name) {
        reader = await open(address, timeoutMs, fail);
        const followed = new RedisGroup(reader, stream, name);
        const explain = (thrown: unknown): never => {
          throw explained(thrown, "read the groups of", stream);
        };
        group = followed;
        await followed.start().catch(explain);
        return () => followed.read().catch(explain);
      },
      async close() {
        writer.disconnect();
        reader?.disconnect();
      },
    };
  },
};
