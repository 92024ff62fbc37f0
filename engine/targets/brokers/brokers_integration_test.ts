// Light: one core is enough for it.

import { join } from "node:path";
import amqplib from "amqplib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fed, fedWith, using } from "../../../testing/broker_feeding.ts";
import { between, ended } from "../../../testing/checks.ts";
import { GUARDED, LOGIN, TRUST } from "../../../testing/guarded_brokers.ts";
import { BROKER_KINDS, startKnownConsumer } from "../../../testing/known/consumers.ts";
import { ROOT, readJson, scratch, weir } from "../../../testing/project.ts";
import { startMockKafka, startMosquitto, startRabbit, startRedis, waitFor } from "../../../testing/servers.ts";

const example = (name) => join(ROOT, "fixtures/targets", name);

function gaveAllBack({ outcome, sample }, rows = 1000) {
  ended(outcome, 0, "It keeps up");
  assert.equal([sample.processed_rows, sample.lost_rows, sample.duplicated_rows], [rows, 0, 0]);
}

for (const kind of BROKER_KINDS) {
  const followsGroup = kind.endsWith("group");

  test(`${kind}: the consumer's time and limit show, and so does a wrong name or the broker's end`, async () => {
    let rows = 0;
    const { target, broker, stop } = await startKnownConsumer(kind, { workers: 25, rowMs: 50, onRow: () => rows++ });
    try {
      const easy = await fed(target);
      gaveAllBack(easy);
      between(easy.sample.event_time_latency_p50_ms, 50, 300);
      assert.is(Boolean(easy.sample.latency_inferred), followsGroup);

      const overloaded = await fed(target, "--rate", "1000", "--duration", "2s");
      ended(overloaded.outcome, 1);
      assert.equal([overloaded.sample.keeps_up, overloaded.sample.failure], [false, null]);
      between(overloaded.sample.throughput_rows_per_second, 400, 550);

      ended((await fed(`${target}-mistyped`, "--timeout", "2s")).outcome, 1, /"(done|workers)-mistyped"/);

      rows = 0;
      const running = fed(target, "--duration", "10m", "--timeout", "10m");
      await waitFor("the trial", () => rows > 500);
      await broker.stop();
      ended((await running).outcome, 1, `at ${broker.address} failed`);
    } finally {
      await stop();
    }
  });
}

for (const [scheme, start] of Object.entries(GUARDED)) {
  const prefix = scheme.toUpperCase();

  test(`${scheme}: TLS and a login work, each refusal is explained, and no secret is shown or stored`, async () => {
    const { address, stop } = await start();
    let said = "";
    async function fedAs(password, topics, login = "") {
      const env = { [`${prefix}_USER`]: LOGIN.user, [`${prefix}_PASSWORD`]: password };
      const run = await fedWith(env, `${scheme}://${login}${address}/${topics}`);
      said += run.told;
      return run;
    }
    try {
      gaveAllBack(await fedAs(LOGIN.password, `rows?out=rows&${TRUST}`));
      const [wrong, untrusted, closed] = await Promise.all([
        fedAs(LOGIN.password, `rows?out=rows&${TRUST}`, `${LOGIN.user}:hunter3@`),
        fedAs(LOGIN.password, "rows?out=rows&tls"),
        // RabbitMQ grants writing by exchange, and reading by queue.
        fedAs(LOGIN.password, `${scheme === "amqp" ? "rows?out=closed" : "closed?out=rows"}&${TRUST}`),
      ]);
      ended(wrong.outcome, 1, "denied the login", `${prefix}_PASSWORD`);
      ended(untrusted.outcome, 1, "cannot connect", "certificate");
      ended(closed.outcome, 1, /permission to .* "closed"/);
      assert.not.match(said, "hunter");
    } finally {
      await stop();
    }
  });
}

