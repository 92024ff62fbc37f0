import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ROOT, scratch } from "../../testing/project.ts";
import { monitorSource } from "./monitor_source.ts";
import { readRecording } from "./recording.ts";

const { snapshots } = await readRecording(join(ROOT, "fixtures/stored/recording.v1.ndjson"));

test("a listening job is asked with the header, shown and recorded until it fails, and then drawn", async () => {
  // The first reply only shows what kind of server it is.
  const replies = [snapshots[0], ...snapshots.slice(0, 3), { ...snapshots[3], status: "failed", failure: "boom" }];
  const server = createServer(({ url, headers }, response) => {
    if (headers["x-token"] !== "hunter2") response.writeHead(401).end();
    else if (url === "/snapshot") response.end(JSON.stringify(replies.shift()));
    else response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `http://127.0.0.1:${server.address().port}`;
  const folder = scratch();
  const views = [];
  const lines = [];
  const latest = await monitorSource(
    { kind: "server", name: address, address, headers: [["X-Token", "hunter2"]], selection: {} },
    { intervalMs: 1, signal: new AbortController().signal, progress: (line) => lines.push(line) },
    { showView: (view) => views.push(view), record: join(folder, "r.ndjson"), html: join(folder, "job.html") },
  ).finally(() => server.close().closeAllConnections());

  assert.equal([latest.status, views.length, lines[0]], ["failed", 2, "The job's status is failed: boom"]);
  assert.is((await readRecording(join(folder, "r.ndjson"))).snapshots.length, 4);
  assert.not.match(readFileSync(join(folder, "r.ndjson"), "utf8"), "hunter2");
  assert.match(readFileSync(join(folder, "job-detail.html"), "utf8"), "warehouse");
});

test.run();
