// What a reader does with a page, in a real browser: at a desk and on a phone, in both colour schemes.
// Untimed: it may run beside another.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { metricFrom } from "../engine/stats/estimate.ts";
import { comparisonDocument } from "../reports/documents/comparison_document.ts";
import { compareReports } from "../reports/judge/compare_reports.ts";
import { reportFrom } from "../reports/read/foreign.ts";
import { toPage } from "../reports/render/page/page.ts";
import { openPage } from "./browser.ts";
import { between, ended, saying } from "./checks.ts";
import { ROOT, scratch, weir } from "./project.ts";

const LOOKS = [false, true].flatMap((phone) => ["light", "dark"].map((colorScheme) => ({ phone, colorScheme })));
const folder = scratch({
  "h.csv": `commit,value\n${Array.from({ length: 101 }, (_, at) => `c${at},${1000 + at}`).join("\n")}`,
});

async function inEachLook(document, use) {
  const path = typeof document === "string" ? document : join(folder, "page.html");
  if (path !== document) writeFileSync(path, await toPage(document));
  for (const look of LOOKS) assert.equal(await openPage(path, (tab) => use(tab, look), look), []);
}

/** The place on the screen at this share of a chart's width. */
async function placeIn(tab, chart, share) {
  const area = tab.locator(".u-over").nth(chart);
  await area.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await area.boundingBox();
  return { x: x + share * width, y: y + height / 2 };
}

async function readAt(tab, { phone }, chart, share) {
  const { x, y } = await placeIn(tab, chart, share);
  await (phone ? tab.touchscreen.tap(x, y) : tab.mouse.move(x, y));
  return tab.locator("output").nth(chart).textContent();
}

async function drag(tab, { phone }, chart, fromShare, toShare) {
  const [from, to] = [await placeIn(tab, chart, fromShare), await placeIn(tab, chart, toShare)];
  if (phone) {
    const device = await tab.context().newCDPSession(tab);
    for (const [type, touchPoints] of Object.entries({ touchStart: [from], touchMove: [to], touchEnd: [] }))
      await device.send("Input.dispatchTouchEvent", { type, touchPoints });
    return;
  }
  await tab.mouse.move(from.x, from.y);
  await tab.mouse.down();
  await tab.mouse.move(to.x, to.y);
  await tab.mouse.up();
}

/** How many of a chart's pixels have the colour of the first series, as the style sheet gives it. */
function pixelsOfSeries() {
  const canvas = document.querySelector("canvas");
  const probe = Object.assign(document.body.appendChild(document.createElement("i")), {
    style: "color: var(--series-0)",
  });
  const colour = getComputedStyle(probe).color;
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((_, at) => at % 4 === 0 && `rgb(${data.slice(at, at + 3).join(", ")})` === colour).length;
}

test("any point of a long history gives its commit and its value", async () => {
  ended(await weir(folder, "trend", "h.csv", "--html", "trend.html"), 0);
  await inEachLook(join(folder, "trend.html"), async (tab, look) => {
    assert.is(await readAt(tab, look, 0, 0.5), "commit c50\n1,050");
    assert.is(await readAt(tab, look, 0, 0.99), "commit c100\n1,100");
    if (!look.phone) return;
    const [plot, reading] = [await tab.locator(".plot").boundingBox(), await tab.locator("output").boundingBox()];
    assert.ok(reading.y >= plot.y + plot.height);
    await tab.locator("figcaption").tap();
    assert.not(await tab.locator("output").isVisible());
  });
});

test("charts over time share their cursor and their range, and take the colours of the scheme", async () => {
  const startMs = Date.parse("2025-03-01T14:00:00Z");
  const chartOf = (unit, scale) => {
    const points = Array.from({ length: 61 }, (_, at) => ({ x: startMs + at * 60_000, y: at * scale }));
    const chart = {
      form: "xy",
      x: { scale: "time", shared: true },
      y: { unit },
      series: [{ name: "a", mark: "line", points }],
    };
    return { type: "chart", title: unit, chart };
  };
  await inEachLook({ title: "T", blocks: [chartOf("ms", 6000), chartOf("rows/s", 100)] }, async (tab, look) => {
    assert.is(await readAt(tab, look, 0, 0.5), "2025-03-01 14:30:00 UTC\n3 min");
    assert.is(await tab.locator("output").nth(1).textContent(), "2025-03-01 14:30:00 UTC\n3,000 rows/s");
    await drag(tab, look, 0, 0.49, 0.75);
    assert.match(await readAt(tab, look, 1, 0.01), "14:30:00");
    await tab.getByText("Show all").nth(1).click();
    assert.match(await readAt(tab, look, 0, 0.01), "14:00:00");

    assert.ok((await tab.evaluate(pixelsOfSeries)) > 100);
    await tab.emulateMedia({ colorScheme: look.colorScheme === "dark" ? "light" : "dark" });
    await tab.waitForFunction(pixelsOfSeries);
  });
});

