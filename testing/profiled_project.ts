// A project whose profiles are known: 70% in one function, a wait, and an allocation of 8 KB.
import type { Diagnostic } from "../engine/formats/diagnostic.ts";
import { ended } from "./checks.ts";
import { readJson, scratch, weir } from "./project.ts";

const loop = (steps: number): string =>
  `{ for (let i = 0; i < ${steps}; i++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d); return x; }`;
export const folder = scratch({
  "work.ts": `type Seed = number;\n\nfunction heavy(x: Seed) ${loop(7000)}\nfunction light(x: Seed) ${loop(3000)}\nexport const mix = (): number => light(heavy(1));`,
  "thread.ts": `import { parentPort } from "node:worker_threads"; import { mix } from "./work.ts";
    parentPort.on("message", () => { let sum = 0; for (let i = 0; i < 2000; i++) sum += mix(); parentPort.postMessage(sum); });`,
  "bench/a_bench.ts": `import { once } from "node:events"; import { Worker } from "node:worker_threads"; import { benchmark } from "weir-bench"; import { mix } from "../work.ts";
    benchmark("P.main", { run: mix });
    benchmark("P.worker", { setup: () => new Worker(new URL("../thread.ts", import.meta.url)), run: (worker) => { worker.postMessage(0); return once(worker, "message"); }, teardown: (worker) => worker.terminate() });
    function contend(cell) { return Atomics.wait(cell, 0, 0, 10); }
    benchmark("P.blocks", { setup: () => new Int32Array(new SharedArrayBuffer(4)), run: (cell) => [contend(cell), mix()] });
    function allocate() { return new Array(1000).fill(0); }
    benchmark("P.allocates", { run: () => allocate() });
    benchmark("P.throws", { run() { throw new Error("boom"); } });`,
});
export const PLAN = ["--", "-wi", "1", "-w", "100ms", "-i", "1", "-r"];

export async function profiled(mode: string, name: string, time = "300ms") {
  ended(await weir(folder, "profile", mode, "--benchmark", name, "--output", mode + name, ...PLAN, time), 0);
  const { profiles, results } = readJson(folder, mode + name, "profile.json") as Diagnostic;
  return { ...profiles[0], result: results[0] };
}
