// Light: one core is enough for it.
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { $ } from "zx";
import { ended, saying } from "../testing/checks.ts";
import { readJson, scratch, weir } from "../testing/project.ts";
import { startPrometheus, waitFor } from "../testing/servers.ts";

test("a listening job serves valid metrics and filtered rows, drops a slow client, and can be recorded", async () => {
  const folder = scratch({
    "job.yaml":
      'name: "a\\"b\\nc"\ncheckpoints: {}\nsource: { type: generated, rate: 30k }\nsink: { name: all, type: measure }',
  });
  const running = weir(folder, "run_job", "job.yaml", "--listen", "0", "--client-limit", "1mb");
  const [url] = await saying(running, /http:\/\/127\.0\.0\.1:\d+/);
  const subscribe = async (filter) =>
    (await once(get(`${url}/subscribe?stream=all&filter=${encodeURIComponent(filter)}`), "response"))[0];
  const [stalled, filtered] = [await subscribe(""), await subscribe("value > 990 && key != 3")];
  for (const code of ["process.exit()", "value > 1 || true", "nothing == 1", 'value == "text"'])
    assert.is((await subscribe(code)).statusCode, 400);
  let text = "";
  filtered.setEncoding("utf8").on("data", (chunk) => (text += chunk));

  ended(
    await weir(folder, "monitor", url.replace("//", "//ops:hunter2@"), "--duration", "3s", "--record", "r.ndjson"),
    0,
    "caught up",
    "BACKPRESSURED",
  );
  await $({ input: await (await fetch(`${url}/metrics`)).text() })`promtool check metrics`;
  assert.match((await stalled.toArray()).join("").trimEnd().split("\n").at(-1), "fell more than 1048576 bytes behind");
  const rows = text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  assert.ok(rows.length > 100 && rows.every(({ value, key }) => value > 990 && key !== 3));
  process.kill(running.pid, "SIGINT");
  ended(await running, 130);

  assert.not.match(readFileSync(join(folder, "r.ndjson"), "utf8"), "hunter2");
  appendFileSync(join(folder, "r.ndjson"), '{"time_ms":17');
  ended(await weir(folder, "diagnose", "r.ndjson"), 0, "cut off", "No alarm");
});

/** What each system would expose after so many seconds. Both have one planted fault. */
const STAND_INS = {
  risingwave: (s) => `stream_source_output_rows_counts{fragment_id="1",actor_id="1"} ${1000 * s}
stream_actor_count{fragment_id="1"} 4\nstream_actor_count{fragment_id="2"} 4\nstream_actor_count{fragment_id="3"} 4
stream_actor_output_buffer_blocking_duration_ns{fragment_id="1",downstream_fragment_id="2",actor_id=""} ${3.6e9 * s}
stream_actor_output_buffer_blocking_duration_ns{fragment_id="2",downstream_fragment_id="3",actor_id=""} ${3.6e9 * s}
stream_join_lookup_total_count{fragment_id="3",side="left"} ${5000 * s}\nstream_join_lookup_miss_count{fragment_id="3",side="left"} ${2000 * s}
state_store_sst_store_block_request_counts{type="data_total"} ${5000 * s}\nstate_store_sst_store_block_request_counts{type="data_miss"} ${10 * s}
state_store_sst_store_block_request_counts{type="prefetch_count"} ${1e6 * s}
meta_barrier_duration_seconds_sum ${0.2 * s}\nmeta_barrier_duration_seconds_count ${s}\nall_barrier_nums 1
process_cpu_seconds_total ${s}\nprocess_cpu_core_num 8\n`,
  flink: (s) =>
    Object.entries({ "Source:_in": ["NaN", 0, 900], enrich: [1000, 0, 0], "out:_Writer": [50, 950, 0] })
      .flatMap(([task, [busy, idle, blocked]]) =>
        Object.entries({
          numRecordsIn: (1e5 * s).toExponential().toUpperCase(),
          busyTimeMsPerSecond: busy,
          idleTimeMsPerSecond: idle,
          backPressuredTimeMsPerSecond: blocked,
        }).map(
          ([name, value]) =>
            `flink_taskmanager_job_task_${name}{job_name="orders",task_name="${task}",subtask_index="0",} ${value}\n`,
        ),
      )
      .join(""),
};

test("through a real Prometheus, RisingWave's and Flink's metrics name the planted cause, live and afterwards", async () => {
  const exporter = createServer((request, response) =>
    response.end(STAND_INS[request.url.slice(1)](performance.now() / 1000)),
  ).listen(0, "127.0.0.1");
  await once(exporter, "listening");
  const scrapes = Object.keys(STAND_INS).map((name) => ({
    job_name: name,
    metrics_path: `/${name}`,
    static_configs: [{ targets: [`127.0.0.1:${exporter.address().port}`] }],
  }));
  const folder = scratch();
  const prometheus = await startPrometheus(scrapes);
  const url = `http://${prometheus.address}`;
  try {
    await waitFor("the first scrapes", () =>
      fetch(`${url}/api/v1/query?query=up`)
        .then((answer) => answer.json())
        .then(({ data }) => data.result.length === 2)
        .catch(() => false),
    );
    await sleep(2000);
    ended(
      await weir(
        folder,
        "monitor",
        url,
        "--selector",
        'job="risingwave"',
        "--duration",
        "6s",
        "--record",
        "risingwave",
      ),
      0,
      "fragment 3",
    );
    ended(await weir(folder, "monitor", url, "--job", "orders", "--since", "1m", "--record", "flink"), 0);
    const expected = {
      risingwave: ["cache_misses fragment 3", "hot_operator fragment 3"],
      flink: ["hot_operator enrich"],
    };
    for (const [recording, findings] of Object.entries(expected)) {
      ended(await weir(folder, "diagnose", recording, "--json", "d.json"), 1);
      assert.equal(
        readJson(folder, "d.json").findings.map(({ rule, subject }) => `${rule} ${subject}`),
        findings,
      );
    }
  } finally {
    await prometheus.stop();
    exporter.close().closeAllConnections();
  }
});

test.run();
