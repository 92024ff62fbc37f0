// What a broker refuses is counted or named. Nothing here depends on real time.
// Untimed: it may run beside another, and counts for coverage.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fed, fedWith, QUICKLY, using } from "../../../testing/broker_feeding.ts";
import { ended } from "../../../testing/checks.ts";
import { GUARDED, LOGIN, TRUST } from "../../../testing/guarded_brokers.ts";
import { startKnownConsumer } from "../../../testing/known/consumers.ts";
import { scratch } from "../../../testing/project.ts";
import { freePort, startMosquitto, startNats, startRedis } from "../../../testing/servers.ts";

for (const scheme of Object.keys(GUARDED)) {
  test(`${scheme}: a port that is closed, or never answers, is named`, async () => {
    const closed = `127.0.0.1:${await freePort()}`;
    ended((await fed(`${scheme}://${closed}/rows?out=done`)).outcome, 1, "cannot connect to", closed);
    const mute = createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
    await once(mute, "listening");
    const address = `127.0.0.1:${mute.address().port}`;
    const { outcome } = await fed(`${scheme}://${address}/rows?out=done`, "--timeout", "1s");
    mute.close();
    ended(outcome, 1, "cannot connect to", address);
  });
}

test("a message that NATS finds too large is a failed row", () =>
  using(startNats("-c", join(scratch({ "nats.conf": "max_payload: 1000" }), "nats.conf")), async ({ address }) => {
    const rows = scratch({ "rows.mjs": 'export default (_, at) => ({ text: "é".repeat(at % 10 ? 1 : 600) });' });
    const { outcome, sample } = await fed(
      `nats://${address}/rows?out=rows`,
      "--rows",
      join(rows, "rows.mjs"),
      ...QUICKLY,
    );
    ended(outcome, 1);
    assert.equal(
      [sample.failures_by_cause, sample.processed_rows, sample.lost_rows],
      [{ "NATS: larger than max_payload": 100 }, 900, 0],
    );
  }));

/** Mosquitto refuses a large message with a code that MQTT does not allow there. This makes it "quota exceeded". */
async function withLawfulRefusals(address) {
  const [unlawful, lawful] = [0x95, 0x97];
  const proxy = createServer((client) => {
    const broker = connect(Number(address.split(":")[1]), "127.0.0.1");
    client.on("error", () => {}).pipe(broker);
    broker.on("error", () => {});
    broker.on("data", (bytes) => {
      for (let at = bytes.indexOf(unlawful, 4); at >= 0; at = bytes.indexOf(unlawful, at + 1))
        if (bytes[at - 4] === 0x40 && bytes[at - 3] === 3) bytes[at] = lawful;
      client.write(bytes);
    });
  }).listen(0, "127.0.0.1");
  await once(proxy.unref(), "listening");
  return `127.0.0.1:${proxy.address().port}`;
}

test("a message that MQTT refuses is a failed row", () =>
  using(startMosquitto("message_size_limit 1000"), async ({ address }) => {
    const target = `mqtt://${address}/plant/1?out=plant/%2B`;
    const rows = scratch({ "rows.mjs": 'export default (_, at) => ({ text: "x".repeat(at % 10 ? 1 : 1000) });' });
    const flags = ["--rows", join(rows, "rows.mjs"), ...QUICKLY];
    ended((await fed(target, ...flags)).outcome, 1, "Invalid puback reason code");
    const { outcome, sample } = await fed(target.replace(address, await withLawfulRefusals(address)), ...flags);
    ended(outcome, 1, "Quota exceeded");
    assert.equal([sample.failed_rows, sample.processed_rows, sample.lost_rows], [100, 900, 0]);
  }));

test("Redis that is out of memory fails rows, and a key that is no stream, or is missing, is named", () =>
  using(startKnownConsumer("redis group", { workers: 10, rowMs: 1 }), async ({ target, broker }) => {
    const client = new Redis(broker.address);
    await client.set("text", "no stream");
    await client.config("SET", "maxmemory", "1");
    const full = await fed(target, ...QUICKLY);
    await client.config("SET", "maxmemory", "0");
    client.disconnect();
    ended(full.outcome, 1);
    assert.equal([full.sample.failures_by_cause, full.sample.processed_rows], [{ "Redis: OOM": 1000 }, 0]);
    ended((await fed(`redis://${broker.address}/text?out=done`)).outcome, 1, '"text" (WRONGTYPE');
    ended((await fed(`redis://${broker.address}/absent?group=workers`)).outcome, 1, 'no stream "absent"');
  }));

test("Kafka names a missing topic, and a refused request fails its rows", () =>
  using(GUARDED.kafka(), async ({ address }) => {
    const login = { KAFKA_USER: LOGIN.user, KAFKA_PASSWORD: LOGIN.password };
    const fedTo = (topics) => fedWith(login, `kafka://${address}/${topics}&${TRUST}`, ...QUICKLY);
    for (const topics of ["absent?group=workers", "rows?out=absent"])
      ended((await fedTo(topics)).outcome, 1, 'no topic "absent"');
    const { outcome, sample } = await fedTo("full?group=workers");
    ended(outcome, 1);
    assert.equal([sample.failures_by_cause, sample.processed_rows], [{ "Kafka: MESSAGE_TOO_LARGE": 1000 }, 0]);
  }));

test("rows that a Redis consumer trims as it reads are lost, and not finished", () =>
  using(startRedis(), async ({ address }) => {
    const client = new Redis(address);
    await client.xgroup("CREATE", "rows", "slow", "$", "MKSTREAM");
    const next = ["GROUP", "slow", "one", "COUNT", 5, "BLOCK", 0, "STREAMS", "rows", ">"];
    async function consume() {
      for (;;) {
        const [, [, reply]] = await client
          .pipeline()
          .xtrim("rows", "MAXLEN", 10)
          .xreadgroup(...next)
          .exec();
        await sleep(100);
        await client.xack("rows", "slow", ...reply[0][1].map(([id]) => id));
      }
    }
    consume().catch(() => {});
    const { outcome } = await fed(`redis://${address}/rows?group=slow`);
    client.disconnect();
    ended(outcome, 1, "were trimmed");
  }));

test.run();
