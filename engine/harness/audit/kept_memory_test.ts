import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { keptMemoryOf } from "./kept_memory.ts";

async function keptBy(body, durationMs = 600) {
  let count = 0;
  async function call(_, wanted) {
    const calls = Math.min(wanted, 1000);
    for (let made = 0; made < calls; made++) body(count++);
    return calls;
  }
  await call(0, 1000);
  return (await keptMemoryOf({ call, callMs: 0, callsSoFar: 1000, operationsPerInvocation: 1 }, durationMs))
    .bytes_per_op;
}

const result = () => new Array(1000).fill(0.5);

test("one result in 64 that is kept is found, on the heap and in buffers", async () => {
  const kept = [];
  between(await keptBy((count) => count % 64 === 0 && kept.push(result())), 120, 135);
  kept.length = 0;
  between(await keptBy((count) => count % 64 === 0 && kept.push(Buffer.alloc(64_000))), 950, 1050);
  kept.length = 0;
});

test("garbage is no leak, nor is a cache that is still filling, that evicts or that is emptied", async () => {
  const cache = new Map();
  const bodies = [
    result,
    (count) => cache.set(count % 5000, result()),
    (count) => cache.set(count, result()).delete(count - 3000),
    (count) => (cache.size > 3000 ? cache.clear() : cache.set(count, result())),
  ];
  for (const body of bodies) {
    cache.clear();
    assert.is(await keptBy(body, 60_000), 0, String(body));
  }
});

test.run();
