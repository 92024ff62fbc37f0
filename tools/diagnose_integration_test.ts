// RUNS=20 node --import tsx tools/diagnose_integration_test.ts makes the full count.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ended } from "../testing/checks.ts";
import { startFlink } from "../testing/flink.ts";
import { ROOT, readJson, scratch, weir } from "../testing/project.ts";

const RUNS = Number(process.env.RUNS ?? 1);
const JOBS = join(ROOT, "fixtures/jobs");

async function findingsOf(input, ...flags) {
  const folder = scratch();
  const outcome = await weir(folder, "diagnose", input, "--json", "d.json", "--output", "run", ...flags);
  const { findings, enough_data } = readJson(folder, "d.json");
  ended(outcome, Number(findings.some(({ severity }) => severity === "alarm")));
  assert.ok(enough_data);
  return Object.assign(findings, { folder });
}

for (const kind of ["planted", "healthy"]) {
  for (const file of readdirSync(join(JOBS, kind))) {
    test(`${kind}/${file} gives ${kind === "healthy" ? "no alarm" : "its cause first"}`, async () => {
      const seen = [];
      for (let run = 0; run < RUNS; run++) {
        const findings = await findingsOf(join(JOBS, kind, file), "--duration", "4s");
        seen.push((kind === "healthy" ? findings.find(({ severity }) => severity === "alarm") : findings[0])?.rule);
      }
      const right = seen.filter((rule) => rule === (kind === "healthy" ? undefined : file.replace(".yaml", ""))).length;
      assert.ok(right >= (kind === "healthy" ? RUNS : 0.95 * RUNS), `it gave ${seen}`);
    });
  }
}

test("--verify measures the advice, and writes a job that no longer needs it", async () => {
  const findings = await findingsOf(
    join(JOBS, "planted/late_filter.yaml"),
    "--verify",
    "--duration",
    "2500ms",
    "--budget",
    "60s",
  );
  assert.equal([findings[0].verification.outcome, findings[0].severity], ["helped", "alarm"]);
  assert.is((await findingsOf(join(findings.folder, "run/improved.yaml"), "--duration", "2500ms")).length, 0);
});

test("--verify sees when advice would change the output", async () => {
  const folder = scratch({
    "f.mjs": "let count = 0; export const next = () => count++;",
    "job.yaml":
      "functions: f.mjs\nsource: { type: generated, rate: 1000 }\noperators: [{ type: map, fields: { n: next() } }, { type: filter, where: key < 500 }]\nsink: { type: measure }",
  });
  assert.is(
    (await findingsOf(join(folder, "job.yaml"), "--verify", "--duration", "2500ms"))[0].verification.outcome,
    "output_differs",
  );
});

test("on a real Flink, a slow task is named with chaining on and off, a skewed key is found, and health is left alone", async () => {
  const flink = await startFlink();
  try {
    const expected = {
      slow: /^hot_operator enrich -> format/,
      "slow-unchained": /^hot_operator enrich$/,
      skew: /^skew count/,
      healthy: /^$/,
    };
    for (const [fault, first] of Object.entries(expected)) {
      const id = await flink.submit(join(ROOT, "fixtures/flink/Planted.java"), fault);
      const recording = join(scratch(), "r.ndjson");
      ended(
        await weir(ROOT, "monitor", flink.url, "--job", fault, "--duration", "12s", "--record", recording),
        0,
        "w-us/T",
      );
      await flink.cancel(id);
      // Flink's own start can take both cores of a small machine for a while.
      const findings = (await findingsOf(recording)).filter(({ rule }) => rule !== "cpu_saturated");
      assert.match(findings.map(({ rule, subject }) => `${rule} ${subject}`).join("\n"), first);
    }
  } finally {
    await flink.stop();
  }
});

test.run();
