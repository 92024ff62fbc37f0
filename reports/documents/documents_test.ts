import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ROOT, readJson } from "../../testing/project.ts";
import { readRecording } from "../../tools/diagnose/recording.ts";
import { timelineOf } from "../diagnose/episodes.ts";
import { intervalsOf } from "../diagnose/intervals.ts";
import { formatNumber } from "../render/numbers.ts";
import { toPage } from "../render/page.ts";
import { toTerminal } from "../render/terminal.ts";
import { calibrationDocument } from "./calibration_document.ts";
import { capacityDocument } from "./capacity_document.ts";
import { comparisonDocument } from "./comparison_document.ts";
import { dashboards } from "./dashboards.ts";
import { toPrometheusText } from "./exports/prometheus_text.ts";
import { liveView } from "./live_view.ts";

const STORED = join(ROOT, "fixtures/stored");
const { snapshots } = await readRecording(join(STORED, "recording.v1.ndjson"));

test("the live view and the metrics name every operator of a recording", () => {
  const latest = snapshots.at(-1);
  const view = toTerminal(liveView(intervalsOf(snapshots)));
  const metrics = toPrometheusText({ ...latest, job: 'a"b\nc' });
  for (const { name } of latest.operators) assert.ok(view.includes(name) && metrics.includes(`operator="${name}"`));
  assert.match(metrics, 'a\\"b\\nc');
  assert.not.match(metrics, /NaN|null/);
});

test("a recording's overview has its finding, and both pages draw it and link to each other", async () => {
  const pages = dashboards(timelineOf(snapshots), snapshots.at(-1).traces, ["first.html", "second.html"]);
  const [overview, detail] = await Promise.all(pages.map(toPage));
  assert.ok(["slow_sink", "<svg", 'href="second.html"'].every((part) => overview.includes(part)));
  assert.ok(["warehouse", "<svg", 'href="first.html"'].every((part) => detail.includes(part)));
});

test("a capacity's page gives its answer and draws its trials", async () => {
  const capacity = readJson(STORED, "capacity.v1.json");
  const page = await toPage(capacityDocument(capacity));
  assert.ok(page.includes(formatNumber(capacity.sustainable_rows_per_second)) && page.includes("<svg"));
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

test.run();
