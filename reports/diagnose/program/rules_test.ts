// Made recordings of a program. The integration tests run real ones.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { completeSnapshot } from "../../../engine/formats/recording.ts";
import { dashboards } from "../../documents/dashboards/dashboards.ts";
import { diagnosisDocument } from "../../documents/diagnosis_document.ts";
import { toPageContent } from "../../render/page/page.ts";
import { toTerminal } from "../../render/terminal.ts";
import { diagnose } from "../diagnose.ts";
import { timelineOf } from "../episodes.ts";
import { roundTripChanges } from "./round_trips.ts";

const HEALTHY = { offered: 250, done: 250, failed: 0, connections: 5, tripMs: 10, calmMs: 10, queuedMs: 0, trips: 1 };
const IDLE_THREADS = { loop: 0.2, stalls: 0, poolWaitMs: 0, cores: 0.2, alone: 0, unseen: 0 };

/** Rates are for a second, and the counters are those after so many. */
function programAt(seconds, given) {
  const { offered, done, failed, connections, tripMs, calmMs, queuedMs, trips, ...threads } = given;
  const sampled = 10 * seconds;
  const route = offered > 0 ? "GET /search" : "";
  return {
    loops: [
      {
        name: "1",
        clock_ms: 1000 * seconds,
        busy_ms: 1000 * seconds * threads.loop,
        stalls: threads.stalls * seconds,
        stalled_ms: 200 * threads.stalls * seconds,
      },
    ],
    routes: route
      ? [{ name: route, started: offered * seconds, finished: done * seconds, failed: failed * seconds, sampled }]
      : [],
    remotes: [
      {
        name: "db:1",
        connections,
        round_trips: done * seconds,
        busy_ms: done * tripMs * seconds,
        alone_ms: 1000 * threads.alone * seconds,
        calm_trips: 20,
        calm_ms: 20 * calmMs,
        overlaps: 0,
      },
    ],
    calls: [
      {
        remote: "db:1",
        route,
        line: "a.js:7",
        round_trips: trips * sampled,
        busy_ms: tripMs * sampled,
        queued_ms: queuedMs * sampled,
      },
    ],
    thread_pools: [{ name: "libuv", threads: 4, checks: seconds, waited_ms: threads.poolWaitMs * seconds }],
    work: [
      { name: "files", line: "", jobs: 50 * seconds, least_ms: 0.1 },
      { name: "zlib", line: "a.js:9", jobs: 5 * seconds, least_ms: 20 },
    ],
    functions: [{ name: "sign", line: "a.js:3", cpu_ms: 150 * seconds }],
    unseen: [{ name: "HTTP/2", times: threads.unseen * seconds }],
  };
}

function diagnosed(changes) {
  const given = { ...HEALTHY, ...IDLE_THREADS, ...changes };
  const snapshots = Array.from({ length: 9 }, (_, second) =>
    completeSnapshot({
      time_ms: 1e12 + 1000 * second,
      system: "program",
      job: "p",
      ...(second === 8 && given.ends ? { status: "finished" } : {}),
      operators: [],
      processes: [{ name: "program", cores: 2, cpu_ms: 1000 * second * given.cores }],
      program: programAt(second, given),
    }),
  );
  const timeline = timelineOf(snapshots);
  const diagnosis = diagnose(timeline);
  const found = [
    ...diagnosis.findings.map((one) => `${one.rule} ${one.subject}`),
    ...diagnosis.doubts.map(({ code }) => code),
  ];
  return { timeline, diagnosis, found, first: diagnosis.findings[0] };
}

const FULL_POOL = { offered: 800, done: 500, queuedMs: 300 };

test("each cause is told from the others, and a pool that is only busy is healthy", () => {
  const causes = [
    [{}, []],
    [{ offered: 450, done: 450, queuedMs: 4 }, []],
    [FULL_POOL, ["pool_full db:1"]],
    [{ ...FULL_POOL, calmMs: 4 }, ["slow_upstream db:1"]],
    [{ ...FULL_POOL, loop: 0.97 }, ["hot_function a.js:3"]],
    [{ stalls: 1 }, ["hot_function a.js:3"]],
    [{ poolWaitMs: 900 }, ["thread_pool_full zlib"]],
    [{ offered: 0, done: 80, connections: 1, alone: 0.8 }, ["waits_in_turn a.js:7"]],
    [{ offered: 0, done: 0.5, tripMs: 2000, calmMs: 2000, connections: 1, alone: 1 }, ["long_wait"]],
    [
      { offered: 0, done: 0.5, tripMs: 2000, calmMs: 2000, connections: 1, alone: 1, ends: true },
      ["waits_in_turn a.js:7"],
    ],
    [{ offered: 0, done: 0, connections: 1, alone: 1 }, ["long_wait"]],
    [{ unseen: 1 }, ["unseen_work"]],
    [{ offered: 400 }, ["unexplained_backlog"]],
    [{ failed: 200 }, ["failing_route"]],
  ];
  for (const [changes, found] of causes) assert.equal(diagnosed(changes).found, found, JSON.stringify(changes));
});

test("sizes follow Little's law, and threads are advised only where there are cores for them", () => {
  // 800 calls of 10 ms keep 8 connections busy, which is 80% of 10.
  assert.is(diagnosed(FULL_POOL).first.parallelism, 10);
  assert.match(diagnosed({ offered: 500, poolWaitMs: 900 }).first.advice, "UV_THREADPOOL_SIZE=10");
  assert.match(diagnosed({ offered: 500, poolWaitMs: 900, cores: 1.9 }).first.advice, "needs 3.8 cores");
  assert.match(diagnosed({ offered: 0, done: 80, connections: 1, alone: 0.8 }).first.advice, "up to 3.3 ×");
  assert.match(diagnosed({ poolWaitMs: 900 }).first.evidence, "zlib from a.js:9");
  assert.match(diagnosed({ loop: 1, cores: 1 }).first.advice, "cheaper");
  assert.match(diagnosed({ loop: 1, cores: 0.05 }).first.advice, "asynchronous");
});

test("the terminal and the dashboard show its remote ends and routes, and a silent source is not healthy", () => {
  const { diagnosis, timeline } = diagnosed({});
  assert.match(
    toTerminal(diagnosisDocument(diagnosis, timeline)),
    /db:1 +5 +2.5 +250 +10(\.0)? ms.*GET \/search +250 +250 +1 to db:1/s,
  );
  const pageOf = (live) => toPageContent(dashboards(timeline, [], ["a", "b"], live)[0]);
  assert.match(pageOf({}), /No alarm.*Round trips in flight/s);
  assert.match(pageOf({ silentMs: 9000 }), "No data has come for 9");
  assert.not.match(pageOf({ silentMs: 9000 }), "No alarm");
});

test("a change in a route's round trips is found, unless a side's requests were not followed", () => {
  const sideOf = (trips, seconds = 1) => programAt(seconds, { ...HEALTHY, ...IDLE_THREADS, trips });
  assert.equal(roundTripChanges([sideOf(1), sideOf(4)]), [
    { route: "GET /search", remote: "db:1", line: "a.js:7", baseline: 1, candidate: 4 },
  ]);
  assert.equal([...roundTripChanges([sideOf(1), sideOf(1.2)]), ...roundTripChanges([sideOf(1, 0), sideOf(4)])], []);
});

test.run();
