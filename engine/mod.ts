// The public module, `weir-bench`. Every fork loads it, so it stays light.
export type { Definition, Probe } from "./harness/definition.ts";
export { benchmark } from "./harness/registry.ts";
export { streamBenchmark } from "./harness/stream_benchmark.ts";
export { targetBenchmark } from "./targets/target_benchmark.ts";
