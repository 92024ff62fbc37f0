// The probe's parts, on this process's own server and client.
import { pbkdf2 } from "node:crypto";
import { once } from "node:events";
import { Agent, createServer, get } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../../../testing/project.ts";
import { countersAsJson } from "./counters.ts";
import { watchFunctions } from "./functions.ts";
import { ownLineAt } from "./lines.ts";
import { onReply, pulse, watchRequests } from "./requests.ts";
import { watchSockets } from "./sockets.ts";

const counters = () => JSON.parse(countersAsJson());

test("each request's round trips are counted for its route, and its jobs by their kind", async () => {
  watchSockets(onReply);
  watchRequests([]);
  const agent = new Agent({ keepAlive: true });
  const call = (path) =>
    new Promise((resolve) => get({ host: "127.0.0.1", port, path, agent }, (reply) => resolve(reply.resume())));
  const server = createServer(async ({ url }, reply) => {
    if (url.startsWith("/orders")) for (const _ of "abc") await call("/stock");
    else await promisify(pbkdf2)("a", "b", 1, 8, "sha256");
    reply.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  pulse(performance.now());
  await call("/orders/7?token=hunter2");
  pulse(Number.MAX_VALUE);
  server.close().closeAllConnections();
  const { routes, remotes, calls, work } = counters();
  assert.equal(routes[0], { name: "GET /orders/:id", started: 1, finished: 1, failed: 0, sampled: 1 });
  assert.equal([remotes[0].name, remotes[0].round_trips], [`127.0.0.1:${port}`, 4]);
  assert.equal(
    calls.map(({ route, round_trips }) => [route, round_trips]),
    [["GET /orders/:id", 3]],
  );
  assert.match(calls[0].line, /probe_test\.ts:\d+$/);
  assert.is(work.find(({ name }) => name === "crypto").jobs, 3);
  assert.not.match(countersAsJson(), "hunter2");
});

test("a function's samples are counted under its own name", () => {
  const count = watchFunctions();
  const hasSamples = () => counters().functions.some(({ name }) => name === "spin");
  function spin() {
    for (const endMs = Date.now() + 50; Date.now() < endMs; );
  }
  for (let turn = 0; turn < 100 && !hasSamples(); turn++) {
    count(true);
    spin();
  }
  count(false);
  assert.ok(hasSamples());
});

test("a place in a bundle is the user's line, or none in a package, by a map in the file or beside it", async () => {
  for (const sourcemap of ["inline", true]) {
    const folder = scratch({
      "a.ts": 'import "b";\n\ntype A = 1;\nconsole.log("own");',
      "node_modules/b/index.js": 'console.log("theirs");',
    });
    const outfile = join(folder, "dist/a.js");
    const options = { entryPoints: [join(folder, "a.ts")], outfile, sourcemap, bundle: true };
    await esbuild.build(options);
    const lines = (await esbuild.build({ ...options, write: false })).outputFiles.at(-1).text.split("\n");
    const placeOf = (word) => ownLineAt(outfile, lines.findIndex((line) => line.includes(word)) + 1, 5);
    assert.match(placeOf('"own"'), /\/a\.ts:4$/);
    assert.is(placeOf('"theirs"'), undefined);
  }
});

test.run();
