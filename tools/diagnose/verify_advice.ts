// Tries each piece of advice: both jobs run unpaced on the same rows, must give the same digest, and are then raced.

import { availableParallelism } from "node:os";
import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { messageOf } from "../../engine/base/errors.ts";
import type { Finding, Verification } from "../../engine/formats/diagnosis.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { sidesOf } from "../../engine/harness/define/select.ts";
import { type Job, type JobSpec, type NodeSpec, slotsNeeded } from "../../engine/job/job.ts";
import { withMeasuringSinks } from "../../engine/job/rewrite.ts";
import { looksWorse } from "../../engine/stats/stopping_rule.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { digestOf } from "../../engine/stream/client/job_sample.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import type { JobResult } from "../../engine/stream/client/running_job.ts";
import { total } from "../../reports/diagnose/intervals.ts";
import { adviseOn } from "../../reports/diagnose/job_rules.ts";
import { formatChange } from "../../reports/render/numbers.ts";
import { keepText } from "../cli/run_folder.ts";
import { progress } from "../cli/tool.ts";
import { measurePaired, type PairedOptions } from "../gate/paired.ts";

/** The rows that the job reads in this time are those that both sides get. */
const SIZING = "400ms";

function unpaced(spec: JobSpec, digest: boolean, limit: (source: NodeSpec) => object): JobSpec {
  const sources = spec.sources.map((source) => ({
    ...source,
    rate: 0,
    duration: undefined,
    admission: undefined,
    ...limit(source),
  }));
  return { ...withMeasuringSinks(spec, digest), sources, checkpoints: undefined };
}

async function runOnce(spec: JobSpec, folder: string): Promise<JobResult> {
  const job = await jobFrom(spec, folder);
  const engine = new Engine(slotsNeeded(job));
  return engine
    .submit(job)
    .then(({ done }) => done)
    .finally(() => engine.close());
}

/** `harmless` says that the output stayed the same, and that the job neither is nor looks slower. */
type Tried = Verification & { harmless?: boolean };

async function verify({ spec, folder }: Job, improved: JobSpec, options: PairedOptions): Promise<Tried> {
  const { snapshot } = await runOnce(
    unpaced(spec, false, () => ({ duration: SIZING })),
    folder,
  );
  const sameRows = ({ name }: NodeSpec) => ({
    rows: total(snapshot.operators.filter((one) => one.name === name)[0], "rows_out"),
  });
  const before = await runOnce(unpaced(spec, true, sameRows), folder);
  const after = await runOnce(unpaced(improved, true, sameRows), folder);
  const unmeasured = { change_percent: null, interval_percent: null };
  if (digestOf(before) !== digestOf(after) || before.sample.processed_rows !== after.sample.processed_rows)
    return {
      ...unmeasured,
      outcome: "output_differs",
      summary: "Do not follow this: tried, it changed the job's output.",
    };
  const rows = before.sample.processed_rows;
  if (rows === 0)
    return { ...unmeasured, outcome: "inconclusive", summary: "Not verified: the job gave no rows to compare." };

  const [side] = sidesOf([
    {
      folder: process.cwd(),
      file: fileURLToPath(new URL("./job_body.ts", import.meta.url)),
      line: 1,
      name: "job",
      options: {},
    },
  ]);
  const sides = [spec, improved].map((one) => ({
    ...side,
    params: { spec: JSON.stringify(unpaced(one, false, sameRows)), folder, rows },
  }));
  const [[row]] = (await measurePaired(sides, options)).rows;
  const { verdict, change_percent, interval_percent, reason } = row;
  if (change_percent === null) return { ...unmeasured, outcome: "failed", summary: `Not verified: ${reason}.` };
  const range = interval_percent ? ` (${interval_percent.map(Math.round).join(" to ")})` : "";
  const outcome = verdict === "better" ? "helped" : verdict === "inconclusive" ? "inconclusive" : "did_not_help";
  const words = {
    helped: "It helped",
    inconclusive: "Not settled within --budget",
    did_not_help: "It did not help",
  }[outcome];
  return {
    outcome,
    harmless: verdict !== "worse" && !looksWorse(row),
    change_percent,
    interval_percent,
    summary: `${words}: measured ${formatChange(change_percent)}${range}, with equal digests over ${rows} rows.`,
  };
}

/** A job's paths are relative to its file, which now lies elsewhere. */
function movedTo(place: string, { spec, folder }: Job): JobSpec {
  const moved = (path: unknown): string | undefined =>
    typeof path === "string" ? relative(place, resolve(folder, path)) : undefined;
  const nodes = (list: NodeSpec[]): NodeSpec[] => list.map((node) => ({ ...node, path: moved(node.path) }));
  const checkpoints = spec.checkpoints && { ...spec.checkpoints, folder: moved(Object(spec.checkpoints).folder) };
  return {
    ...spec,
    functions: moved(spec.functions),
    checkpoints,
    sources: nodes(spec.sources),
    sinks: nodes(spec.sinks),
  };
}

function rewriteFor(
  { rule, subject, rewrite }: Finding,
  job: Job,
  measured: Snapshot | undefined,
): JobSpec | undefined {
  if (rewrite === undefined)
    return adviseOn(job, measured).find(({ finding }) => finding.rule === rule && finding.subject === subject)
      ?.improved;
  const { parallelism } = rewrite;
  const change = parallelism === undefined ? rewrite : { parallelism: Math.min(availableParallelism(), parallelism) };
  const apply = (list: NodeSpec[]): NodeSpec[] =>
    list.map((node) => (node.name === subject ? { ...node, ...change } : node));
  return { ...job.spec, sources: apply(job.spec.sources), operators: apply(job.spec.operators) };
}

/** Each piece is tried on top of those that were kept. improved.yaml has all that left the output alone and did no harm. */
export async function verifyAdvice(
  findings: Finding[],
  original: Job,
  measured: Snapshot | undefined,
  folder: string,
  options: PairedOptions,
): Promise<void> {
  let job = original;
  for (const finding of findings) {
    const improved = options.signal.aborted ? undefined : rewriteFor(finding, job, measured);
    if (improved === undefined) continue;
    progress(`Trying the advice on ${finding.rule}: ${finding.subject}`);
    const failed = (thrown: unknown): Tried => ({
      outcome: "failed",
      change_percent: null,
      interval_percent: null,
      summary: `Not verified: ${messageOf(thrown)}`,
    });
    const { harmless, ...verification } = await verify(job, improved, options).catch(failed);
    finding.verification = verification;
    if (verification.outcome === "helped") finding.severity = "alarm";
    if (harmless) job = await jobFrom(improved, job.folder);
    await keepText(join(folder, "improved.yaml"), stringify(movedTo(folder, job)));
  }
}
