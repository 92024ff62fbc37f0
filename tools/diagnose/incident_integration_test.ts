// What an open dashboard says when things go wrong.
// Light: one core is enough for it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { openPage } from "../../testing/browser.ts";
import { ended, saying } from "../../testing/checks.ts";
import { scratch, weir, writeFiles } from "../../testing/project.ts";

const STAGES = `import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
async function* steady(rows) { for await (const row of rows) yield await sleep(4, row); }
async function* fickle(rows) {
  for await (const row of rows) {
    if (existsSync("broken")) throw new Error("no route to the warehouse");
    yield existsSync("slow") && !existsSync("mended") ? await sleep(60, row) : row;
  }
}
export default [steady, fickle];`;

async function watched(folder, args, look) {
  const monitor = weir(folder, "monitor", ...args, "--interval", "500ms", "--web", "0", "--html", "saved.html");
  const [url] = await saying(monitor, /http:\S+/);
  try {
    assert.equal(await openPage(url, (tab) => look(tab, monitor)), []);
  } finally {
    monitor.child.kill("SIGINT");
  }
  return monitor;
}

test("a stage that slows stands out, its alarm ends, and its failure is on the live and the saved page", async () => {
  const folder = scratch({ "p.mjs": STAGES });
  const outcome = await watched(folder, ["p.mjs", "--rate", "50"], async (tab, monitor) => {
    await tab.getByText(/No alarm in ([89]|\d\d)/).waitFor();
    writeFiles(folder, { slow: "" });
    await tab.locator(".alarm", { hasText: "hot_operator: fickle" }).waitFor();
    await tab.locator(".boxes div", { hasText: /fickle.*busy (9\d|100)%/s }).waitFor();
    writeFiles(folder, { mended: "" });
    await tab.locator(".over", { hasText: "hot_operator: fickle" }).waitFor();
    writeFiles(folder, { broken: "" });
    await tab.locator(".alarm", { hasText: "no route to the warehouse" }).waitFor();
    await monitor;
  });
  ended(outcome, 1);
  assert.match(readFileSync(join(folder, "saved.html"), "utf8"), /class="note alarm">[^\n]*no route to the warehouse/);
});

test("a source that is killed is an alarm, and a monitor that hangs is not live", async () => {
  const folder = scratch({
    "job.yaml": "source: { type: generated, rate: 100 }\noperators: []\nsink: { type: ndjson, path: out }",
  });
  const job = weir(folder, "run_job", "job.yaml", "--listen", "0");
  const [address] = await saying(job, /http:\/\/[\d.:]+/);
  await watched(folder, [address], async (tab, monitor) => {
    await tab.getByText("No alarm").waitFor();
    process.kill(job.pid, "SIGKILL");
    await tab.locator(".alarm", { hasText: "No data has come" }).waitFor();
    assert.is(await tab.getByText("No alarm").count(), 0);
    process.kill(monitor.pid, "SIGSTOP");
    await tab
      .locator(".live", { hasText: /The data is 1\d s old/ })
      .waitFor()
      .finally(() => process.kill(monitor.pid, "SIGCONT"));
  });
  await job;
});

test.run();
