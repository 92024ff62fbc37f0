// Untimed: it may run beside another.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { scratch, weir, writeFiles } from "../testing/project.ts";

const jobOf = (source, window) => `source: { type: csv, path: in.csv, event_time: t, ${source} }
operators: [{ type: aggregate, window: ${window}, aggregates: { n: count(), total: sum(amount) } }]
sink: { type: csv, path: out.csv }
`;
const outputOf = (folder) => readFileSync(join(folder, "out.csv"), "utf8").trim().split("\n").slice(1);

test("a stray cell and a row in the future are named in the summary, and counted in the sample", async () => {
  const lines = Array.from({ length: 30 }, (_, at) => `${at === 20 ? 9000 : at},${at === 7 ? "#DIV/0!" : 10}`);
  const folder = scratch({ "in.csv": ["t,amount", ...lines].join("\n"), "job.yaml": jobOf("max_delay: 0s", "1s") });
  ended(await weir(folder, "run_job", "job.yaml", "--json", "sample.json"), 0, '"#DIV/0!" in row 8', "Row 21 of");
  assert.equal(outputOf(folder), ["0,1000,20,190", "9000,10000,1,10"]);
  assert.equal(
    JSON.parse(readFileSync(join(folder, "sample.json"), "utf8")).warnings.map(({ code, count }) => `${code} ${count}`),
    ["stray_cells 1", "row_ahead 9", "not_a_number 1", "late_rows 9"],
  );
});

test("a job that stops to ask for its date order goes on from its checkpoint with the answer", async () => {
  const checkpoints = "checkpoints: { folder: saved, interval: 20ms }\n";
  const folder = scratch({
    "in.csv": `t,amount\n${"01/01/2024,1\n".repeat(5000)}01/02/2024,1\n`,
    "job.yaml": checkpoints + jobOf("rate: 5000", "24h"),
  });
  ended(await weir(folder, "run_job", "job.yaml"), 1, "at row 5001", "two ways");
  writeFiles(folder, { "job.yaml": checkpoints + jobOf("date_order: mdy", "24h") });
  ended(await weir(folder, "run_job", "job.yaml", "--restore", "saved"), 0, "Going on from");
  const [first, second, third] = [1, 2, 3].map((day) => Date.UTC(2024, 0, day));
  assert.equal(outputOf(folder), [`${first},${second},5000,5000`, `${second},${third},1,1`]);
});

test.run();
