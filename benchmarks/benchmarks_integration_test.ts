// Untimed: it may run beside another.
import { test } from "uvu";
import { ended } from "../testing/checks.ts";
import { ROOT, scratch, weir } from "../testing/project.ts";

test("every benchmark runs and passes its own check", async () => {
  const small = [
    "rows=20000",
    "events=200000",
    "stateKeys=10000",
    "pipelineNum=10",
    "checkpointIntervalMillis=100",
    "cache=1mb",
    "processorCount=4",
    "loadManager=true",
    "depth=2",
    "runner=loop,engine",
  ];
  const plan = ["-f", "1", "-wi", "0", "-i", "1", "-r", "50ms"];
  ended(
    await weir(ROOT, "bench", ...plan, ...small.flatMap((param) => ["-p", param]), "--output", scratch()),
    0,
    "TuningBenchmark.heartbeat",
  );
});

test.run();
