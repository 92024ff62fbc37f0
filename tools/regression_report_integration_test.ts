// Untimed: it may run beside another.
import { test } from "uvu";
import { ended } from "../testing/checks.ts";
import { scratch, weir } from "../testing/project.ts";

const entry = (benchmark, mode, scoreUnit, score) => ({
  benchmark,
  mode,
  primaryMetric: { score, scoreUnit, rawData: [[score]] },
});

test("what cannot be read or compared ends with 2 and its cause", async () => {
  const folder = scratch({
    "a.json": JSON.stringify([entry("one", "avgt", "us/op", 2)]),
    "other.json": JSON.stringify([entry("else", "avgt", "ns/op", 1)]),
    "unit.json": JSON.stringify([entry("odd", "thrpt", "ops/fortnight", 1)]),
    "deep.json": "[".repeat(1e6),
    "jmh.csv": '"Benchmark","Mode","Threads"\n',
    "future.json": '{"kind":"report","version":99}',
  });
  const causes = {
    "other.json": "results lack one",
    "unit.json": "result 1 (odd)",
    "deep.json": "nested",
    "jmh.csv": "-rf json",
    "future.json": "Upgrade Weir",
    "none.json": "no such file",
  };
  for (const [file, cause] of Object.entries(causes))
    ended(await weir(folder, "regression_report", "a.json", file), 2, cause);
  const accepted = await weir(folder, "regression_report", "a.json", "other.json", "--accept", "missing_results");
  ended(accepted, 2, "Nothing could be compared");
});

test.run();
