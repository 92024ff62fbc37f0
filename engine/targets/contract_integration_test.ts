// One contract for every kind of target, and then what is particular to each.
// Light: one core is enough for it.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { between, ended } from "../../testing/checks.ts";
import { ROOT, readJson, scratch, weir } from "../../testing/project.ts";
import { freePort, startNats, waitFor } from "../../testing/servers.ts";

const fixture = (name) => join(ROOT, "fixtures/targets", name);
const folder = scratch({
  "job.yaml":
    "source: { type: generated }\noperators: [{ type: copy_and_hash, own_thread: true }]\nsink: { type: csv, path: real.csv }",
  "node.cjs": 'module.exports = () => new (require("node:stream").PassThrough)({ objectMode: true });',
  "bytes.mjs": 'import { PassThrough } from "node:stream"; export default () => new PassThrough();',
  "web.ts": "export default () => new TransformStream();",
  "counts.mjs":
    "let count = 50; export default { send(rows) { if ('weir_id' in rows[0]) throw new Error('touched'); count += rows.length; }, completed: () => count };",
});
await $({
  cwd: folder,
  quiet: true,
})`openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1`;
const echo = createServer((socket) => socket.on("error", () => {}).pipe(socket)).listen(0, "127.0.0.1");
const tls = ["--tls", "--tlscert", join(folder, "cert.pem"), "--tlskey", join(folder, "key.pem")];
const [nats, secured] = await Promise.all([startNats(), startNats("--user", "ops", "--pass", "hunter2", ...tls)]);
process.env.NATS_SERVER = nats.address;
test.after(() => Promise.all([nats.stop(), secured.stop(), echo.close()]));

async function fed(...args) {
  const outcome = await weir(
    folder,
    "feed",
    "--rate",
    "500",
    "--duration",
    "2s",
    "--warmup",
    "300ms",
    "--json",
    "sample.json",
    ...args,
  );
  return { outcome, sample: readJson(folder, "sample.json") };
}

function honoursContract({ outcome, sample }) {
  ended(outcome, 0, "It keeps up");
  assert.equal(
    [sample.processed_rows, sample.expected_rows, sample.lost_rows, sample.duplicated_rows, sample.driver_limited],
    [1000, 1000, 0, 0, false],
  );
  between(sample.event_time_latency_p50_ms, 0.001, 500);
}

const TARGETS = {
  "a job file": ["job.yaml"],
  "an async generator": [fixture("generator.ts")],
  "a Node stream": ["node.cjs"],
  "a stream of bytes": ["bytes.mjs"],
  "a web stream": ["web.ts"],
  "a module that counts": ["counts.mjs"],
  "a program": ["--exec", "sleep 1; cat"],
  "a TCP server": [`tcp://127.0.0.1:${echo.address().port}`],
  "NATS with a password and TLS": [`nats://ops:hunter2@${secured.address}/rows?out=rows&ca=cert.pem`],
  JetStream: [fixture("jetstream.ts")],
};
for (const [name, args] of Object.entries(TARGETS))
  test(`${name} gives every row back once`, async () => honoursContract(await fed(...args)));

test("a target that connects to Weir does too", async () => {
  const port = await freePort();
  const running = fed(`tcp://127.0.0.1:${port}?listen`);
  const socket = await waitFor("Weir to listen", () => {
    const attempt = connect(port, "127.0.0.1");
    return once(attempt, "connect").then(
      () => attempt,
      () => undefined,
    );
  });
  socket.on("error", () => {}).pipe(socket);
  honoursContract(await running);
});

test("the job's real output is never touched, and no secret is stored or shown", async () => {
  const { outcome } = await fed(`nats://ops:hunter3@${secured.address}/rows?out=rows&ca=cert.pem`);
  ended(outcome, 1, "credentials");
  const stored = readdirSync(join(folder, "results"), { recursive: true })
    .filter((name) => name.includes("."))
    .map((name) => readFileSync(join(folder, "results", name), "utf8"));
  assert.not.match(outcome.stdall + stored.join(), "hunter");
  assert.not(existsSync(join(folder, "real.csv")) || existsSync(join(folder, "real.csv.part")));
});

test("a subject that NATS denies is named, at once", async () => {
  const permissions = '{ publish: { deny: "closed.in" }, subscribe: { deny: "closed.out" } }';
  const settings = scratch({
    "nats.conf": `authorization { users: [{ user: ops, password: pw, permissions: ${permissions} }] }`,
  });
  const guarded = await startNats("-c", join(settings, "nats.conf"));
  const fedAt = (subjects) => fed(`nats://ops:pw@${guarded.address}/${subjects}`, "--timeout", "10m");
  try {
    ended((await fedAt("closed.in?out=rows")).outcome, 1, 'permission to publish to "closed.in"');
    ended((await fedAt("rows?out=closed.out")).outcome, 1, 'permission to subscribe to "closed.out"');
    honoursContract(await fedAt("rows?out=rows"));
  } finally {
    await guarded.stop();
  }
});

test("a broker that acknowledges at once does not hide a consumer that falls behind", async () => {
  const { outcome, sample } = await fed(fixture("jetstream.ts"), "-p", "rowMs=4", "--timeout", "30s");
  ended(outcome, 1);
  assert.equal([sample.keeps_up, sample.failure], [false, null]);
});

test("capacity brackets a known service time behind a deep buffer, for each parameter", async () => {
  ended(
    await weir(folder, "capacity", fixture("fixed_service.ts"), "-p", "capacity=500,20000", "--output", "capacity"),
    0,
  );
  const { brackets } = readJson(folder, "capacity/capacity.json");
  for (const [at, truth] of [500, 20_000].entries())
    between(brackets[at].sustainable_rows_per_second, 0.9 * truth, truth);
  assert.is(readdirSync(join(folder, "capacity/trials")).length, brackets[0].trials.length + brackets[1].trials.length);
});

test("a module is profiled under load", async () => {
  const busy = scratch({
    "t.ts":
      "function crunch() {\n for (const end = Date.now() + 2; Date.now() < end; ) for (let i = 0; i < 1e5; i++); }\nexport default async function* (rows) { for await (const row of rows) { crunch(); yield row; } }",
  });
  assert.match(
    (await weir(busy, "feed", "t.ts", "--rate", "200", "--duration", "1s", "--profile", "cpu")).stdout,
    /Total %\ncrunch +t\.ts:1/,
  );
});

for (const demo of ["nats-demo", "flink-demo"]) {
  test(`make ${demo} finds a capacity`, async () => {
    ended(
      await $({
        cwd: ROOT,
        nothrow: true,
        quiet: true,
      })`make ${demo} ${`ARGS=--max-rate 2000 --duration 1s --confirm 2s --output '${scratch()}'`}`,
      0,
      "It sustains",
    );
  });
}

test.run();
