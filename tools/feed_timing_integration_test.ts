// What `feed` concludes from real time. A busy host could change it, so these have the machine to themselves.
import hdr from "hdr-histogram-js";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { fed } from "../testing/feeding.ts";

test("one stall of 500 ms in 5 s shows in p99 and p95, is the target's, and is in the interval log", async () => {
  const { sample, read } = await fed(
    "if (row.weir_id === 2000) for (const end = Date.now() + 500; Date.now() < end; ); yield row;",
    "--rate 1000 --duration 5s",
  );
  assert.ok(sample.event_time_latency_p99_ms >= 400 && sample.event_time_latency_p95_ms >= 200);
  assert.equal([sample.processed_rows, sample.driver_limited, sample.keeps_up], [5000, false, true]);
  const [reader, all] = [new hdr.HistogramLogReader(read("run/latency.hlog")), hdr.build()];
  for (let interval = reader.nextIntervalHistogram(); interval; interval = reader.nextIntervalHistogram())
    all.add(interval);
  assert.is(all.totalCount, 5000);
  between(all.maxValue / 1e6, 0.99 * sample.event_time_latency_max_ms, 1.01 * sample.event_time_latency_max_ms);
});

test("a rate that Weir cannot offer is not blamed on the target, and a slow module's time is its own", async () => {
  const { sample } = await fed("yield row;", "--rate 50m --duration 20ms");
  assert.equal([sample.driver_limited, sample.keeps_up], [true, null]);
  const slow = await fed(
    "for (const end = performance.now() + 1; performance.now() < end; ); yield row;",
    "--rate 3000 --duration 300ms",
  );
  assert.equal([slow.sample.driver_limited, slow.sample.keeps_up], [false, false]);
});

test("a target that crashes, hangs, closes, is silent or writes something else ends the run with the cause", async () => {
  const cases = [
    ['if (row.weir_id > 600) throw new Error("boom"); yield row;', "", /boom, at .*t\.mjs:2/],
    ["if (row.weir_id > 600) for (;;); yield row;", "", "hung"],
    ["yield { total: 1 };", "", "weir_due_us"],
    ["", "--exec echo broken pipe >&2; exit 3 ", /exit code 3.*\nbroken pipe/],
    ["", "--exec sed 5q ", "before its input ended"],
    ["", "--exec cat >/dev/null ", "never answered"],
    ["", "--exec echo hello; cat ", "not JSON"],
    ["", "--exec tac ", "buffers its output"],
  ];
  for (const [at, [body, exec, cause]] of cases.entries()) {
    const { outcome, sample } = await fed(body, `${exec}--rate 1000 --duration 1m --timeout 1s`);
    ended(outcome, 1, cause);
    assert.equal([sample.complete, sample.processed_rows > 0], [false, at < 2]);
    if (exec.includes("tac")) assert.is(sample.buffers_output, true);
  }
});

test("a program that holds its last rows back is told from a slow one", async () => {
  const { sample } = await fed("", "--exec sed s/x/x/ --rate 1000 --duration 303ms --payload-size 8");
  assert.equal([sample.buffers_output, sample.lost_rows], [true, 0]);
});

test.run();
