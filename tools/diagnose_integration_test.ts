// RUNS=20 node --import tsx tools/diagnose_integration_test.ts makes the full count.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../testing/checks.ts";
import { diagnosed } from "../testing/diagnosing.ts";
import { ROOT, scratch } from "../testing/project.ts";

const RUNS = Number(process.env.RUNS ?? 1);
const JOBS = join(ROOT, "fixtures/jobs");

async function findingsOf(input, ...flags) {
  const { findings, enough_data, folder } = await diagnosed([input, ...flags]);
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

test("--verify tries the advised parallelism, and has a line for every finding", async () => {
  const findings = await findingsOf(join(JOBS, "planted/hot_operator.yaml"), "--verify", "--budget", "60s");
  assert.ok(findings.every(({ verification }) => verification?.summary));
  between(findings[0].parallelism, 4, 6);
  assert.is(findings[0].verification.outcome, "helped");
  assert.match(
    readFileSync(join(findings.folder, "run/improved.yaml"), "utf8"),
    `parallelism: ${findings[0].parallelism}`,
  );
});

test("--verify vouches for nothing on a few rows of output", async () => {
  const folder = scratch({
    "job.yaml":
      "source: { type: generated, rate: 1000 }\noperators: [{ type: map, fields: { n: value * 2 } }, { type: filter, where: id < 3 }]\nsink: { type: measure }",
  });
  const [{ verification }] = await findingsOf(join(folder, "job.yaml"), "--verify", "--duration", "2500ms");
  assert.equal([verification.outcome, /too few/.test(verification.summary)], ["inconclusive", true]);
});

test("a file's source is never advised a parallelism that it cannot have", async () => {
  const { findings } = await diagnosed(["job.yaml", "--need", "100m", "--duration", "3s"], {
    "in.csv": `id,name\n${"1,one\n".repeat(50_000)}`,
    "job.yaml": "source: { name: in, type: csv, path: in.csv, rate: 5000 }\nsink: { type: measure }",
  });
  const { advice, parallelism } = findings.find(({ subject }) => subject === "in");
  assert.equal([/only 1 subtask/.test(advice), parallelism], [true, undefined]);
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

test.run();
