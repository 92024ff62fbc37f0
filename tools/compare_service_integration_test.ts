// Each side's own server, judged route by route.
// Light: one core is enough for it, and it counts for coverage.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { weir, writeFiles } from "../testing/project.ts";
import { repository, rowsOf } from "../testing/repositories.ts";
import { logOf, SERVER } from "../testing/served_project.ts";

const BROKEN = SERVER.replace("count++;", 'if (url.startsWith("/users")) return response.writeHead(500).end();');

/** The server runs from a committed build, and needs settings that git ignores. */
async function compared(before, after, ...flags) {
  const folder = await repository({
    ".gitignore": ".env\nresults\n*.out.json",
    ".env": "A=1",
    "package.json": JSON.stringify({ scripts: { build: "cp server.mjs dist/" } }),
    "server.mjs": before,
    "dist/server.mjs": before,
    log: logOf(["GET /orders/1", "GET /users/2"]),
  });
  writeFiles(folder, { "server.mjs": after });
  const serve = ["--serve", "test -f .env && node dist/server.mjs", "--from", "log", "--json", "c.out.json"];
  const outcome = await weir(folder, "compare", "main", ...serve, ...flags);
  return { outcome, worse: () => rowsOf(folder).filter(({ verdict }) => verdict === "worse") };
}

test("the route that got slower fails the gate, and the other is not blamed", async () => {
  const { outcome, worse } = await compared(
    SERVER,
    SERVER.replace("ORDER_MS = 5", "ORDER_MS = 15"),
    "--threshold",
    "30",
  );
  ended(outcome, 1, "Failed: GET /orders/:id is");
  assert.not(worse().some(({ benchmark }) => benchmark === "GET /users/:id"));
});

test("a route that fails quickly is no gain", async () => {
  const { outcome, worse } = await compared(SERVER, BROKEN);
  ended(outcome, 1);
  assert.ok(worse().some(({ benchmark, metric }) => benchmark === "GET /users/:id" && metric === "failures"));
});

test("a route that failed on the baseline is no new route", async () => {
  ended(
    (await compared(BROKEN, SERVER, "--budget", "8s", "--threshold", "100")).outcome,
    2,
    "GET /users/:id failed (status 500)",
  );
});

test("a candidate that does not start fails with its last words", async () => {
  ended((await compared(SERVER, 'console.error("no database"); process.exit(3);')).outcome, 1, "no database");
});

test.run();
