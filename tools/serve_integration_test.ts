// A service that Weir starts, under the requests of a log or a HAR.
// Light: one core is enough for it, and it counts for coverage.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { glob } from "zx";
import { between, ended } from "../testing/checks.ts";
import { readJson, scratch, weir } from "../testing/project.ts";
import { isAlive, logOf, SERVER } from "../testing/served_project.ts";
import { waitFor } from "../testing/servers.ts";

const LOAD = ["--rate", "100", "--duration", "1s", "--warmup", "0"];

/** `got` are the requests that reached the server, and `told` is all that Weir showed or stored. */
async function served(files, ...args) {
  const folder = scratch({ "server.mjs": SERVER, ...files });
  const outcome = await weir(folder, "feed", "--serve", "node server.mjs", "--output", "run", ...args);
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "");
  if (read("pid")) assert.not(isAlive(read("pid")), "the server is left");
  return {
    outcome,
    got: read("got").split("\n").filter(Boolean).map(JSON.parse),
    sample: read("run/pipeline_sample.json") && readJson(folder, "run/pipeline_sample.json"),
    told: outcome.stdall + (await glob("run/**", { cwd: folder })).map(read).join(),
  };
}

const routesOf = ({ routes }) => Object.fromEntries(routes.map(({ route, sent_rows }) => [route, sent_rows]));

test("a log's safe requests go to the target in their order, and its secrets and hosts go nowhere", async () => {
  const paths = [
    "GET /orders/1",
    "DELETE /orders/1",
    "GET http://other.invalid/search?token=hunter2",
    "HEAD /users/ada",
  ];
  const log = `${logOf(paths)}a line of something else\n`;
  const { outcome, got, sample, told } = await served({ log }, "--from", "log", "--route", "/users/:name", ...LOAD);
  ended(outcome, 0, "It keeps up with 100 requests/s", "1 request with DELETE", "1 line with no request");
  assert.equal(
    got
      .slice(-99, -96)
      .map(({ method, url }) => `${method} ${url}`)
      .sort(),
    ["GET /orders/1", "GET /search?token=hunter2", "HEAD /users/ada"],
  );
  assert.equal(routesOf(sample), { "GET /orders/:id": 34, "GET /search": 33, "HEAD /users/:name": 33 });
  assert.not.match(told, /hunter2|other\.invalid/);
});

test("a HAR is replayed at its own times, with its bodies, and without its cookies or other hosts", async () => {
  const entry = (second, method, url, postData) => ({
    startedDateTime: `2026-10-05T09:30:0${second}.001Z`,
    request: { method, url, headers: [{ name: "Cookie", value: "id=hunter2" }], postData },
    response: { status: 200 },
  });
  const entries = [
    entry(0, "GET", "https://shop.invalid/orders/7"),
    entry(1, "GET", "https://fonts.invalid/a.woff"),
    entry(8, "POST", "https://shop.invalid/orders", { mimeType: "application/json", text: '{"n":1}' }),
  ];
  const files = { "a.har": JSON.stringify({ log: { version: "1.2", entries } }) };
  const { outcome, got } = await served(files, ..."--from a.har --methods post --speed 8 --warmup 0".split(" "));
  ended(outcome, 0, "1 request to other hosts than shop.invalid");
  const [first, last] = got.slice(-2);
  assert.equal([first.url, last.method, last.body, last.headers.cookie], ["/orders/7", "POST", '{"n":1}', undefined]);
  between(last.atMs - first.atMs, 800, 1300);
});

test("rows fill an address, encoded, and rows that no request would carry are refused", async () => {
  const files = { "rows.csv": "id,term\n../1,a&b c\n" };
  const flags = ["--method", "GET", "--from", "rows.csv", ...LOAD];
  const { outcome, got, sample } = await served(files, "/orders/{id}?q={term}", ...flags);
  ended(outcome, 0);
  assert.equal([got[0].url, routesOf(sample)], ["/orders/..%2F1?q=a%26b%20c", { "GET /orders/:id": 100 }]);
  ended((await served(files, "/orders", ...flags)).outcome, 2, "rows.csv");
  assert.is.not((await served(files, "/orders/{number}", ...flags)).outcome.exitCode, 0);
});

