// Is a slowdown of known size in real code found? Timed: one call of a body. Checked: each input's result.
import { benchmark } from "weir-bench";
import { BODIES, callOf } from "./bodies.ts";

for (const name of Object.keys(BODIES)) {
  benchmark(name, {
    mode: "avgt",
    params: { extra: [0], period: [1] },
    setup: ({ extra, period }) => callOf(name, extra, period),
    run: (call) => call(),
    check: (right) => right,
  });
}
