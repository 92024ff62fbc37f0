// The public module, `weir-bench`. Every fork loads it, so it stays light.
export type { Definition, Probe } from "./harness/define/definition.ts";
export { benchmark } from "./harness/define/registry.ts";
export { streamBenchmark } from "./harness/define/stream_benchmark.ts";
export { targetBenchmark } from "./targets/target_benchmark.ts";
