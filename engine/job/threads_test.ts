import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../../testing/project.ts";
import { jobFrom } from "../stream/client/load_job.ts";
import { chainsOf } from "./job.ts";

const folder = scratch({ in: "t,k\n1,a", "f.mjs": "export const f = (x) => x;" });
const file = { type: "csv", path: "in", event_time: "t" };
const filter = { type: "filter", where: "true" };
const aggregate = { type: "aggregate", key: "k", window: "1s", aggregates: { n: "count()" } };

async function layoutOf(changes) {
  const content = { parallelism: 2, functions: "f.mjs", source: file, sink: { type: "measure" }, ...changes };
  return chainsOf(await jobFrom(content, folder)).map(
    (nodes) => `${nodes[0].parallelism}: ${nodes.map(({ name }) => name)}`,
  );
}

test("light operators stay on a file's thread, and one that waits, works long or asks gets its subtasks", async () => {
  const layouts = [
    [{ operators: [filter, aggregate] }, ["1: source,filter,aggregate,sink"]],
    [{ operators: [filter, { type: "map", fields: { x: "f(t)" } }] }, ["1: source,filter", "2: map,sink"]],
    [{ operators: [filter], sink: { type: "measure", service_time: "1ms" } }, ["1: source,filter", "2: sink"]],
    [{ operators: [aggregate], state: "disk" }, ["1: source", "2: aggregate,sink"]],
    [{ operators: [{ ...filter, parallelism: 2 }, aggregate] }, ["1: source", "2: filter", "2: aggregate,sink"]],
    [{ operators: [{ ...filter, own_thread: true }] }, ["1: source", "2: filter,sink"]],
    [{ source: { type: "generated" }, operators: [filter] }, ["2: source,filter,sink"]],
  ];
  for (const [changes, layout] of layouts) assert.equal(await layoutOf(changes), layout);
});

test.run();
