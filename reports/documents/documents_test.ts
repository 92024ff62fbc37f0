import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ROOT, readJson } from "../../testing/project.ts";
import { readRecording } from "../../tools/diagnose/recording.ts";
import { timelineOf } from "../diagnose/episodes.ts";
import { intervalsOf } from "../diagnose/intervals.ts";
import { formatNumber } from "../render/numbers.ts";
import { toPage } from "../render/page/page.ts";
import { toTerminal } from "../render/terminal.ts";
import { calibrationDocument } from "./calibration_document.ts";
import { capacityDocument } from "./capacity_document.ts";
import { comparisonDocument } from "./comparison_document.ts";
import { dashboards } from "./dashboards/dashboards.ts";
import { toPrometheusText } from "./exports/prometheus_text.ts";
import { liveView } from "./live_view.ts";
import { changeWords } from "./row_words.ts";

const STORED = join(ROOT, "fixtures/stored");
const { snapshots } = await readRecording(join(STORED, "recording.v1.ndjson"));

test("the live view and the metrics name every operator of a recording", async () => {
  const latest = snapshots.at(-1);
  const view = toTerminal(liveView(intervalsOf(snapshots)));
  const metrics = await toPrometheusText({ ...latest, job: 'a"b\nc' });
  for (const { name } of latest.operators) assert.ok(view.includes(name) && metrics.includes(`operator="${name}"`));
  assert.match(metrics, 'a\\"b\\nc');
  assert.not.match(metrics, /NaN|null/);
});

test("a recording's overview has its finding, and both pages draw it and link to each other", async () => {
  const pages = dashboards(timelineOf(snapshots), snapshots.at(-1).traces, ["first.html", "second.html"]);
  const [overview, detail] = await Promise.all(pages.map((page) => toPage(page)));
  assert.ok(["slow_sink", "<figure", 'href="second.html"'].every((part) => overview.includes(part)));
  assert.ok(["warehouse", "<figure", 'href="first.html"'].every((part) => detail.includes(part)));
});

test("the graph shows an operator's busiest subtask, and a chart says which lines it leaves out", () => {
  const [first] = snapshots;
  const subtaskAt = (seconds, at) => {
    const busyMs = at === 6 ? 900 : 100;
    const times = { busy_ms: busyMs * seconds, idle_ms: (1000 - busyMs) * seconds, backpressured_ms: 0 };
    return { ...first.operators[1].subtasks[0], ...times, rows_in: busyMs * seconds };
  };
  const skewed = [0, 1, 2, 3].map((seconds) => {
    const subtasks = Array.from({ length: 20 }, (_, at) => subtaskAt(seconds, at));
    const operators = first.operators.with(1, { ...first.operators[1], subtasks });
    return { ...first, time_ms: first.time_ms + 1000 * seconds, operators };
  });
  const [overview, detail] = dashboards(timelineOf(skewed), [], ["a", "b"]);
  const node = overview.blocks.find(({ chart }) => chart?.form === "graph").chart.nodes[1];
  assert.match(node.detail, "busiest #7: busy 90%");
  const { chart } = detail.blocks.find(({ title }) => title === "Rows by subtask: the 12 of 20 that rose highest");
  assert.ok(chart.series.some(({ name }) => name === "#7"));
});

test("a change is put in words by what its unit measures", () => {
  const words = (ratio, unit, metric = "score") => changeWords({ ratio, unit, metric });
  assert.equal(
    [words(62 / 49.7, "ms/op"), words(0.8, "ops/s"), words(0.9, "ns"), words(3.1, "MB/s"), words(1, "ns/op")],
    ["25% slower", "20% slower", "10% faster", "3.1 × faster", "the same"],
  );
  assert.equal(
    [words(1.08, "B/op"), words(0.25, "ms", "p99"), words(0, "B/op"), words(null, "ms")],
    ["8.0% more", "4 × less", "100% less", "–"],
  );
});

test("a capacity's page gives its answer and draws its trials", async () => {
  const capacity = readJson(STORED, "capacity.v1.json");
  const page = await toPage(capacityDocument(capacity));
  assert.ok(page.includes(formatNumber(capacity.sustainable_rows_per_second)) && page.includes("<figure"));
  const { blocks } = capacityDocument(capacity);
  const [delivered, latency] = blocks.filter(({ type }) => type === "chart").map(({ chart }) => chart);
  const dots = delivered.series.flatMap(({ mark, points }) => (mark === "dots" ? points : []));
  assert.is(dots.length, capacity.trials.length);
  assert.is(latency.rules.find(({ axis }) => axis === "y").at, capacity.p99_limit_ms);
  const loads = blocks.find(({ type }) => type === "table").rows.map(([rate]) => rate);
  const rates = capacity.trials.map((trial) => trial.rate_rows_per_second);
  assert.equal(
    loads,
    rates.toSorted((a, b) => a - b).map((rate) => formatNumber(rate)),
  );
});

test("a calibration names the threshold to use", () => {
  const calibration = {
    ...readJson(STORED, "calibration.v1.json"),
    smallest_detected_percent: 6,
    threshold_percent: 3,
  };
  assert.match(toTerminal(calibrationDocument(calibration)), "is 6%. Use --threshold 3.");
});

test("an explanation adds up to the measured times, and says what changed", () => {
  const place = { file: "a.ts", line: 1 };
  const functions = [
    { name: "parse", ...place, baseline_ns: 10, candidate_ns: 70, gained_ns: 60, source_changed: true },
    {
      name: "walk",
      ...place,
      baseline_ns: 20,
      candidate_ns: 50,
      gained_ns: 30,
      changed_caller: { name: "parse", ...place },
    },
  ];
  const explanations = [{ benchmark: "A", params: {}, mode: "avgt", baseline_ns: 100, candidate_ns: 200, functions }];
  const text = toTerminal(comparisonDocument({ ...readJson(STORED, "comparison.v1.json"), explanations })).replace(
    / +/g,
    " ",
  );
  assert.match(
    text,
    /60(\.0)? ns changed\n.* under the changed parse \(a.ts:1\)\nAll others 70\S* ns 80\S* ns 10\S* ns\nAs measured 100 ns 200 ns 100 ns/,
  );
});

test("an explanation gives a new function 0 ns in the baseline", () => {
  const functions = [{ name: "copy", file: "a.ts", line: 1, baseline_ns: 0, candidate_ns: 9200, gained_ns: 9200 }];
  const explanations = [{ benchmark: "A", params: {}, mode: "avgt", functions }];
  const text = toTerminal(comparisonDocument({ ...readJson(STORED, "comparison.v1.json"), explanations }));
  assert.match(text, /copy +a.ts:1 +0 ns +9.20 µs +9.20 µs/);
});

test.run();
