import { test } from "uvu";
import * as assert from "uvu/assert";
import { flinkOperators } from "./flink_chain.ts";

const spelled = (name) => name.replace(/[ .:,]/g, "_");

/** `rows` has each operator's rows in and out, by its name. The task itself counts none, as in a job of one chain. */
function task(id, name, rows, inputs = []) {
  const counts = new Map(
    Object.entries(rows).map(([own, [rows_in, rows_out]]) => [spelled(own), { rows_in, rows_out }]),
  );
  return {
    id,
    name,
    spelledName: spelled(name),
    keys: [...counts.keys()],
    inputs,
    subtasks: [{ rows_in: 0, rows_out: 0, busy_ms: 980, idle_ms: 20, backpressured_ms: 0 }],
    rowsOf: (key) => counts.get(key),
    pendingOf: () => null,
  };
}
const graphOf = (tasks) => flinkOperators(tasks).map(({ name, kind, inputs }) => [name, kind, ...inputs]);

test("each operator of a chain has its own rows, and only the first the chain's busy time", () => {
  const rows = { "Source: in": [0, 100], half: [100, 50], "out: Writer": [50, 0], "out: Committer": [0, 0] };
  const operators = flinkOperators([task("a", "Source: in -> half -> out: Writer -> out: Committer", rows)]);
  assert.equal(
    operators.map(({ kind, subtasks: [{ rows_in, rows_out, busy_ms }] }) => [kind, rows_in, rows_out, busy_ms]),
    [
      ["source", null, 100, 980],
      ["task", 100, 50, undefined],
      ["sink", 50, 0, undefined],
      ["sink", 0, 0, undefined],
    ],
  );
});

test("a chain may fork, and a name may hold the signs that join names", () => {
  const rows = { "Source: in": [], "a -> b": [], "Calc(x, y)": [], "Sink: log": [] };
  const chain = task("a", "Source: in -> (a -> b -> Sink: log, Calc(x, y))", rows);
  assert.equal(graphOf([chain, task("b", "sum", { sum: [] }, ["a"])]), [
    ["Source: in", "source"],
    ["a -> b", "task", "Source: in"],
    ["Sink: log", "sink", "a -> b"],
    ["Calc(x, y)", "task", "Source: in"],
    ["sum", "task", "Calc(x, y)"],
  ]);
});

test("operators of one name stay apart, and get no rows that may be the other's", () => {
  const tasks = [
    task("aaaaaaaa", "Map -> Map", { Map: [5, 5] }),
    task("bbbbbbbb", "Map", { Map: [7, 7] }, ["aaaaaaaa"]),
  ];
  assert.equal(
    flinkOperators(tasks).map(({ name, subtasks }) => [name, subtasks[0].rows_out]),
    [
      ["Map (aaaaaa)", null],
      ["Map (aaaaaa) #2", null],
      ["Map (bbbbbb)", 7],
    ],
  );
});

test("a task whose operators cannot be found in its name stays whole", () => {
  assert.equal(graphOf([task("a", "Source: in -> …", { "Source: in": [], cut: [] })]), [["Source: in -> …", "source"]]);
});

test.run();
