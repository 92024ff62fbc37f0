// A target of any kind that gives results without end. The trial would last ten minutes, and must end by its timeout.
// Untimed: it may run beside another.
import { once } from "node:events";
import { createServer } from "node:net";
import { Readable } from "node:stream";
import { connect } from "@nats-io/transport-node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../../testing/checks.ts";
import { fed } from "../../testing/feeding.ts";
import { startNats } from "../../testing/servers.ts";

const STALE = '{"weir_id":1,"weir_due_us":1}';
const MOST_MS = 12_000;

function* forEver(text) {
  for (;;) yield text;
}

const server = createServer((socket) =>
  socket
    .on("error", () => {})
    .once("data", (data) => {
      socket.pause();
      Readable.from(forEver(`${String(data).split("\n")[0]}\n`.repeat(100))).pipe(socket);
    }),
).listen(0, "127.0.0.1");
await once(server, "listening");
test.after(() => server.close());

const FILES = {
  "repeats.mjs": "export default async function* (rows) { for await (const row of rows) for (;;) yield row; }",
  "stale.mjs": `export default async function* () { for (;;) yield ${STALE}; }`,
  "node.mjs": `import { Duplex } from "node:stream";
    export default () => new Duplex({ objectMode: true, write(row) { this.row = row; this.push(row); }, read() { if (this.row) this.push(this.row); } });`,
  "web.mjs": `export default () => ({ writable: new WritableStream({ write: () => new Promise(() => {}) }),
    readable: new ReadableStream({ pull: (results) => results.enqueue(${STALE}) }) });`,
  "rises.mjs": "let count = 0; export default { send() {}, completed: () => count++ };",
  "mute.mjs": "export default { send() {}, completed: () => new Promise(() => {}) };",
};

async function endsInTime(flags, cause) {
  const fromMs = Date.now();
  const { outcome, sample } = await fed("", `${flags} --rate 100 --duration 10m --timeout 1s`, FILES);
  ended(outcome, 1, cause);
  assert.is(sample.keeps_up, false);
  between(Date.now() - fromMs, 0, MOST_MS, "the time in ms");
}

const FLOODS = {
  "a program with results that were never sent": [`--exec yes '${STALE}'`, "older than this trial"],
  "a program that repeats a row": ['--exec read row; yes "$row"', "flooded"],
  "a program that repeats a row, whatever is expected": ['--exec read row; yes "$row" --expect any', "flooded"],
  "a program that writes text": ["--exec yes", "not JSON"],
  "a program that writes empty lines": ["--exec yes ''", "never answered"],
  "a generator that repeats a row": ["repeats.mjs", "flooded"],
  "a generator that reads nothing": ["stale.mjs", "older than this trial"],
  "a Node stream": ["node.mjs", "flooded"],
  "a web stream": ["web.mjs", "older than this trial"],
  "a count that rises by itself": ["rises.mjs", "keeps rising"],
  "a count that never comes": ["mute.mjs", "gave no count"],
  "a TCP server": [`tcp://127.0.0.1:${server.address().port}`, "flooded"],
};
for (const [name, [flags, cause]] of Object.entries(FLOODS))
  test(`${name} ends the run`, () => endsInTime(flags, cause));

test("a NATS subject that is full of other results ends the run", async () => {
  const nats = await startNats();
  const connection = await connect({ servers: nats.address });
  const flood = setInterval(() => {
    for (let row = 0; row < 100; row++) connection.publish("done", STALE);
  }, 2);
  try {
    await endsInTime(`nats://${nats.address}/rows?out=done`, "older than this trial");
  } finally {
    clearInterval(flood);
    await connection.close();
    await nats.stop();
  }
});

test("many results for each row are no flood", async () => {
  const body = "for (let copy = 0; copy < 2000; copy++) yield row;";
  ended((await fed(body, "--rate 10 --duration 2s --timeout 500ms --expect any")).outcome, 0, "It keeps up");
});

test.run();
