// Pipelines whose limit is known, each diagnosed by the command that a user would type.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnosis } from "../../../engine/formats/diagnosis.ts";
import { isAlarm } from "../../../reports/diagnose/diagnose.ts";
import { total } from "../../../reports/diagnose/intervals.ts";
import { diagnosed } from "../../../testing/diagnosing.ts";
import { type Flink, startFlink } from "../../../testing/flink.ts";
import { FORMS, plantedPipeline } from "../../../testing/known/planted_pipeline.ts";
import { type Fault, PLANTED_MS } from "../../../testing/known/stages.ts";
import { ROOT } from "../../../testing/project.ts";
import { readRecording } from "../../../tools/diagnose/recording.ts";

const UTILISATION = 0.8;
/** A job of Flink's is left to start for this long, and then watched for as long as this. */
const FLINK = { startMs: 3000, watch: "10s" };

export interface Outcome {
  right: boolean;
  planted: string;
  seen: string;
}

export interface DiagnosisCase {
  name: string;
  count: number;
  run(number: number, random: () => number): Promise<Outcome>;
}

const listed = ({ findings, enough_data }: Diagnosis): string =>
  findings.map(({ rule, subject, severity }) => `${severity} ${rule} ${subject}`).join("; ") +
  (enough_data ? "" : " (not enough data)");
const isHealthy = (diagnosis: Diagnosis): boolean => diagnosis.enough_data && !diagnosis.findings.some(isAlarm);
const drawn = (random: () => number, low: number, high: number): number => Math.round(low + random() * (high - low));

function plantedStage(fault: Fault, position: number): DiagnosisCase {
  return {
    name: `stage, ${fault}, position ${position}`,
    count: 20,
    async run(number, random) {
      const form = FORMS[number % FORMS.length];
      const rate = drawn(random, 1300, 4000) / PLANTED_MS;
      const { text, subject } = plantedPipeline(form, fault, position);
      const diagnosis = await diagnosed(["pipeline.ts", "--rate", `${rate}`], { "pipeline.ts": text });
      const [first] = diagnosis.findings;
      const rule = fault === "ignores" ? "ignores_backpressure" : "hot_operator";
      const right = first?.subject === subject && first.rule === rule && isAlarm(first);
      const saysHow = fault === "ignores" || first?.evidence.startsWith(`It ${fault}`);
      return { right: right && saysHow, planted: `${subject} of ${form} at ${rate} rows/s`, seen: listed(diagnosis) };
    },
  };
}

const healthyStages: DiagnosisCase = {
  name: "healthy, Node",
  count: 20,
  async run(number, random) {
    const form = FORMS[number % FORMS.length];
    // Every other one has a slow stage, at a rate that leaves it half its time.
    const fault = (["none", "waits", "none", "computes"] as const)[number % 4];
    const rate = fault === "none" ? drawn(random, 500, 4000) : drawn(random, 50, 400 / PLANTED_MS);
    const { text } = plantedPipeline(form, fault, drawn(random, 1, 4));
    const diagnosis = await diagnosed(["pipeline.ts", "--rate", `${rate}`], { "pipeline.ts": text });
    return { right: isHealthy(diagnosis), planted: `${fault} in ${form} at ${rate} rows/s`, seen: listed(diagnosis) };
  },
};

/** Two operators that wait for a known time. A filter between them passes half the rows. */
interface Sized {
  rate: number;
  enrichUs: number;
  scoreUs: number;
}

/** What each operator is given, by its name. */
type Settings = (name: string) => { parallelism?: number; own_thread?: boolean };

/** It has kept up if all the rows that wait, anywhere, are fewer than come in half a second. */
async function keptUp(diagnosis: Diagnosis & { folder: string }, rate: number): Promise<boolean> {
  const { snapshots } = await readRecording(join(diagnosis.folder, "run/recording.ndjson"));
  const waiting = snapshots[snapshots.length - 1].operators.map(
    (one) => (one.lag_rows ?? 0) + (total(one, "queued_rows") ?? 0),
  );
  return isHealthy(diagnosis) && waiting.reduce((sum, rows) => sum + rows) < rate / 2;
}

