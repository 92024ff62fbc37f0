// Loads whose right answer is known, each run through Weir's command on its default settings.
import type { Capacity } from "../../../engine/formats/capacity.ts";
import type { PipelineSample } from "../../../engine/formats/pipeline_sample.ts";
import type { Random } from "../../../engine/stats/random.ts";
import { BROKER_KINDS, startKnownConsumer } from "../../../testing/known/consumers.ts";
import { KNOWN_TARGETS, type KnownTarget } from "../../../testing/known/targets.ts";
import { readJson, scratch, weir } from "../../../testing/project.ts";

export interface Reading {
  truth: number;
  measured: number | null;
  elapsed_ms: number;
  /** A capacity's answer kept up when it was offered for 30 s. */
  held?: boolean;
  /** A soak was told that its memory climbs. */
  warned?: boolean;
}

export interface LoadCase {
  name: string;
  run(random: Random): Promise<Reading>;
  isRight(reading: Reading): boolean;
}

const CAPACITIES = { least: 200, most: 1000 };
const LONGEST_SEARCH_MS = 60_000;
const SLOW_MS = 800;
const SOAK = { rate: 200, flags: ["--rate", "200", "--duration", "60s"] };

const within = (random: Random, least: number, most: number): number => Math.round(least * (most / least) ** random());

const isNear = ({ truth, measured }: Reading, share: number): boolean =>
  measured !== null && Math.abs(measured / truth - 1) <= share;

async function ran<Data>(file: string, args: string[]): Promise<{ data: Data; elapsed_ms: number }> {
  const folder = scratch();
  const startMs = performance.now();
  const { exitCode, stderr } = await weir(folder, ...args, "--output", "run", "--accept", "driver_limited");
  if (exitCode !== 0 && exitCode !== 1) throw new Error(`weir ${args.join(" ")} ended with ${exitCode}:\n${stderr}`);
  return { data: readJson(folder, "run", file) as Data, elapsed_ms: Math.round(performance.now() - startMs) };
}

const fed = (target: KnownTarget, flags: string[]): Promise<{ data: PipelineSample; elapsed_ms: number }> =>
  ran<PipelineSample>("pipeline_sample.json", ["feed", ...target.args, ...flags]).finally(target.stop);

function capacityCase(kind: string, start: (capacity: number) => Promise<KnownTarget>): LoadCase {
  return {
    name: `capacity, ${kind}`,
    async run(random) {
      const truth = within(random, CAPACITIES.least, CAPACITIES.most);
      const target = await start(truth);
      const { data, elapsed_ms } = await ran<Capacity>("capacity.json", ["capacity", ...target.args]).finally(
        target.stop,
      );
      const measured = data.sustainable_rows_per_second;
      if (measured === null) return { truth, measured, elapsed_ms, held: false };
      const hold = await fed(await start(truth), ["--rate", `${measured}`, "--duration", "30s"]);
      return { truth, measured, elapsed_ms, held: hold.data.keeps_up === true };
    },
    isRight: ({ truth, measured, elapsed_ms }) =>
      measured !== null && measured >= 0.9 * truth && measured <= truth && elapsed_ms <= LONGEST_SEARCH_MS,
  };
}

const brokerCases = BROKER_KINDS.map((kind) =>
  capacityCase(kind, async (capacity) => {
    const { target, stop } = await startKnownConsumer(kind, { workers: 4, rowMs: 4000 / capacity });
    return { args: [target], stop };
  }),
);

const serviceCases = Object.entries(KNOWN_TARGETS).flatMap(([kind, start]): LoadCase[] => [
  capacityCase(kind, (capacity) => start({ capacity })),
  {
    name: `p99, ${kind}`,
    async run() {
      const { data, elapsed_ms } = await fed(await start({ slowMs: SLOW_MS }), ["--rate", "300"]);
      return { truth: SLOW_MS, measured: data.event_time_latency_p99_ms, elapsed_ms };
    },
    isRight: (reading) => isNear(reading, 0.1),
  },
]);

const recoveryCase: LoadCase = {
  name: "recovery, http",
  async run(random) {
    const capacity = within(random, 180, 350);
    const flags = ["--rate", "100:5s,500:3s,100:20s", "--p99", "100ms"];
    const { data, elapsed_ms } = await fed(await KNOWN_TARGETS.http({ capacity }), flags);
    // The burst leaves a wait, which then falls by the share of the capacity that is spare.
    const waitMs = (3000 * (500 - capacity)) / capacity;
    return { truth: Math.round((waitMs - 100) / (1 - 100 / capacity)), measured: data.recovery_ms ?? null, elapsed_ms };
  },
  isRight: (reading) => isNear(reading, 0.15),
};

async function soaked(kind: keyof typeof KNOWN_TARGETS, leakBytes: number): Promise<Reading> {
  const { data, elapsed_ms } = await fed(await KNOWN_TARGETS[kind]({ leakBytes }), SOAK.flags);
  const warned = (data.warnings ?? []).some(({ code }) => code === "memory_growth");
  return { truth: leakBytes * SOAK.rate, measured: data.memory_growth_bytes_per_second ?? null, elapsed_ms, warned };
}

const soakCases: LoadCase[] = [
  {
    name: "leak, http",
    run: (random) => soaked("http", within(random, 5000, 50_000)),
    isRight: (reading) => reading.warned === true && isNear(reading, 0.15),
  },
  {
    name: "no leak, http or request",
    run: (random) => soaked(random() < 0.5 ? "http" : "request", 0),
    isRight: ({ warned }) => !warned,
  },
];

export const LOAD_CASES: LoadCase[] = [...brokerCases, ...serviceCases, recoveryCase, ...soakCases];
