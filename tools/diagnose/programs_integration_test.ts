// Unmodified programs, each with one planted cause. The line that is to blame is marked "planted".
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startProcess } from "../../engine/runtime/process.ts";
import { between, ended } from "../../testing/checks.ts";
import { ROOT, readJson, scratch, weir, writeFiles } from "../../testing/project.ts";
import { repository } from "../../testing/repositories.ts";
import { logOf } from "../../testing/served_project.ts";
import { waitFor } from "../../testing/servers.ts";

/** Every call takes 20 ms. Those to /serial take their turns. */
const upstream = startProcess(process.execPath, [
  "--eval",
  `let last = Promise.resolve();
  const wait = () => new Promise((resolve) => setTimeout(resolve, 20));
  http.createServer(async ({ url }, reply) => (await (url === "/serial" ? (last = last.then(wait)) : wait()), reply.end()))
    .listen(0, "127.0.0.1", function () { console.log(this.address().port); });`,
]);
const REMOTE = `127.0.0.1:${Number(await waitFor("the upstream", upstream.outputTail, upstream))}`;
test.after(() => upstream.stop());

const serverOf = (work, pool = 4) => `import http from "node:http";
const agent = new http.Agent({ keepAlive: true, maxSockets: ${pool} });
const call = (path) => new Promise((resolve) => http.get("http://${REMOTE}" + path, { agent }, (reply) => resolve(reply.resume())));
async function order() {
  ${work} // planted
}
http.createServer(async ({ url }, reply) => {
  if (url.startsWith("/orders")) await order();
  reply.end();
}).listen(process.env.PORT, "127.0.0.1");`;

const lineOf = (code, mark) => code.split("\n").findIndex((line) => line.endsWith(`// ${mark}`)) + 1;
const log = logOf(["GET /orders/1?token=hunter2", "GET /health"]);

async function diagnosed(files, ...args) {
  const folder = scratch({ log, ...files });
  const outcome = await weir(folder, "diagnose", ...args, "--output", "run");
  const { findings } = readJson(folder, "run/diagnosis.json");
  assert.not.match(readFileSync(join(folder, "run/recording.ndjson"), "utf8"), "hunter2");
  return { outcome, folder, first: findings[0], found: findings.map(({ rule, subject }) => `${rule} ${subject}`) };
}

function served(code, rate) {
  const files = { "server.mjs": code, "package.json": '{ "scripts": { "start": "node server.mjs" } }' };
  return diagnosed(files, "--serve", "npm start", "--from", "log", "--rate", `${rate}`, "--duration", "6s");
}

test("a full pool is named with its route and line, and the advised size carries the load", async () => {
  const code = serverOf('await call("/");');
  const { outcome, found, first, folder } = await served(code, 500);
  assert.equal(found, [`pool_full ${REMOTE}`]);
  ended(outcome, 1, /GET \/orders\/:id holds them for 100% of it, at server.mjs:3/);
  between(first.parallelism, 6, 10);
  ended(await weir(folder, "monitor", "run/recording.ndjson", "--html", "page.html"), 0, "Remote end");
  assert.match(readFileSync(join(folder, "page.html"), "utf8"), "pool_full");
  ended((await served(serverOf('await call("/");', first.parallelism), 500)).outcome, 0, "No alarm");
});

test("an upstream that slows with the load is not given a larger pool", async () => {
  assert.equal((await served(serverOf('await call("/serial");'), 150)).found, [`slow_upstream ${REMOTE}`]);
});

test("a function that fills the loop is named by its line", async () => {
  const code = serverOf("for (const end = Date.now() + 12; Date.now() < end; );");
  assert.equal((await served(code, 200)).found, [`hot_function server.mjs:${lineOf(code, "planted")}`]);
});

test("a backlog that nothing explains is not healthy", async () => {
  const code = serverOf(
    "await (order.last = Promise.resolve(order.last).then(() => new Promise((go) => setTimeout(go, 50))));",
  );
  ended((await served(code, 80)).outcome, 2, "unexplained_backlog");
});

