// Untimed: it may run beside another, and counts for coverage.
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { fed, generator } from "../testing/feeding.ts";
import { readJson, SAMPLES, scratch, testWithSamples, weir } from "../testing/project.ts";

test("lost, duplicated and reordered rows are counted, and --expect accepts a filter", async () => {
  const body =
    "const id = row.weir_id; if (id % 10 === 0) continue; if (id === 5) { held = row; continue; } yield row; if (id === 7) yield held; if (id === 11) yield row;";
  const { outcome, sample } = await fed(body, "--rate 1000 --duration 300ms");
  ended(outcome, 1, "--expect");
  assert.equal([sample.lost_rows, sample.duplicated_rows, sample.reordered_rows, sample.keeps_up], [30, 1, 1, false]);
  assert.equal((await fed(body, "--rate 1000 --duration 300ms --expect filter")).sample.complete, true);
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

testWithSamples(
  "a real feed with three header rows, decimal commas and the newest row first is replayed in order",
  async () => {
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
  },
);

test.run();
