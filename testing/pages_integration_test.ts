// Every kind of page, in a real browser with no network. With SCREENSHOTS=DIR, it also keeps a picture of each.
// Untimed: it may run beside another, and counts for coverage.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openPage } from "./browser.ts";
import { ended, saying } from "./checks.ts";
import { ROOT, scratch, weir } from "./project.ts";

const HOSTILE = "</script><script>alert(1)</script>";
const folder = scratch({
  "bench/a_bench.ts": `import { benchmark } from "weir-bench";
    const { ["${HOSTILE}"]: work } = { "${HOSTILE}"(steps) { let x = 1; for (let i = 0; i < steps; i++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d); return x; } };
    benchmark("${HOSTILE}", { mode: "sample", params: { steps: [1000, 2000, 4000] }, run: ({ steps }) => work(steps) });`,
  "h.csv": `commit,value\n${Array.from({ length: 30 }, (_, at) => `c${at},${(at < 18 ? 100 : 120) + (at % 4)}`).join("\n")}`,
});
const QUICK = ["-wi", "1", "-i", "3", "-w", "30ms", "-r", "50ms"];

/** On a desk in the light, and on a phone in the dark. */
async function shows(page, words, charts) {
  for (const phone of [false, true]) {
    const look = async (tab) => {
      await tab.getByText(words).first().waitFor();
      assert.ok((await tab.locator("figure.graph, figure.bars, canvas").count()) >= charts, `${page} lacks charts`);
      assert.ok((await tab.locator("*").count()) < 20_000, `${page} is too heavy to stay responsive`);
      const overflowPx = await tab.evaluate("document.documentElement.scrollWidth - innerWidth");
      assert.is(overflowPx, 0, `${page} is wider than the screen`);
      const name = `${basename(page)}${phone ? "-phone" : ""}.png`;
      if (process.env.SCREENSHOTS) await tab.screenshot({ path: join(process.env.SCREENSHOTS, name), fullPage: true });
    };
    const location = /^http/.test(page) ? page : join(folder, page);
    assert.equal(await openPage(location, look, { phone, colorScheme: phone ? "dark" : "light" }), []);
  }
}

test("results, comparisons and trends are drawn, and a name stays text", async () => {
  for (const run of ["a", "b"]) ended(await weir(folder, "bench", ...QUICK, "--output", run), 0);
  await shows("a/summary.html", HOSTILE, 7);
  ended(await weir(folder, "regression_report", "a", "b", "--html", "comparison.html", "--fail-on", "never"), 0);
  await shows("comparison.html", HOSTILE, 6);
  ended(await weir(folder, "trend", "h.csv", "--html", "trend.html"), 0);
  await shows("trend.html", "c18", 1);
});

test("both flame graphs open, with a function named like a tag", async () => {
  ended(await weir(folder, "profile", "cpu", "--output", "p", "--", ...QUICK, "-p", "steps=1000"), 0, HOSTILE);
  const pages = readdirSync(join(folder, "p")).filter((name) => name.endsWith(".html"));
  assert.is(pages.length, 2);
  for (const page of pages) await shows(join("p", page), page.includes("reverse") ? "callers below" : "Left Heavy", 1);
});

test("a load and a capacity are drawn", async () => {
  const target = join(ROOT, "fixtures/targets/fixed_service.ts");
  await weir(folder, "feed", target, "--rate", "1k..8k", "--duration", "3s", "--html", "feed.html");
  await shows("feed.html", "Latency over time", 3);
  ended(
    await weir(folder, "capacity", target, "--rates", "1k,3k,4.5k,7k", "--duration", "1s", "--html", "capacity.html"),
    0,
  );
  await shows("capacity.html", "Delivered against offered load", 2);
});

test("the dashboards are written and served, and a day's recording gives pages as light", async () => {
  const running = weir(
    folder,
    "monitor",
    join(ROOT, "fixtures/jobs/planted/slow_sink.yaml"),
    "--record",
    "r.ndjson",
    "--html",
    "overview.html",
    "--web",
    "0",
  );
  const [url] = await saying(running, /http:\S+/);
  await shows(`${url}/`, "slow_sink: warehouse", 5);
  const outlives = async (tab) => {
    await tab.getByText("Live, at").waitFor();
    process.kill(running.pid, "SIGINT");
    ended(await running, 130);
    await tab.getByText("The monitor has ended").waitFor();
    assert.ok(await tab.getByText("slow_sink: warehouse").isVisible());
  };
  assert.equal(await openPage(`${url}/`, outlives), []);
  await shows("overview.html", "slow_sink: warehouse", 5);
  await shows("overview-detail.html", "Record for longer", 5);

  const [header, , second] = readFileSync(join(folder, "r.ndjson"), "utf8").split("\n");
  const counters = /^(rows_(in|out)|(busy|idle|backpressured|cpu)_ms)$/;
  const tracesAt = (at) => (at % 1000 === 0 ? [{ row: at, stages: [{ name: "source", ms: at }] }] : []);
  const snapshotAt = (_, at) =>
    JSON.stringify({ ...JSON.parse(second), traces: tracesAt(at) }, (key, value) =>
      key === "time_ms" ? value + at * 1000 : counters.test(key) && value ? value * at : value,
    );
  writeFileSync(join(folder, "day.ndjson"), `${[header, ...Array.from({ length: 86_400 }, snapshotAt)].join("\n")}\n`);
  ended(await weir(folder, "monitor", "day.ndjson", "--html", "day.html"), 0);
  await shows("day.html", "24.0 h observed", 5);
  await shows("day-detail.html", "Subtask", 5);
  await shows("day-detail.html", "Where the slowest 10 of 87 traced rows", 5);
});

test.run();