function sizing(
  name: string,
  diagnose: (job: Sized, settings: Settings) => ReturnType<typeof diagnosed>,
): DiagnosisCase {
  return {
    name: `parallelism, ${name}`,
    count: 10,
    async run(_, random) {
      const job = {
        rate: drawn(random, 400, 800),
        enrichUs: drawn(random, 3000, 6000),
        scoreUs: drawn(random, 6000, 10_000),
      };
      const needed = { enrich: job.rate * job.enrichUs, score: (job.rate / 2) * job.scoreUs };
      const { findings } = await diagnose(job, () => ({}));
      const settings: Settings = (operator) =>
        findings.find(({ subject }) => subject.startsWith(operator))?.rewrite ?? {};
      const pairs = Object.entries(needed).map(([operator, busyUs]) => ({
        needed: Math.ceil(busyUs / 1e6 / UTILISATION),
        advised: settings(operator).parallelism ?? 1,
      }));
      const applied = await diagnose(job, settings);
      const kept = await keptUp(applied, job.rate);
      return {
        right: kept && pairs.every(({ needed, advised }) => advised <= needed + 1),
        planted: `${pairs.map(({ needed }) => needed).join(" and ")} subtasks`,
        seen: `${pairs.map(({ advised }) => advised).join(" and ")}, which ${kept ? "kept up" : `did not keep up: ${listed(applied)}`}`,
      };
    },
  };
}

function onEngine({ rate, enrichUs, scoreUs }: Sized, settings: Settings): ReturnType<typeof diagnosed> {
  const job = {
    functions: join(ROOT, "fixtures/jobs/functions.ts"),
    batch_rows: 16,
    source: { type: "generated", rate, fields: ["id"] },
    operators: [
      { name: "enrich", type: "map", fields: { customer: `lookUp(id, ${enrichUs / 1000})` }, ...settings("enrich") },
      { name: "half", type: "filter", where: "id % 2 == 0" },
      { name: "score", type: "map", fields: { score: `lookUp(id, ${scoreUs / 1000})` }, ...settings("score") },
    ],
    sink: { type: "measure" },
  };
  return diagnosed(["job.json"], { "job.json": JSON.stringify(job) });
}

let cluster: Promise<Flink> | undefined;
let jobs = 0;

export async function stopFlink(): Promise<void> {
  await (await cluster)?.stop();
}

async function onFlink(file: string, ...args: (string | number)[]): ReturnType<typeof diagnosed> {
  cluster ??= startFlink({ "taskmanager.numberOfTaskSlots": 32, "taskmanager.memory.network.fraction": 0.2 });
  const flink = await cluster;
  const id = await flink.submit(join(ROOT, "fixtures/flink", file), ...args.map(String));
  await sleep(FLINK.startMs);
  return diagnosed([flink.url, "--job", id, "--duration", FLINK.watch]).finally(() => flink.cancel(id));
}

function sizedOnFlink(
  { rate, enrichUs, scoreUs }: Sized,
  settings: Settings,
  layout = "apart",
): ReturnType<typeof diagnosed> {
  const [enrichers, scorers] = ["enrich", "score"].map((name) => settings(name).parallelism ?? 1);
  return onFlink("Sized.java", `sized-${++jobs}`, rate, layout, enrichUs, enrichers, scoreUs, scorers);
}

const healthyFlink: DiagnosisCase = {
  name: "healthy, Flink",
  count: 20,
  async run(number, random) {
    const layout = ["chained", "apart", "chained", "checkpointed"][number % 4];
    const job = { rate: drawn(random, 200, 1000), enrichUs: drawn(random, 50, 300), scoreUs: drawn(random, 50, 300) };
    const diagnosis = await (layout === "checkpointed"
      ? onFlink("Planted.java", "healthy")
      : sizedOnFlink(job, () => ({}), layout));
    return { right: isHealthy(diagnosis), planted: layout, seen: listed(diagnosis) };
  },
};

export const DIAGNOSIS_CASES: DiagnosisCase[] = [
  ...(["computes", "waits", "ignores"] as const).flatMap((fault) => [1, 2, 3, 4].map((at) => plantedStage(fault, at))),
  healthyStages,
  healthyFlink,
  sizing("engine", onEngine),
  sizing("Flink", sizedOnFlink),
];
