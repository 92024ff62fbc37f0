// A real Flink, by its REST interface and through a real Prometheus.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../../testing/checks.ts";
import { diagnosed } from "../../testing/diagnosing.ts";
import { startFlink } from "../../testing/flink.ts";
import { ROOT, scratch, weir } from "../../testing/project.ts";
import { freePort, startPrometheus } from "../../testing/servers.ts";

/** Flink's own start can take both cores of a small machine for a while. */
const found = ({ findings }) =>
  findings.flatMap(({ rule, subject }) => (rule === "cpu_saturated" ? [] : `${rule} ${subject}`)).join("\n");

const ports = [await freePort(), await freePort()];
const flink = await startFlink({
  "metrics.reporter.prom.factory.class": "org.apache.flink.metrics.prometheus.PrometheusReporterFactory",
  "metrics.reporter.prom.port": ports.join(","),
});
test.after(() => flink.stop());

test("on Flink, a slow task is named with chaining on and off, a skewed key is found, and health is left alone", async () => {
  const expected = {
    slow: /^hot_operator enrich -> format/,
    "slow-unchained": /^hot_operator enrich$/,
    skew: /^skew count/,
    healthy: /^(parallelism_spare .*\n?)*$/,
  };
  for (const [fault, first] of Object.entries(expected)) {
    const id = await flink.submit(join(ROOT, "fixtures/flink/Planted.java"), fault);
    const recording = join(scratch(), "r.ndjson");
    const watch = ["--job", fault, "--duration", "12s", "--record", recording];
    const outcome = await weir(ROOT, "monitor", flink.url, ...watch);
    await flink.cancel(id);
    ended(outcome, 0, "w-us/T");
    const diagnosis = await diagnosed([recording]);
    assert.ok(diagnosis.enough_data);
    assert.match(found(diagnosis), first);
  }
});

test("a Flink job in one chain is sized alike by REST and through Prometheus", async () => {
  const targets = ports.map((port) => `127.0.0.1:${port}`);
  const prometheus = await startPrometheus([{ job_name: "flink", static_configs: [{ targets }] }]);
  try {
    // 600 rows/s of 3.5 ms each keep 2.1 subtasks busy, which is 3 with the headroom.
    await flink.submit(join(ROOT, "fixtures/flink/Sized.java"), "one", "600", "chained", "3000", "1", "1000", "1");
    await sleep(8000);
    const addresses = [flink.url, `http://${prometheus.address}`];
    const diagnoses = await Promise.all(addresses.map((address) => diagnosed([address, "--duration", "10s"])));
    for (const { findings } of diagnoses) {
      const { subject, parallelism } = findings.find(({ rule }) => rule === "hot_operator");
      assert.match(subject, /^Source:.orders.*enrich.*Writer$/);
      between(parallelism, 3, 4);
    }
  } finally {
    await prometheus.stop();
  }
});

test.run();
