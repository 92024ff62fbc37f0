// Jobs whose operators have known speeds, recorded as a steady flow.
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { completeSnapshot } from "../../engine/formats/recording.ts";
import { near } from "../../testing/checks.ts";
import { diagnose } from "./diagnose.ts";
import { timelineOf } from "./episodes.ts";

const SECONDS = 10;

/** An operator does `speed` rows a second in each subtask, and gives `gives` rows for one. Its first subtask gets `hot` of them. */
function recording(offered, line, { system = "flink", tellsLag = true, coresAt = () => 0.1 } = {}) {
  let reaching = 1;
  const operators = line.map(({ subtasks = 1, gives = 1, hot = 1 / subtasks, ...rest }) => {
    const operator = { ...rest, subtasks, gives, hot, reaching, most: rest.speed / hot / reaching };
    reaching *= gives;
    return operator;
  });
  const flow = Math.min(offered, ...operators.map(({ most }) => most));
  const limit = operators.findIndex(({ most }) => most === flow);
  const subtaskAt = (second, rows, gives, busy, blocked) => ({
    rows_in: rows * second,
    rows_out: rows * gives * second,
    busy_ms: 1000 * second * busy,
    backpressured_ms: 1000 * second * (blocked ? 1 - busy : 0),
    idle_ms: 1000 * second * (blocked ? 0 : 1 - busy),
  });
  return Array.from({ length: SECONDS + 1 }, (_, second) => {
    const source = {
      name: "in",
      chain: "in",
      kind: "source",
      lag_rows: tellsLag ? (offered - flow) * second : null,
      subtasks: [subtaskAt(second, flow, 1, 0.001, limit >= 0)],
    };
    const others = operators.map(({ speed, subtasks, gives, hot, reaching, max_parallelism }, at) => ({
      name: `op${at}`,
      chain: `op${at}`,
      kind: "task",
      inputs: [at === 0 ? "in" : `op${at - 1}`],
      max_parallelism,
      subtasks: Array.from({ length: subtasks }, (_, index) => {
        const rows = flow * reaching * (index === 0 ? hot : (1 - hot) / (subtasks - 1));
        return subtaskAt(second, rows, gives, rows / speed, at < limit);
      }),
    }));
    const processes = [{ name: "p", cores: 4, cpu_ms: 1000 * second * coresAt(flow) }];
    return completeSnapshot({
      time_ms: 1e12 + 1000 * second,
      system,
      job: "j",
      operators: [source, ...others],
      processes,
    });
  });
}

const findingsOf = (snapshots, goal) => diagnose(timelineOf(snapshots), [], { utilisation: 0.8, ...goal }).findings;
const advised = (findings) => Object.fromEntries(findings.map(({ subject, parallelism }) => [subject, parallelism]));

test("every operator gets the least parallelism that carries the load with its headroom, all at once", () => {
  const operator = fc.record({
    speed: fc.integer({ min: 101, max: 3001 }),
    subtasks: fc.integer({ min: 1, max: 3 }),
    gives: fc.constantFrom(0.1, 0.5, 1, 3),
  });
  const sized = fc.property(
    fc.array(operator, { maxLength: 4 }),
    fc.constantFrom(0.55, 0.8, 0.9),
    (others, utilisation) => {
      const line = [...others, { speed: 7, subtasks: 1, gives: 1 }];
      const offered = 1e5 * Math.PI;
      const found = advised(findingsOf(recording(offered, line), { utilisation }));
      let rate = offered;
      for (const [at, { speed, subtasks, gives }] of line.entries()) {
        const needed = Math.ceil(rate / speed / utilisation);
        assert.is(found[`op${at}`] ?? subtasks, Math.max(subtasks, needed));
        rate *= gives;
      }
    },
  );
  fc.assert(sized, { seed: 1, numRuns: 200 });
});

test("the operator that limits comes first, with the time to catch up, and the one that would be next after it", () => {
  const findings = findingsOf(recording(1000, [{ speed: 600, gives: 0.5 }, { speed: 135 }]));
  assert.equal(Object.entries(advised(findings)), [
    ["op1", 5],
    ["op0", 3],
  ]);
  // Five subtasks are good for 1,350 rows/s of the source's, and 7,300 rows wait.
  near(findings[0].catch_up_ms, (1000 * 7300) / 350, 1);
});

test("Flink's answers may be old, and come only every few seconds, and the advice is the same", () => {
  const snapshots = recording(1000, [{ speed: 300 }]);
  const served = [1, 4, 4, 6, 6, 8, 8, 10].map((second, at) => ({ ...snapshots[second], time_ms: 1e12 + 1000 * at }));
  assert.equal(advised(findingsOf(served)), { op0: 5 });
  const oneTaskNewer = { ...served[0], operators: [served[0].operators[0], served[1].operators[1]] };
  const later = snapshots.slice(5).map((snapshot, at) => ({ ...snapshot, time_ms: 1e12 + 1000 * (at + 1) }));
  assert.equal(advised(findingsOf([oneTaskNewer, ...later])), { op0: 5 });
});

test("--need sizes a healthy job for a load to come", () => {
  const snapshots = recording(100, [{ speed: 500 }, { speed: 50_000 }]);
  assert.equal(findingsOf(snapshots), []);
  const findings = findingsOf(snapshots, { needRowsPerSecond: 3000 });
  assert.equal([advised(findings), findings[0].severity], [{ op0: 8 }, "alarm"]);
});

test("where no number would be right, the advice says why and gives none", () => {
  const cases = [
    [recording(1000, [{ speed: 200 }], { tellsLag: false }), /offered rate is not known.*adds about 200 rows\/s/],
    [recording(1000, [{ speed: 200, subtasks: 4, hot: 0.9 }]), /More threads will not help/],
    [recording(1000, [{ speed: 200 }], { coresAt: (flow) => flow / 200 }), /about 5 cores, and there are 4/],
    [recording(1000, [{ speed: 200, max_parallelism: 1 }], { system: "weir" }), /only 1 subtask.*200 rows\/s/],
  ];
  for (const [snapshots, reason] of cases) {
    const [{ advice, parallelism, severity }, ...others] = findingsOf(snapshots);
    assert.match(advice, reason);
    assert.equal([parallelism, severity, others], [undefined, "alarm", []]);
  }
});

test("a job with too many subtasks gets a note", () => {
  const [{ rule, severity, parallelism }] = findingsOf(recording(1000, [{ speed: 1000, subtasks: 16 }]));
  assert.equal([rule, severity, parallelism], ["parallelism_spare", "note", 2]);
  assert.equal(findingsOf(recording(1000, [{ speed: 1000, subtasks: 3 }])), []);
});

test.run();
