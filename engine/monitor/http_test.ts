import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { httpClient } from "./http.ts";

const JSON_TYPE = { "content-type": "application/json" };
const whole = (response) => response.writeHead(200, JSON_TYPE).end('{"rows":1}');
const cutOff = (response) => response.writeHead(200, JSON_TYPE).write('{"ro', () => response.destroy());
const status = (code) => (response) => response.writeHead(code).end();

/** The server gives these replies in turn. */
async function answerAfter(...replies) {
  const server = createServer((_, response) => replies.shift()(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = httpClient(`http://127.0.0.1:${server.address().port}`, [], new AbortController().signal);
  return client.get("/metrics").finally(() => server.close().closeAllConnections());
}

test("a fault that may pass is tried again, and one that stays is never taken for an empty reply", async () => {
  assert.equal(await answerAfter(cutOff, status(503), whole), { rows: 1 });
  assert.match(await refusalOf(() => answerAfter(cutOff, cutOff, cutOff)), "its reply was cut off");
  assert.match(await refusalOf(() => answerAfter(status(401), whole)), "--header-env");
});

test("a login is sent as it was typed, also with a % that begins no escape", async () => {
  const server = createServer(({ headers }, response) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify(headers.authorization)),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `http://ops:a%40b100%@127.0.0.1:${server.address().port}`;
  const client = httpClient(address, [], new AbortController().signal);
  const sent = await client.get("/").finally(() => server.close().closeAllConnections());
  assert.is(sent, `Basic ${btoa("ops:a@b100%")}`);
});

test.run();
