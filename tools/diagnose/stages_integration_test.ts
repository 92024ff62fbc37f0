// Node pipelines, run by the commands that users type. `make diagnosis-trials` makes the full count.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../../testing/checks.ts";
import { diagnosed } from "../../testing/diagnosing.ts";
import { plantedPipeline } from "../../testing/known/planted_pipeline.ts";
import { readJson, scratch, weir } from "../../testing/project.ts";

const PLANTED = [
  ["generators", "computes", 2, "hot_operator", /^It computes.* in checksum, at .*stages\.ts:\d+/],
  ["web streams", "computes", 1, "hot_operator", /^It computes/],
  ["pipe", "waits", 3, "hot_operator", /^It waits.* calls in flight/],
  ["mixed", "ignores", 1, "ignores_backpressure", /no bound/],
];

for (const [form, fault, position, rule, said] of PLANTED) {
  test(`in ${form}, the stage that ${fault} comes first`, async () => {
    const { text, subject } = plantedPipeline(form, fault, position);
    const { findings } = await diagnosed(["pipeline.ts", "--rate", "800"], { "pipeline.ts": text });
    assert.equal([findings[0].rule, findings[0].subject, findings[0].severity], [rule, subject, "alarm"]);
    assert.match(`${findings[0].evidence} ${findings[0].advice}`, said);
  });
}

test("a healthy pipeline is watched on a file's rows, and a part of its recording can be diagnosed", async () => {
  const folder = scratch({ "pipeline.ts": plantedPipeline("compose", "none", 1).text, "rows.csv": "value\n1\n2\n" });
  const load = ["--rate", "1k", "--from", "rows.csv", "--duration", "6s", "--interval", "500ms"];
  ended(await weir(folder, "monitor", "pipeline.ts", ...load, "--record", "r.ndjson"), 0, "pipeline.ts:6", "WAITING");
  const first = JSON.parse(readFileSync(join(folder, "r.ndjson"), "utf8").split("\n")[1]);
  const [since, until] = [900, 4200].map((ms) => new Date(first.time_ms + ms).toISOString());
  ended(
    await weir(folder, "diagnose", "r.ndjson", "--since", since, "--until", until, "--json", "d.json"),
    0,
    "No alarm",
  );
  between(readJson(folder, "d.json").observed_ms, 2000, 3300);
});

test("a stage that throws, and a module without a rate, are explained", async () => {
  const folder = scratch({
    "p.mjs": "export default [async function* (rows) {\n for await (const row of rows) row.a.b; }];",
  });
  ended(await weir(folder, "diagnose", "p.mjs"), 2, "--rate 5k");
  ended(await weir(folder, "diagnose", "p.mjs", "--rate", "100"), 1, /it threw .*p\.mjs:2/);
});

test("capacity --explain ends with the stage that sets the limit", async () => {
  const folder = scratch({ "pipeline.ts": plantedPipeline("streams", "waits", 3).text });
  const search = ["--duration", "1s", "--confirm", "0", "--precision", "20"];
  ended(
    await weir(folder, "capacity", "pipeline.ts", ...search, "--explain"),
    0,
    /Diagnosis at .*hot_operator: enrich/s,
  );
});

test.run();
