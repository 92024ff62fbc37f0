// A real Flink, by its REST interface and through a real Prometheus, and a consumer group on Kafka's mock cluster.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../../testing/checks.ts";
import { diagnosed } from "../../testing/diagnosing.ts";
import { startFlink } from "../../testing/flink.ts";
import { startKnownConsumer } from "../../testing/known/consumers.ts";
import { ROOT, scratch, weir } from "../../testing/project.ts";
import { freePort, startPrometheus } from "../../testing/servers.ts";

/** Flink's own start can take both cores of a small machine for a while. */
const found = ({ findings }) =>
  findings.flatMap(({ rule, subject }) => (rule === "cpu_saturated" ? [] : `${rule} ${subject}`)).join("\n");

test("on Flink, a slow task is named with chaining on and off, a skewed key is found, and health is left alone", async () => {
  const flink = await startFlink();
  try {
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
      ended(await weir(ROOT, "monitor", flink.url, ...watch), 0, "w-us/T");
      await flink.cancel(id);
      const diagnosis = await diagnosed([recording]);
      assert.ok(diagnosis.enough_data);
      assert.match(found(diagnosis), first);
    }
  } finally {
    await flink.stop();
  }
});

test("a Flink job in one chain is sized alike by REST and through Prometheus", async () => {
  const ports = [await freePort(), await freePort()];
  const flink = await startFlink({
    "metrics.reporter.prom.factory.class": "org.apache.flink.metrics.prometheus.PrometheusReporterFactory",
    "metrics.reporter.prom.port": ports.join(","),
  });
  const targets = ports.map((port) => `127.0.0.1:${port}`);
  const prometheus = await startPrometheus([{ job_name: "flink", static_configs: [{ targets }] }]);
  try {
    // 600 rows/s of 3.5 ms each keep 2.1 subtasks busy, which is 3 with the headroom.
    await flink.submit(join(ROOT, "fixtures/flink/Sized.java"), "one", "600", "chained", "3000", "1", "1000", "1");
    await sleep(8000);
    for (const address of [flink.url, `http://${prometheus.address}`]) {
      const { findings } = await diagnosed([address, "--duration", "10s"]);
      const { subject, parallelism } = findings.find(({ rule }) => rule === "hot_operator");
      assert.match(subject, /^Source:.orders.*enrich.*Writer$/);
      between(parallelism, 3, 4);
    }
  } finally {
    await Promise.all([flink.stop(), prometheus.stop()]);
  }
});

test("a Kafka group that keeps up is left alone, one that falls behind is found, and an unknown one is not healthy", async () => {
  const { target, stop } = await startKnownConsumer("kafka group", { workers: 4, rowMs: 10 });
  const folder = scratch();
  async function under(rate, ...command) {
    const feeding = weir(folder, "feed", target, "--rate", rate, "--duration", "60s");
    await sleep(8000);
    const outcome = await weir(folder, ...command);
    process.kill(feeding.pid, "SIGINT");
    await feeding;
    return outcome;
  }
  try {
    ended(await under("100", "diagnose", target, "--duration", "10s"), 0, "No alarm", "partition 3", "caught up");
    ended(await under("800", "diagnose", target, "--duration", "15s"), 1, "growing_lag", "not catching up");
    const unknown = await diagnosed([target.replace("workers", "absent"), "--duration", "3s"]);
    assert.equal([unknown.enough_data, /has committed nothing/.test(unknown.said)], [false, true]);
    ended(await weir(folder, "monitor", target.split("?")[0]), 2, "it needs group");
  } finally {
    await stop();
  }
});

test.run();
