// What `feed` concludes from real time. A busy host could change it, so these have the machine to themselves.
import { join } from "node:path";
import hdr from "hdr-histogram-js";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { fed } from "../testing/feeding.ts";
import { ROOT, readJson, scratch, weir } from "../testing/project.ts";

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
  const { outcome, sample } = await fed("yield row;", "--rate 50m --duration 20ms");
  ended(outcome, 2, "--accept driver_limited");
  assert.equal([sample.driver_limited, sample.keeps_up], [true, null]);
  const slow = await fed(
    "for (const end = performance.now() + 1; performance.now() < end; ); yield row;",
    "--rate 3000 --duration 300ms",
  );
  assert.equal([slow.sample.driver_limited, slow.sample.keeps_up], [false, false]);
});

test("a single thread that works off a backlog does not read as several cores", async () => {
  const program =
    'process.stdin.on("data", (text) => { for (const end = Date.now() + text.length / 100; Date.now() < end; ); process.stdout.write(text); });';
  const { sample } = await fed("", "--exec node slow.cjs --rate 2000 --duration 500ms --payload-size 64", {
    "slow.cjs": program,
  });
  between(sample.target_cpu_cores, 0.1, 1.3);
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

const FLUSHES = `import { Transform } from "node:stream";
export default () => {
  const waiting = [];
  const stream = new Transform({ objectMode: true, transform: (row, _, done) => done(void waiting.push(row)), flush: (done) => done(flush()) });
  const flush = () => waiting.splice(0).forEach((row) => stream.push(row));
  setInterval(flush, 700);
  return stream;
};`;

test("a flush at no cost is no backlog, and a trial that is too short for it says so", async () => {
  const { sample } = await fed("", "flushes.mjs --rate 1000 --duration 2s", { "flushes.mjs": FLUSHES });
  assert.is(sample.keeps_up, true, sample.reason);
  between(sample.backlog_growth_ms_per_second, -10, 10);
  between(sample.throughput_rows_per_second, 990, 1000);
  const short = await fed("", "flushes.mjs --rate 1000 --duration 1s", { "flushes.mjs": FLUSHES });
  ended(short.outcome, 0, "Raise --duration");
});

test("a ramp past a known capacity names the rate at which it fell behind", async () => {
  const target = join(ROOT, "fixtures/targets/fixed_service.ts");
  const ramp = ["-p", "capacity=2000", "--rate", "0..2800", "--duration", "4s", "--json", "s.json"];
  const folder = scratch();
  ended(await weir(folder, "feed", target, ...ramp), 1, "fell behind from about");
  between(readJson(folder, "s.json").fell_behind_at_rows_per_second, 1800, 2200);
});

test("a row that waits for the input to close does not lower the throughput", async () => {
  const files = {
    "lags.mjs":
      "export default async function* (rows) { let held; for await (const row of rows) { if (held) yield held; held = row; } yield held; }",
  };
  between((await fed("", "lags.mjs --rate 1000 --duration 1s", files)).sample.throughput_rows_per_second, 990, 1000);
});

test("a count that runs ahead of the rows sent never keeps up, even where it matches the rate", async () => {
  const files = {
    "offsets.mjs": `let sent = 0, served = 0, lastMs = 0;
      const serve = () => { served = Math.min(sent, served + (performance.now() - lastMs) / 2); lastMs = performance.now(); };
      export default { send(rows) { serve(); sent += rows.length; }, completed() { serve(); return 2 * Math.floor(served); } };`,
  };
  for (const flags of ["--rate 900", "--rate 900 --expect any", "--rate 1020 --expect any"]) {
    const { outcome, sample } = await fed("", `offsets.mjs ${flags} --duration 500ms`, files);
    ended(outcome, 1, "Count each row once");
    assert.is(sample.keeps_up, false);
  }
});

test.run();
