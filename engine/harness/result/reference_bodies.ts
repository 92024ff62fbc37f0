// Bodies of known cost, against which a run reads its own results.
import { benchmark } from "../define/registry.ts";

benchmark("empty.sync", { mode: "avgt", run: () => {} });
benchmark("empty.async", { mode: "avgt", run: async () => {} });
benchmark("empty.clocked", { mode: "avgt", beforeEach: () => {}, run: () => {} });

const STEPS = 10_000;

benchmark("reference", {
  mode: "avgt",
  operationsPerInvocation: STEPS,
  setup: () => ({ value: 1 }),
  run(state) {
    let { value } = state;
    for (let step = 0; step < STEPS; step++) value = Math.imul(value ^ (value >>> 15), 0x2c1b3c6d);
    state.value = value;
    return value;
  },
  // Each step is a bijection that keeps zero for itself.
  check: (value) => value !== 0,
});