test("--check decides, statuses are counted, and a failing reply is shown without the request's secrets", async () => {
  const flags = ["/orders?key=hunter2", "--body", '{"n":2}', ...LOAD];
  const good = await served({}, ...flags, "--check", "status == 200 && body.url");
  ended(good.outcome, 0);
  assert.equal([good.got[0].body, good.sample.statuses], ['{"n":2}', { 200: 100 }]);
  const bad = await served({}, ...flags, "--check", "body.id");
  ended(bad.outcome, 1, '{"url":"/orders?key=***"}');
  assert.not.match(bad.told, "hunter2");
});

test("it waits for --ready, and sends the headers of a login that no result holds", async () => {
  const login = ["--header-from", 'echo "Authorization: Bearer hunter$((1 + 1))-$PORT"'];
  const { outcome, got, told } = await served({}, "--ready", "/late", ...login, ...LOAD);
  ended(outcome, 0);
  assert.equal(
    got.slice(0, 4).map(({ url }) => url),
    ["/late", "/late", "/late", "/"],
  );
  assert.match(got[3].headers.authorization, /^Bearer hunter2-\d+$/);
  assert.not.match(told, "hunter2");
});

test("a server that never starts, never listens or dies is reported with its last words", async () => {
  const endings = {
    'console.error("no database"); process.exit(3);': ["exit code 3", "no database"],
    'console.log("on port 3000"); setInterval(() => {}, 99);': ["did not listen", "on port 3000"],
  };
  for (const [code, said] of Object.entries(endings))
    ended((await served({ "server.mjs": code }, "--timeout", "300ms", ...LOAD)).outcome, 1, ...said);
  ended((await served({}, "/die", ...LOAD)).outcome, 1, "out of luck");
});

for (const signal of ["SIGINT", "SIGKILL"]) {
  test(`${signal} leaves no server`, async () => {
    const folder = scratch({ "server.mjs": SERVER });
    const running = weir(folder, "feed", "--serve", "node server.mjs; true", "--rate", "50", "--duration", "1m");
    await waitFor("a request", () => existsSync(join(folder, "got")));
    process.kill(running.pid, signal);
    await running;
    assert.ok(await waitFor("the server's end", () => !isAlive(readFileSync(join(folder, "pid"), "utf8"))));
  });
}

test("a rare route that falls behind fails the load, and so does one that misses an objective of its own", async () => {
  const log = logOf([...Array(39).fill("GET /orders/1"), "GET /export"]);
  const rare = await served({ log }, ..."--from log --rate 320 --duration 2s --warmup 0 --p99 10s".split(" "));
  ended(rare.outcome, 1, /GET \/export.*backlog/);
  assert.equal(
    rare.sample.routes.map(({ keeps_up }) => keeps_up),
    [false, true],
  );
  ended(
    (await served({ log }, "--from", "log", "--p99", "GET /orders/:id=2ms", ...LOAD)).outcome,
    1,
    "objective of 2 ms",
  );
  ended((await served({ log }, "--from", "log", "--p99", "GET /order=1s", ...LOAD)).outcome, 2, "unseen_route");
});

test("a log of another format, or whose start lacks a common route, does not pass", async () => {
  ended(
    (await served({ log: "GET /a 200 12 - 1.5 ms\n".repeat(9) }, "--from", "log", ...LOAD)).outcome,
    2,
    "looks like a log",
  );
  const log = logOf([...Array(800).fill("GET /orders/1"), ...Array(200).fill("GET /search")]);
  ended((await served({ log }, "--from", "log", ...LOAD)).outcome, 2, "lacks GET /search, with 20%");
});

test("what a dying server prints of a request's secrets reaches no result", async () => {
  const server = SERVER.replace('"out of luck"', 'url, headers["x-tenant"], { token: "hunter4" }').replace(
    'url === "/die" && ',
    "",
  );
  const { outcome, told } = await served(
    { "server.mjs": server },
    "/?q=hunter2",
    "--header",
    "X-Tenant: hunter3",
    ...LOAD,
  );
  ended(outcome, 1, "/?q=*** ***");
  assert.not.match(told, /hunter/);
});

test("a module names its own routes", async () => {
  const module =
    "export default { request: async () => {} }; export const route = ({ id }) => (id % 2 ? 'odd' : 'even');";
  const folder = scratch({ "t.mjs": module });
  ended(await weir(folder, "feed", "t.mjs", ...LOAD, "--json", "s.json"), 0);
  assert.equal(routesOf(readJson(folder, "s.json")), { odd: 50, even: 50 });
});

test.run();
