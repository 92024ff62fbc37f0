import { test } from "uvu";
import * as assert from "uvu/assert";
import { metricFrom } from "../../../engine/stats/estimate.ts";
import { reportFrom } from "../../read/foreign.ts";
import { toTerminal } from "../../render/terminal.ts";
import { summaryDocument } from "./summary_document.ts";

const ZEROS = [0, 0, 0, 0, 0];
const SPIKES = [0, 1, 0, 1, 0];

function summaryOf(forks, recorded = {}) {
  const evidence = forks.map(() => ({
    warmup_scores: [],
    wall_ms: ZEROS.map(() => 100),
    cpu_ms: ZEROS,
    gc_ms: ZEROS,
    run_queue_ms: ZEROS,
    other_load_cores: ZEROS,
    deoptimisations: ZEROS,
    ...recorded,
  }));
  return toTerminal(
    summaryDocument(
      reportFrom([{ benchmark: "A", params: {}, mode: "avgt", ...metricFrom(forks, "ns/op", "lower"), evidence }], ""),
    ),
  );
}

test("each planted kind of spread is named, with the next command", () => {
  const spiky = [1, 2, 3].map(() => SPIKES.map((spike) => 100 + 60 * spike));
  assert.match(
    summaryOf([100, 150, 101].map((level) => SPIKES.map((spike) => level + spike))),
    /between forks.*-f 10/s,
  );
  assert.match(
    summaryOf([1, 2, 3].map(() => [160, 140, 120, 110, 100])),
    /trend within forks, which get faster.*-wi 10/s,
  );
  assert.match(summaryOf(spiky, { gc_ms: SPIKES.map((spike) => 40 * spike) }), /in collections.*profile gc/s);
  assert.match(summaryOf(spiky, { deoptimisations: SPIKES }), /in deoptimisations.*capture trace/s);
  assert.match(summaryOf(spiky, { other_load_cores: SPIKES }), /in a busy host.*weir compare/s);
  assert.match(summaryOf(spiky), "Nothing that was recorded");
  assert.not.match(summaryOf([1, 2, 3].map(() => SPIKES.map((spike) => 100 + spike))), "unstable");
});

test.run();
