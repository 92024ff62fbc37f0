// Light: one core is enough for it, and it counts for coverage.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { between, ended } from "../../testing/checks.ts";
import { fed as fedModule } from "../../testing/feeding.ts";
import { readJson, scratch, weir } from "../../testing/project.ts";

/** Feeds 200 rows to a server of this process, which answers with `answer(request, response, number)`. */
async function fed(answer, flags = [], { server = createServer(), prefix = "http://", path = "/orders" } = {}) {
  const requests = [];
  server.on("request", async (request, response) => {
    const { method, url, headers } = request;
    answer(request, response, requests.push({ method, url, headers, body: await text(request) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const folder = scratch();
  const address = `${prefix}127.0.0.1:${server.address().port}${path}`;
  const load = ["--rate", "200", "--duration", "1s", "--warmup", "0", "--output", "run"];
  const outcome = await weir(folder, "feed", address, ...load, ...flags);
  server.close().closeAllConnections();
  const stored = readdirSync(join(folder, "run")).map((name) => readFileSync(join(folder, "run", name), "utf8"));
  return {
    outcome,
    requests,
    sample: readJson(folder, "run/pipeline_sample.json"),
    everything: outcome.stdall + stored,
  };
}

const ok = (_, response) => response.end("{}");

test("each row is one POST of JSON, untouched, and secrets reach the service but no result", async () => {
  process.env.ORDER_TOKEN = "hunter2";
  const flags = ["--header", "X-Tenant: acme", "--header-env", "X-Token=ORDER_TOKEN"];
  const { outcome, requests, sample, everything } = await fed(ok, flags, {
    prefix: "http://ops:hunter3@",
    path: "/orders?key=hunter4",
  });
  ended(outcome, 0, "It keeps up");
  const [{ method, url, headers, body }] = requests;
  assert.equal([requests.length, sample.processed_rows, sample.latency_inferred], [200, 200, false]);
  assert.equal([method, url, headers["content-type"]], ["POST", "/orders?key=hunter4", "application/json"]);
  assert.equal(
    [headers["x-tenant"], headers["x-token"], headers.authorization],
    ["acme", "hunter2", `Basic ${btoa("ops:hunter3")}`],
  );
  assert.equal(Object.keys(JSON.parse(body)), ["id", "key", "value", "payload"]);
  assert.not.match(everything, "hunter");
});

test("a batch is NDJSON, and all its rows share its fate", async () => {
  const answer = (_, response, number) => response.writeHead(number === 2 ? 503 : 200).end();
  const { requests, sample } = await fed(answer, ["--batch", "25", "--method", "PUT"]);
  assert.equal(
    requests.map(({ body }) => body.trim().split("\n").map(JSON.parse).length),
    Array(8).fill(25),
  );
  assert.equal([requests[0].method, requests[0].headers["content-type"]], ["PUT", "application/x-ndjson"]);
  assert.equal([sample.processed_rows, sample.failed_rows], [175, 25]);
});

test("a status, a reset and a timeout are counted by cause, and never as throughput", async () => {
  const fates = [(request) => request.socket.destroy(), () => {}, (_, response) => response.writeHead(404).end(), ok];
  const { outcome, sample } = await fed(
    (request, response, number) => fates[number % 4](request, response),
    ["--timeout", "2s"],
  );
  ended(outcome, 1, "150 of 200 rows failed", "Failed rows");
  assert.equal(sample.failures_by_cause, { reset: 50, "status 404": 50, timeout: 50 });
  assert.equal([sample.processed_rows, sample.lost_rows, sample.keeps_up], [50, 0, false]);
  between(sample.throughput_rows_per_second, 40, 51);
});

test("--max-errors lets some rows fail, and each status is counted", async () => {
  const answer = (_, response, number) => response.writeHead(number % 100 === 0 ? 500 : 304).end();
  const { outcome, sample } = await fed(answer, ["--max-errors", "1%"]);
  ended(outcome, 0, "It keeps up");
  assert.equal(sample.statuses, { 304: 198, 500: 2 });
});

test("a redirect and a reply that reports errors are failed rows, and a 202 only accepts", async () => {
  const bodies = [
    '{"errors":[{"message":"no"}]}',
    '{"took":3,"errors":true}',
    '{"errors":false}',
    '{"a":{"errors":[1]}}',
  ];
  const answer = (_, response, number) => response.writeHead(number % 5 === 4 ? 302 : 200).end(bodies[number % 5]);
  assert.equal((await fed(answer)).sample.failures_by_cause, { "errors in the reply": 80, "redirect 302": 40 });
  ended(
    (await fed((_, response) => response.writeHead(202).end())).outcome,
    0,
    "It accepts 200 rows/s",
    "end of the work",
  );
});

test("a light load meets every backend, and neither 100 Continue nor a HEAD or DELETE costs a connection", async () => {
  for (const method of ["HEAD", "DELETE"]) {
    const sockets = [];
    const server = createServer().on("connection", (socket) => sockets.push(socket));
    const answer = (request, response) => {
      response.writeContinue();
      response.writeHead(sockets.indexOf(request.socket) % 3 === 0 ? 503 : 200).end();
    };
    const { sample } = await fed(answer, ["--method", method, "--rate", "40", "--duration", "3s"], { server });
    assert.equal(Object.keys(sample.failures_by_cause), ["status 503"]);
    between(sample.failed_rows, 30, 50);
    between(sockets.length, 12, 60);
  }
});

test("a module's fetch is done when its body is, and has failed if it was cut off or led elsewhere", async () => {
  const server = createServer(({ url }, response) => {
    if (url === "/0") return response.writeHead(302, { location: "/1" }).end();
    response.writeHead(200, { "content-length": 2 }).write("a");
    setTimeout(() => (url === "/1" ? response.end("b") : response.destroy()), 300);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = `let n = 0; export default { request: () => fetch("http://127.0.0.1:${server.address().port}/" + (n++ % 3)) };`;
  const { sample } = await fedModule("", "client.mjs --rate 30 --duration 1s", { "client.mjs": client });
  server.close().closeAllConnections();
  assert.equal(sample.failures_by_cause, { redirect: 10, UND_ERR_SOCKET: 10 });
  between(sample.event_time_latency_p50_ms, 299, 1000);
});

test("rows that a module reports late are slow, those that it never reports are lost, and both have a recovery", async () => {
  const queue = (whileAway) => `let report, beganMs;
    export default {
      start: (_, given) => (report = given),
      send(rows, ids) {
        beganMs ??= performance.now();
        const leftMs = 2500 - (performance.now() - beganMs);
        const finish = () => ids.forEach(report.done);
        if (leftMs < 0 || leftMs > 2000) finish();
        else ${whileAway};
      },
    };`;
  const sampleOf = async (whileAway) =>
    (await fedModule("", "q.mjs --rate 50 --duration 5s --timeout 1s --p99 300ms", { "q.mjs": queue(whileAway) }))
      .sample;
  const [late, lost] = await Promise.all([sampleOf("setTimeout(finish, leftMs)"), sampleOf("")]);
  assert.equal([late.lost_rows, late.failed_rows, lost.failed_rows], [0, 0, 0]);
  between(late.event_time_latency_max_ms, 1700, 2600);
  between(lost.lost_rows, 80, 120);
  for (const sample of [late, lost]) between(sample.recovered_at_ms, 2200, 3500);
});

test("a slow reply holds up no other row, and a wait for a connection is Weir's", async () => {
  const slow = (_, response) => setTimeout(() => response.end(), 200);
  const open = await fed(slow);
  ended(open.outcome, 0, "It keeps up");
  between(open.sample.event_time_latency_p50_ms, 199, 300);
  const { outcome, sample } = await fed(slow, ["--connections", "10"]);
  ended(outcome, 2, "Raise --connections", "--accept driver_limited");
  assert.equal([sample.driver_limited, sample.keeps_up], [true, null]);
});

test("HTTPS needs a certificate that is trusted", async () => {
  const cwd = scratch();
  await $({
    cwd,
    quiet: true,
  })`openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1`;
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const secure = () => fed(ok, [], { server: createSecureServer({ key, cert }), prefix: "https://" });
  ended((await secure()).outcome, 1, "self-signed", "NODE_EXTRA_CA_CERTS");
  process.env.NODE_EXTRA_CA_CERTS = join(cwd, "cert");
  ended((await secure()).outcome, 0, "It keeps up");
});

test("a module that keeps its fetch to itself does not pass on refusals, or on bodies that it left unread", async () => {
  const server = createServer(({ url }, response) => {
    response.writeHead(url === "/bad" ? 500 : 200).write("a");
    setTimeout(() => response.end(), url === "/slow" ? 200 : 0);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const outcomeOf = async (path, then = "") => {
    const client = `export default { async request() { await fetch("http://127.0.0.1:${server.address().port}${path}")${then}; } };`;
    return (await fedModule("", "client.mjs --rate 30 --duration 1s", { "client.mjs": client })).outcome;
  };
  const read = ".then((response) => response.text())";
  ended(await outcomeOf("/bad", read), 2, "a status of 400 or more");
  ended(await outcomeOf("/slow"), 2, "still on their way");
  ended(await outcomeOf("/slow", read), 0, "It keeps up");
  server.close().closeAllConnections();
});

test.run();