test("MQTT gives every row back at each qos and version", () =>
  using(startMosquitto(), async ({ address }) => {
    const target = `mqtt://${address}/plant/1?out=plant/%2B`;
    for (const settings of ["qos=0", "qos=2", "version=3.1.1"])
      gaveAllBack(await fed(`${target}&${settings}`, "--rate", "1000", "--duration", "2s"), 2000);
  }));

test("MQTT sends no more at a time than the broker takes, so rows that are due together do not fail", () =>
  using(startMosquitto("max_queued_messages 0"), async ({ address }) => {
    for (const settings of ["qos=1", "qos=2", "qos=2&version=3.1.1"]) {
      const target = `mqtt://${address}/plant/1?out=plant/%2B&${settings}`;
      const { sample } = await fed(target, "--rate", "200000", "--duration", "10ms", "--warmup", "0s");
      assert.equal([sample.processed_rows, sample.failed_rows, sample.lost_rows], [2000, 0, 0]);
      // The wait for room is Weir's, so it never counts against the target.
      assert.is.not(sample.keeps_up, false);
    }
  }));

test("the Kafka example keeps up when its consumer does nothing, and not when that is slow", () =>
  using(startMockKafka(), async ({ address }) => {
    const fedExample = (...args) =>
      fedWith({ KAFKA_BROKERS: address }, example("kafka.ts"), "--timeout", "30s", ...args);
    gaveAllBack(await fedExample("--rate", "2000"), 8000);
    const { sample } = await fedExample("-p", "rowMs=8");
    assert.equal([sample.keeps_up, sample.failure], [false, null]);
  }));

test("the BullMQ example reports each job as done or failed", () =>
  using(startRedis(), async ({ address }) => {
    const fedExample = (...args) =>
      fedWith({ REDIS_URL: `redis://${address}` }, example("bullmq.ts"), "--rate", "100", "-p", "workers=20", ...args);
    const healthy = await fedExample("-p", "rowMs=50");
    gaveAllBack(healthy, 400);
    between(healthy.sample.event_time_latency_p50_ms, 50, 300);
    assert.not(healthy.sample.latency_inferred);
    const { outcome, sample } = await fedExample("-p", "failEvery=4");
    ended(outcome, 1);
    assert.equal([sample.failures_by_cause, sample.processed_rows], [{ "out of stock": 100 }, 300]);
  }));

const CONSUMER = `const channel = await (await require("${ROOT}node_modules/amqplib").connect(process.argv[2], { noDelay: true })).createChannel();
  await channel.prefetch(1);
  channel.consume("rows", (message) => setTimeout(() => (channel.sendToQueue("done", message.content), channel.ack(message)), 20));`;

test("--serve starts a broker's consumers, as many as a need takes, and others' messages stay in the queue", () =>
  using(startRabbit(), async ({ address }) => {
    const connection = await amqplib.connect(`amqp://${address}`);
    const channel = await connection.createChannel();
    for (const queue of ["rows", "done"]) await channel.assertQueue(queue);
    channel.sendToQueue("done", Buffer.from('{"invoice":1}'));
    const folder = scratch({ "consumer.cjs": `(async () => { ${CONSUMER} })();` });
    const serve = [`amqp://${address}/rows?out=done`, "--serve", `node consumer.cjs amqp://${address}`];
    const flags = "-p copies=1,2 --need 65 --rates 30,65 --duration 1s --confirm 2s --json c.json".split(" ");
    const refused = await weir(folder, "feed", ...serve, "--rate", "10");
    const kept = await channel.get("done", { noAck: true });
    const outcome = await weir(folder, "capacity", ...serve, ...flags);
    const rows = await channel.checkQueue("rows");
    await connection.close();
    ended(refused, 1, "lacks the row's weir_due_us");
    ended(outcome, 0, "needs copies=2");
    assert.equal([readJson(folder, "c.json").sizing.value, rows.consumerCount], [2, 0]);
    assert.is(String(kept.content), '{"invoice":1}');
  }));

test.run();
