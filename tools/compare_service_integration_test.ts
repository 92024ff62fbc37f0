// Each side's own server, judged route by route.
// Light: one core is enough for it.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { weir, writeFiles } from "../testing/project.ts";
import { repository, rowsOf } from "../testing/repositories.ts";
import { logOf, SERVER } from "../testing/served_project.ts";

async function compared(server, ...flags) {
  const folder = await repository({ "server.mjs": SERVER, log: logOf(["GET /orders/1", "GET /users/2"]) });
  writeFiles(folder, { "server.mjs": server });
  const serve = ["--serve", "node server.mjs", "--from", "log", "--json", "c.out.json"];
  const outcome = await weir(folder, "compare", "main", ...serve, ...flags);
  return { outcome, worse: () => rowsOf(folder).filter(({ verdict }) => verdict === "worse") };
}

test("the route that got slower fails the gate, and the other is not blamed", async () => {
  const { outcome, worse } = await compared(SERVER.replace("ORDER_MS = 5", "ORDER_MS = 15"), "--threshold", "30");
  ended(outcome, 1, "Failed: GET /orders/:id is");
  assert.not(worse().some(({ benchmark }) => benchmark === "GET /users/:id"));
});

test("a route that fails quickly is no gain", async () => {
  const broken = SERVER.replace("count++;", 'if (url.startsWith("/users")) return response.writeHead(500).end();');
  const { outcome, worse } = await compared(broken);
  ended(outcome, 1);
  assert.ok(worse().some(({ benchmark, metric }) => benchmark === "GET /users/:id" && metric === "failures"));
});

test("a candidate that does not start fails with its last words", async () => {
  ended((await compared('console.error("no database"); process.exit(3);')).outcome, 1, "no database");
});

test.run();
