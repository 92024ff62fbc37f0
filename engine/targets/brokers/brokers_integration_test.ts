// One contract for every broker, against real servers on loopback.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Redis } from "ioredis";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $, glob } from "zx";
import { between, ended } from "../../../testing/checks.ts";
import { GUARDED, LOGIN, TRUST } from "../../../testing/guarded_brokers.ts";
import { BROKER_KINDS, startKnownConsumer } from "../../../testing/known/consumers.ts";
import { ROOT, readJson, scratch } from "../../../testing/project.ts";
import { freePort, startMockKafka, startMosquitto, startNats, startRedis, waitFor } from "../../../testing/servers.ts";

const LOAD = ["--rate", "250", "--duration", "4s", "--warmup", "300ms", "--json", "sample.json"];
const example = (name) => join(ROOT, "fixtures/targets", name);

/** `told` is all that the run showed or stored. */
async function fedWith(variables, ...args) {
  const cwd = scratch();
  const run = $({ cwd, env: { ...process.env, ...variables }, nothrow: true, quiet: true });
  const outcome = await run`node ${join(ROOT, "bin/weir.js")} feed ${LOAD} ${args}`;
  const stored = (await glob("**", { cwd, absolute: true })).map((path) => readFileSync(path, "utf8"));
  const sample = existsSync(join(cwd, "sample.json")) && readJson(cwd, "sample.json");
  return { outcome, sample, told: outcome.stdall + stored.join() };
}

const fed = (...args) => fedWith({}, ...args);

function gaveAllBack({ outcome, sample }, rows = 1000) {
  ended(outcome, 0, "It keeps up");
  assert.equal([sample.processed_rows, sample.lost_rows, sample.duplicated_rows], [rows, 0, 0]);
}

async function using(starting, body) {
  const server = await starting;
  try {
    await body(server);
  } finally {
    await server.stop();
  }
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

      const overloaded = await fed(target, "--rate", "1000");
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
      const wrong = await fedAs(LOGIN.password, `rows?out=rows&${TRUST}`, `${LOGIN.user}:hunter3@`);
      ended(wrong.outcome, 1, "denied the login", `${prefix}_PASSWORD`);
      ended((await fedAs(LOGIN.password, "rows?out=rows&tls")).outcome, 1, "cannot connect", "certificate");
      ended((await fedAs(LOGIN.password, `closed?out=rows&${TRUST}`)).outcome, 1, /permission to .* "closed"/);
      assert.not.match(said, "hunter");
    } finally {
      await stop();
    }
  });
}

test("a message that NATS finds too large is a failed row", () =>
  using(startNats("-c", join(scratch({ "nats.conf": "max_payload: 1000" }), "nats.conf")), async ({ address }) => {
    const rows = scratch({ "rows.mjs": 'export default (_, at) => ({ text: "é".repeat(at % 10 ? 1 : 600) });' });
    const { outcome, sample } = await fed(`nats://${address}/rows?out=rows`, "--rows", join(rows, "rows.mjs"));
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

test("MQTT gives every row back at each qos and version, and a refused message is a failed row", () =>
  using(startMosquitto("message_size_limit 1000"), async ({ address }) => {
    const target = `mqtt://${address}/plant/1?out=plant/%2B`;
    for (const settings of ["qos=0", "qos=2", "version=3.1.1"])
      gaveAllBack(await fed(`${target}&${settings}`, "--rate", "1000", "--duration", "2s"), 2000);
    const rows = scratch({ "rows.mjs": 'export default (_, at) => ({ text: "x".repeat(at % 10 ? 1 : 1000) });' });
    const flags = ["--rows", join(rows, "rows.mjs")];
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
    const full = await fed(target);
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
    const fedTo = (topics) => fedWith(login, `kafka://${address}/${topics}&${TRUST}`);
    for (const topics of ["absent?group=workers", "rows?out=absent"])
      ended((await fedTo(topics)).outcome, 1, 'no topic "absent"');
    const { outcome, sample } = await fedTo("full?group=workers");
    ended(outcome, 1);
    assert.equal([sample.failures_by_cause, sample.processed_rows], [{ "Kafka: MESSAGE_TOO_LARGE": 1000 }, 0]);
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

test.run();
