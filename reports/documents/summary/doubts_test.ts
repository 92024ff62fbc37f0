import { test } from "uvu";
import * as assert from "uvu/assert";
import { metricFrom } from "../../../engine/stats/estimate.ts";
import { reportFrom } from "../../read/foreign.ts";
import { toTerminal } from "../../render/terminal.ts";
import { summaryDocument } from "./summary_document.ts";

const STEADY = [100, 101, 102].map((level) => [level, level]);

function resultOf(benchmark, codes, forks = STEADY) {
  const warnings = codes.map((code) => ({ code, message: `${code} in ${benchmark}.` }));
  return { benchmark, params: {}, mode: "avgt", ...metricFrom(forks, "ns/op", "lower"), warnings, evidence: [] };
}

const summaryOf = (...results) => toTerminal(summaryDocument(reportFrom(results, "")));

test("a kind of warning is said once, and marks the rows that it covers", () => {
  const text = summaryOf(resultOf("A", ["busy_host"]), resultOf("B", []), resultOf("C", ["busy_host", "empty_body"]));
  assert.match(text, "3 results, 2 in doubt.");
  assert.match(text, /^A .* \[1\]\nB .* avgt\nC .* \[1,2\]$/m);
  assert.equal(text.match(/^Warning: .*/gm), [
    "Warning: [1] the host was busy with other work. Measure on a quiet one, or judge changes with weir compare. This covers 2 rows, of A, C.",
    "Warning: [2] C: empty_body in C.",
  ]);
});

test("an unsteady row is given one cause, and so one remedy", () => {
  const forks = [100, 150, 101].map((level) => [level, level + 1]);
  assert.match(summaryOf(resultOf("A", [], forks)), "unstable");
  assert.equal(summaryOf(resultOf("A", ["two_groups", "warming_up"], forks)).match(/^Warning: .*/gm), [
    "Warning: [1] A: warming_up in A.",
  ]);
});

test("the costs of a thread boundary and of metrics are named apart", () => {
  const costing = (name, ns) => ({
    ...resultOf(`PipelineBenchmark.x${name}`, []),
    secondary: { cpu_time_per_row: metricFrom([[ns], [ns + 1], [ns + 2]], "ns/row", "lower") },
  });
  const text = summaryOf(costing("", 500), costing("WithThreadBoundary", 1200), costing("WithObservability", 1200));
  assert.match(text, /the thread boundary +\+140% .* costs 700 ns\/row/);
  assert.match(text, / observability +0.0% .* no measurable cost/);
});

test.run();
