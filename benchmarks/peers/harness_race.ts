// Does the harness read a body's time truly, and what does starting a fork cost?
// Timed: "weir" is the body under this harness. The others time it their own way, and report what they read.
// Checked: the body's value has changed; the fork has listed its benchmarks.
import { fileURLToPath } from "node:url";
import { measure } from "mitata";
import { Bench } from "tinybench";
import { withHeapLimits } from "../../engine/harness/define/side.ts";
import { Fork } from "../../engine/harness/fork/fork_client.ts";
import { benchmark } from "../../engine/mod.ts";
import { startProcess } from "../../engine/runtime/process.ts";

const READING_MS = 20;

/** Each step needs the last, also from one call to the next, and takes about 1.5 ns. */
function bodyOf(steps: number): () => number {
  const cell = new Int32Array([1]);
  return () => {
    let value = cell[0];
    for (let step = 0; step < steps; step++) value = Math.imul(value ^ (value >>> 15), 0x2c1b3c6d);
    cell[0] = value;
    return value;
  };
}

const READERS: Record<string, (body: () => number, steps: number) => number | Promise<number>> = {
  truth(body, steps) {
    const calls = Math.ceil((READING_MS * 1e6) / (1.5 * steps));
    const fromMs = performance.now();
    for (let call = 0; call < calls; call++) body();
    return ((performance.now() - fromMs) * 1e6) / calls;
  },
  mitata: async (body) => (await measure(body, { min_cpu_time: READING_MS * 1e6, gc: false })).avg,
  async tinybench(body) {
    const [{ result }] = await new Bench({ time: READING_MS, iterations: 10, warmup: false }).add("body", body).run();
    return "latency" in result ? result.latency.mean * 1e6 : Number.NaN;
  },
};

for (const [size, steps] of Object.entries({ "1ns": 1, "10ns": 7, "1us": 700, "1ms": 700_000 })) {
  const body = bodyOf(steps);
  const common = { mode: "avgt", check: (value: number) => value !== 1 && value !== 0 } as const;
  for (const [name, read] of Object.entries(READERS)) {
    benchmark(`Reading.${size}.${name}`, {
      ...common,
      async run(_, probe) {
        probe.duration(await read(body, steps));
        return body();
      },
    });
  }
  benchmark(`Reading.${size}.weir`, { ...common, run: body });
}

benchmark("EmptyBody", { mode: "avgt", run: () => {}, check: (result) => result === undefined });

benchmark("ForkStart", {
  unit: "ms/op",
  params: { contender: ["node", "fork"] },
  async run({ contender }) {
    if (contender === "node") return (await startProcess(process.execPath, ["--eval", "0"]).exited).code === 0;
    const file = fileURLToPath(new URL("../../engine/harness/result/reference_bodies.ts", import.meta.url));
    const fork = await Fork.start({ folder: ".", file, line: 1 }, { nodeArgs: withHeapLimits([]), timeoutMs: 10_000 });
    return (await fork.load().finally(() => fork.stop())).listings.length > 0;
  },
  check: (started) => started,
});

const PROGRAMS: Record<string, string[]> = {
  node: ["--eval", "0"],
  tool: [fileURLToPath(new URL("../../bin/weir.js", import.meta.url)), "run_job", "--help"],
};

benchmark("ToolStart", {
  unit: "ms/op",
  params: { contender: Object.keys(PROGRAMS) },
  async run({ contender }) {
    const child = startProcess(process.execPath, PROGRAMS[contender]);
    return (await child.exited).code === 0 && (contender === "node" || child.outputTail().includes("EXAMPLES"));
  },
  check: (started) => started,
});
