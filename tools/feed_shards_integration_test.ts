// One load from several processes.
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { readJson, scratch, weir, writeFiles } from "../testing/project.ts";
import { logOf } from "../testing/served_project.ts";

test("three shards offer one timetable, and join into one verdict unless one is missing or was late", async () => {
  const got = [];
  const server = createServer(({ url }, reply) => {
    got.push(url);
    setTimeout(() => reply.end(), url.startsWith("/search") ? 80 : 0);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const paths = Array.from({ length: 600 }, (_, at) => (at % 6 ? `/orders/${at}` : `/search?q=${at}`));
  const folder = scratch({ log: logOf(paths.map((path) => `GET ${path}`)) });
  const load = `http://127.0.0.1:${server.address().port} --from log --rate 300 --duration 2s --warmup 0`.split(" ");
  const startAt = ["--start-at", new Date(Date.now() + 8000).toISOString()];
  const shards = await Promise.all(
    [1, 2, 3].map((at) => weir(folder, "feed", ...load, ...startAt, "--shard", `${at}/3`, "--output", `s${at}`)),
  );
  server.close().closeAllConnections();
  for (const shard of shards) ended(shard, 0);
  assert.equal(got.slice(-600).sort(), paths.sort());

  ended(await weir(folder, "save_result", "s1", "s2", "s3", "--json", "all.json"), 0, "It keeps up with 300");
  const { processed_rows, routes, event_time_latency_p50_ms } = readJson(folder, "all.json");
  assert.equal([processed_rows, routes.map(({ sent_rows }) => sent_rows)], [600, [100, 500]]);
  between(routes[0].p50_ms, 79, 120);
  between(event_time_latency_p50_ms, 0, 40);

  ended(await weir(folder, "save_result", "s1", "s3"), 2, "2/3");
  writeFiles(folder, {
    "late/load_shard.json": JSON.stringify({ ...readJson(folder, "s2/load_shard.json"), late_ms: 900 }),
  });
  ended(await weir(folder, "save_result", "s1", "late", "s3"), 2, "began 900 ms late");
  ended(await weir(folder, "feed", ...load, ...startAt, "--shard", "1/3"), 2, "has passed");
});

test.run();