test("a comparison sorts, has an index, and links a row to its samples; a phone shows a row's answer at once", async () => {
  const reportOf = (levels) => {
    const results = Object.entries(levels).map(([name, level]) => {
      const forks = [0.99, 1, 1.01].map((share) => [level * share]);
      return {
        benchmark: `SomeLongBenchmarkClass.${name}`,
        params: {},
        mode: "avgt",
        ...metricFrom(forks, "ms/op", "lower"),
      };
    });
    return { ...reportFrom(results, ""), commit: `abc${levels.parse}` };
  };
  const baseline = reportOf({ parse: 49.7, print: 9, scan: 1000, old: 1 });
  const candidate = reportOf({ parse: 62, print: 9, scan: 1000, fresh: 1 });
  await inEachLook(comparisonDocument(compareReports(baseline, candidate), { baseline, candidate }), async (tab) => {
    const { width, height } = tab.viewportSize();
    const row = tab.locator("tr", { hasText: ".parse" });
    for (const text of ["SomeLongBenchmarkClass.parse", "25% slower", "worse"]) {
      const box = await row.getByText(text).boundingBox();
      between(box.x + box.width, 0, width, text);
      between(box.y + box.height, 0, height, text);
    }
    assert.is(await tab.locator(".range circle").count(), 3);
    const scores = () => tab.locator('td[data-title="Baseline"]').allTextContents();
    await tab.locator("th button", { hasText: "Baseline" }).click();
    assert.equal(await scores(), ["9", "49.70", "1,000"]);
    await tab.locator("th button", { hasText: "Baseline" }).click();
    assert.equal(await scores(), ["1,000", "49.70", "9"]);
    await tab.locator("th button", { hasText: "In words" }).click();
    assert.equal((await scores())[0], "49.70");
    for (const [media, paper] of [
      ["screen", 820],
      ["screen", 1024],
      ["print", 700],
    ]) {
      await tab.emulateMedia({ media });
      await tab.setViewportSize({ width: paper, height });
      assert.ok(
        await tab
          .locator(".wide")
          .first()
          .evaluate((block) => block.scrollWidth <= block.clientWidth),
        `${media} ${paper}`,
      );
    }
    await row.getByRole("link").click();
    assert.is(await tab.locator(":target figcaption").textContent(), "SomeLongBenchmarkClass.parse");
    await tab.getByRole("navigation").getByText("Removed").click();
    assert.is(await tab.locator(":target").textContent(), "Removed");
  });
});

test("a live page keeps the reader's zoom, selection and scroll, and can be paused", async () => {
  const stages = join(ROOT, "fixtures/targets/stages.ts");
  const running = weir(folder, "monitor", stages, "--rate", "50", "--interval", "200ms", "--web", "0");
  const [url] = await saying(running, /http:\S+/);
  try {
    for (const look of [LOOKS[0], LOOKS[3]]) {
      const use = async (tab) => {
        const observed = tab.getByText("observed, on node");
        const anUpdate = async () => {
          const before = await tab.locator(".live span").textContent();
          await tab.locator(".live span", { hasNotText: before }).waitFor();
        };
        await tab.locator(".key").first().waitFor();
        await anUpdate();
        await tab.locator(".key").first().click();
        await drag(tab, look, 0, 0.2, 0.8);
        const reading = await readAt(tab, look, 0, 0.5);
        await observed.evaluate((block) => getSelection().selectAllChildren(block));
        const text = await observed.textContent();
        const placeOnScreen = async () => (await tab.locator(".u-over").first().boundingBox()).y;
        await tab.evaluate("scrollBy(0, 100)");
        const scrolled = await placeOnScreen();
        await anUpdate();
        assert.equal([await tab.evaluate("String(getSelection())"), await placeOnScreen()], [text, scrolled]);
        assert.is(await readAt(tab, look, 0, 0.5), reading);
        assert.is(await tab.locator(".key").first().getAttribute("aria-pressed"), "false");

        await tab.evaluate("getSelection().empty()");
        await tab.getByText("Pause").click();
        const paused = await observed.textContent();
        await tab.waitForTimeout(4500);
        assert.is(await observed.textContent(), paused);
        await tab.getByText("Resume").click();
        await tab.locator("p", { hasText: "observed, on node", hasNotText: paused }).waitFor();
      };
      assert.equal(await openPage(url, use, look), []);
    }
  } finally {
    process.kill(running.pid, "SIGINT");
  }
  ended(await running, 130);
});

test.run();
