// What does watching a Node pipeline stage by stage cost, at 50,000 rows a second?
// Timed: a trial of 5 s, which `make peers` runs beside the unwatched one. The score is the process's CPU time for each row.
// Checked: every row came through, and the watched one saw all four stages at work.
// The stages only copy a row and add a field, so that nearly all the time is Node's and the driver's: the worst case.
import { Transform } from "node:stream";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { benchmarkPlan } from "../../engine/load/trial/plan.ts";
import { TrialRun } from "../../engine/load/trial/trial.ts";
import { benchmark } from "../../engine/mod.ts";
import { prepareTrial } from "../../engine/targets/request.ts";

const RATE = 50_000;
const DURATION_MS = 5000;
/** The compiler's work falls in this time, and so does the one profile that a watcher takes of a thread that is behind. */
const WARMUP_MS = 4000;
const FIELDS = ["parsed", "checked", "enriched", "formatted"];

type Row = Record<string, unknown>;

const FORMS: Record<string, (work: (row: Row) => Row) => unknown> = {
  generators: (work) =>
    async function* (rows: AsyncIterable<Row>) {
      for await (const row of rows) yield work(row);
    },
  streams: (work) => () => new Transform({ objectMode: true, transform: (row, _, done) => done(null, work(row)) }),
};

benchmark("WatchCost", {
  params: { form: Object.keys(FORMS), watched: [false, true] },
  mode: "ss",
  unit: "ns/row",
  warmupIterations: 0,
  iterations: 1,
  setup: (params) => params,
  async run({ form, watched }, probe) {
    let finished = 0;
    const target = FIELDS.map((field, at) =>
      FORMS[form]((row) => {
        if (at === FIELDS.length - 1) finished++;
        return { ...row, [field]: true };
      }),
    );
    const plan = benchmarkPlan(DURATION_MS, !watched);
    const snapshots: Snapshot[] = [];
    const { open, feedFor } = await prepareTrial(
      {
        target,
        params: {},
        plan,
        rates: [RATE, RATE],
        warmupMs: WARMUP_MS,
        payloadSize: 256,
        watchIntervalMs: watched ? 1000 : undefined,
      },
      { onSnapshot: (snapshot) => snapshots.push(structuredClone(snapshot)) },
    );
    const { usage, counts } = await new TrialRun(plan, { feedFor }).run(open);
    probe.duration((1e6 * (usage.cpuMs ?? Number.NaN)) / counts.sent);
    return { finished, sent: counts.sent, stages: snapshots.at(-1)?.operators.slice(1) ?? [] };
  },
  check: ({ finished, sent, stages }, { watched }) =>
    sent === (RATE * DURATION_MS) / 1000 &&
    finished >= sent &&
    stages.filter(({ subtasks }) => subtasks[0].cpu_ms).length === (watched ? FIELDS.length : 0),
});
