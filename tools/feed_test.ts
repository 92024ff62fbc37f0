import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import hdr from "hdr-histogram-js";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { readJson, SAMPLES, scratch, weir } from "../testing/project.ts";

const generator = (body) =>
  `import { appendFileSync } from "node:fs";\nexport default async function* (rows) { let held; for await (const row of rows) { ${body} } }`;

async function fed(body, flags, files = {}) {
  const folder = scratch({ "t.mjs": generator(body), ...files });
  const outcome = await weir(
    folder,
    "feed",
    ...(body ? ["t.mjs"] : []),
    "--warmup",
    "0",
    "--output",
    "run",
    ...flags.split(/ (?=-)/).flatMap((flag) => flag.split(/ (.*)/).filter(Boolean)),
  );
  const sample = existsSync(join(folder, "run/pipeline_sample.json")) && readJson(folder, "run/pipeline_sample.json");
  return { outcome, sample, read: (name) => readFileSync(join(folder, name), "utf8") };
}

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

test("lost, duplicated and reordered rows are counted, and --expect accepts a filter", async () => {
  const body =
    "const id = row.weir_id; if (id % 10 === 0) continue; if (id === 5) { held = row; continue; } yield row; if (id === 7) yield held; if (id === 11) yield row;";
  const { outcome, sample } = await fed(body, "--rate 1000 --duration 300ms");
  ended(outcome, 1, "--expect");
  assert.equal([sample.lost_rows, sample.duplicated_rows, sample.reordered_rows, sample.keeps_up], [30, 1, 1, false]);
  assert.equal((await fed(body, "--rate 1000 --duration 300ms --expect filter")).sample.complete, true);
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
  }
});

test("a program that holds its last rows back is told from a slow one", async () => {
  const { sample } = await fed("", "--exec sed s/x/x/ --rate 1000 --duration 303ms --payload-size 8");
  assert.equal([sample.buffers_output, sample.lost_rows], [true, 0]);
});

test("an interrupt keeps the figures so far, and gives no verdict", async () => {
  const folder = scratch({
    "t.mjs": generator('if (row.weir_id === 300) process.kill(process.ppid, "SIGINT"); yield row;'),
  });
  ended(
    await weir(folder, "feed", "t.mjs", "--rate", "1000", "--duration", "1m", "--warmup", "0", "--json", "s.json"),
    130,
    "interrupted",
  );
  const { keeps_up, processed_rows } = readJson(folder, "s.json");
  assert.equal([keeps_up, processed_rows > 299], [null, true]);
});

const LOGS = 'appendFileSync("seen", JSON.stringify(row) + "\\n"); yield row;';
const seen = ({ read }) =>
  read("seen")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("a file is looped with its types kept, or replayed at its own times, and an ambiguous date is asked about", async () => {
  const files = { "a.tsv.gz": gzipSync("id\tprice\tday\n007\t1.5\t03/01/2024\n008\t2\t01/01/2024\n") };
  assert.equal(
    seen(await fed(LOGS, "--from a.tsv.gz --rate 100 --duration 30ms", files)).map(({ id, price }) => [id, price]),
    [
      ["007", 1.5],
      ["008", 2],
      ["007", 1.5],
    ],
  );
  ended((await fed(LOGS, "--from a.tsv.gz --time-field day", files)).outcome, 2, "--date-order");
  ended(
    (await fed(LOGS, "--from s.csv --time-field date", { "s.csv": "id,date\na,45306.5\nb,45307" })).outcome,
    2,
    "count of days",
  );
  const [first, second] = seen(
    await fed(LOGS, "--from a.tsv.gz --time-field day --date-order dmy --speed 864000", files),
  );
  assert.equal([first.id, second.weir_due_us - first.weir_due_us], ["008", 200_000]);
});

test("a ramp offers the rows under its line, from the user's module, with ids that no other trial has", async () => {
  const ids = async () =>
    seen(
      await fed(LOGS, "--rows r.ts --rate 100..900 --duration 200ms", {
        "r.ts": "export default (id: number) => ({ order: id });",
      }),
    ).map(({ order }) => order);
  assert.is(new Set([...(await ids()), ...(await ids())]).size, 200);
});

if (existsSync(SAMPLES)) {
  test("a real feed with three header rows, decimal commas and the newest row first is replayed in order", async () => {
    const rows = seen(
      await fed(
        LOGS,
        `--from ${join(SAMPLES, "feeds/dwd-10704-semicolon.csv")} --time-field Datum,Uhrzeit (UTC) --speed 1m`,
      ),
    );
    assert.equal(
      [rows.at(-1)["Uhrzeit (UTC)"], rows.at(-1)["Taupunkttemperatur (2m)"], rows.at(-1).Neuschneehoehe],
      ["18:00", -1.9, null],
    );
  });
}

test.run();
