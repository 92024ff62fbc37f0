import { test } from "uvu";
import * as assert from "uvu/assert";
import { table } from "./document.ts";
import { toMarkdown } from "./markdown.ts";
import { formatBytes, formatChange, formatDurationMs, formatNumber, formatShare, sizeIn } from "./numbers.ts";
import { toPageContent } from "./page/page.ts";
import { thin } from "./page/thin.ts";
import { toTerminal } from "./terminal.ts";

const HOSTILE = "<script>|*x*\u001b[2J";
const points = [1, 10, 100].map((x) => ({ x, y: 2 * x, low: x, high: 3 * x }));
const chart = (chart) => ({ type: "chart", title: HOSTILE, chart });
const xy = (x, mark) =>
  chart({
    form: "xy",
    x,
    y: { label: HOSTILE },
    series: [HOSTILE, "b"].map((name) => ({ name, mark, points })),
    rules: [{ axis: "x", at: 10, label: HOSTILE }],
  });
const DOCUMENT = {
  title: HOSTILE,
  blocks: [
    { type: "note", level: "alarm", text: HOSTILE, command: HOSTILE },
    { type: "code", text: `\`\`\`${HOSTILE}` },
    { type: "link", text: HOSTILE, href: "javascript:alert(1)" },
    table(
      ["Name", ">Size", "Verdict"],
      [
        [HOSTILE, "1", "worse (weak)"],
        ["b", "1,000", "up"],
      ],
      [{ verdict: "worse" }, {}],
    ),
    { type: "heading", text: "Only charts" },
    xy({ label: "x", scale: "log" }, "line"),
    xy({ label: "x", scale: "time" }, "dots"),
    xy({ label: "x", scale: "category" }, "dots"),
    chart({ form: "bars", bars: [{ label: HOSTILE, value: 5, caption: HOSTILE }] }),
    chart({
      form: "graph",
      nodes: ["a", "b"].map((id) => ({ id, label: HOSTILE, detail: "", load: 0.5 })),
      edges: [{ from: "a", to: "b" }],
    }),
  ],
};

test("a user's text stays text on a page, in each kind of chart too", () => {
  const page = toPageContent(DOCUMENT);
  assert.not.match(page, /<script>|href="javascript:/);
  assert.is(page.split("</script").length - 1, 3, "only the three plots' data end a script");
  assert.is(page.split("<figure").length - 1, 5);
  assert.match(page, '<td class="verdict worse">worse (weak)</td>');
});

test("it stays text in Markdown, and cannot steer a terminal", () => {
  const markdown = toMarkdown(DOCUMENT);
  assert.match(markdown, "| &lt;script>\\|\\*x\\* | 1 | worse (weak) |");
  assert.match(markdown, "````\n```<script>");
  const text = toTerminal(DOCUMENT);
  assert.not(text.includes("\u001b") || text.includes("Only charts"));
  assert.match(text, "<script>|*x*      1  worse (weak)\nb             1,000  up");
});

test("numbers keep four digits and their sign, and what is not known is a dash", () => {
  assert.equal(
    [0.012345, 12.345, 1234567.8, 7, null].map((value) => formatNumber(value)),
    ["0.01235", "12.35", "1,234,568", "7", "–"],
  );
  assert.equal([5.24, -0.04, 0, 1250].map(formatChange), ["+5.2%", "-0.04%", "0.0%", "+1,250%"]);
  assert.equal(
    [formatShare(0.052), formatBytes(1.5 * 2 ** 20), formatDurationMs(35e-6), formatDurationMs(150_000)],
    ["5.2%", "1.50 MiB", "35 ns", "2.50 min"],
  );
});

test("a table sorts by the size that a cell spells, across units", () => {
  const cells = ["35 ns", "1.25 ms", "2.50 min", "1.50 MiB", "-24.9%", "[1,234, 2,000]", "1.000e-7", "–"];
  assert.equal(cells.map(sizeIn), [35 * 1e-6, 1.25, 150_000, 1.5 * 2 ** 20, -24.9, 1234, 1e-7, undefined]);
});

test("thinning keeps a lone spike, a gap and both ends", () => {
  const many = Array.from({ length: 10_000 }, (_, x) => ({ x, y: { 1234: 99, 7777: null }[x] }));
  const kept = thin(
    many.map(({ x, y }) => ({ x, y: y === undefined ? 1 : y })),
    100,
  ).map(({ x }) => x);
  assert.ok(kept.length < 110 && [0, 1234, 7777, 9999].every((x) => kept.includes(x)));
});

test.run();