test("a script's one call at a time is named by its TypeScript line, and the script is never loaded as a module", async () => {
  const code = `import { writeFileSync } from "node:fs";
interface Row { id: number }
writeFileSync("ran", "");
async function load(rows: Row[]): Promise<void> {
  for (const row of rows)
    await fetch("http://${REMOTE}/?token=hunter2" + row.id); // planted
}
load(Array.from({ length: 160 }, (_, id) => ({ id })));`;
  const refusing = scratch({ "etl.ts": code });
  ended(await weir(refusing, "diagnose", "etl.ts", "--rate", "5"), 2, "--exec");
  assert.not(existsSync(join(refusing, "ran")));
  const { found } = await diagnosed({ "etl.ts": code }, "--exec", `"${ROOT}node_modules/.bin/tsx" etl.ts`);
  assert.equal(found, [`waits_in_turn etl.ts:${lineOf(code, "planted")}`]);
});

test("a full thread pool is named by its kind of work", async () => {
  const code = `const { pbkdf2 } = require("node:crypto");
    const hash = () => performance.now() < 3500 && pbkdf2("a", "b", 40000, 32, "sha256", hash);
    for (let at = 0; at < 20; at++) hash();`;
  assert.equal((await diagnosed({ "a.cjs": code }, "--exec", "node a.cjs")).found, ["thread_pool_full crypto"]);
});

test("a script that never yields is seen at its end, and its failure is kept", async () => {
  const code =
    "function spin() {\n  while (Date.now() < end);\n}\nconst end = Date.now() + 3500;\nspin();\nprocess.exit(3);";
  const { outcome, found } = await diagnosed({ "a.cjs": code }, "--exec", "node a.cjs");
  ended(outcome, 1, "exit code 3", "spin takes");
  assert.match(found[0], /^hot_function a.cjs:[12]$/);
});

test("a program that is not Node has its CPU and memory, and no verdict", async () => {
  ended((await diagnosed({}, "--exec", "sleep 3")).outcome, 2, "not_node", "Memory:");
});

test("work that the probe cannot see is not healthy", async () => {
  const spin = "while (performance.now() < 4000);";
  const programs = [
    [`new (require("node:worker_threads").Worker)("${spin}", { eval: true });`, "worker threads"],
    [
      `require("node:child_process").spawn(process.execPath, ["-e", "${spin}"], { env: { NODE_OPTIONS: "" } });`,
      "NODE_OPTIONS",
    ],
    [
      `const http2 = require("node:http2");
      const server = http2.createServer((_, reply) => setTimeout(() => reply.end(), 20)).listen(0, "127.0.0.1", async () => {
        const client = http2.connect("http://127.0.0.1:" + server.address().port);
        while (performance.now() < 3500) await new Promise((done) => client.request().resume().on("end", done));
        process.exit();
      });`,
      "HTTP/2",
    ],
  ];
  for (const [code, kind] of programs)
    ended((await diagnosed({ "a.cjs": code }, "--exec", "node a.cjs")).outcome, 2, "unseen_work", kind);
});

test("a hardened program runs as it does alone", async () => {
  const files = { "a.mjs": "await Promise.resolve(); await new Promise((go) => setTimeout(go, 3500));" };
  ended((await diagnosed(files, "--exec", "node --frozen-intrinsics a.mjs")).outcome, 0, "No alarm");
  const permission = process.allowedNodeEnvironmentFlags.has("--permission") ? "" : "experimental-";
  const command = `node --${permission}permission --allow-fs-read='*' a.mjs`;
  ended((await diagnosed(files, "--exec", command)).outcome, 2, "not_node");
});

test("compare --explain shows the round trips that a change has added", async () => {
  const folder = await repository({ "server.mjs": serverOf('await call("/");', 64), log });
  writeFiles(folder, { "server.mjs": serverOf('for (const _ of "abcd") await call("/");', 64) });
  const flags = ["--serve", "node server.mjs", "--from", "log", "--explain", "--threshold", "50"];
  ended(
    await weir(folder, "compare", "main", ...flags),
    1,
    `GET /orders/:id makes 4 round trips to ${REMOTE} where it made 1, at server.mjs:`,
  );
});

test.run();
