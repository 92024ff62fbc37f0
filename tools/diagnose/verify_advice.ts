// Tries each piece of advice: both jobs run unpaced on the same rows, must give the same digest, and are then raced.

import { join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { formatCount } from "../../engine/base/count.ts";
import { messageOf } from "../../engine/base/errors.ts";
import type { Diagnosis, Finding, Verification } from "../../engine/formats/diagnosis.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { measurePaired, type PairedOptions } from "../../engine/gate/pairing.ts";
import { sidesOf } from "../../engine/harness/define/select.ts";
import { type Job, type JobSpec, type NodeSpec, slotsNeeded } from "../../engine/job/job.ts";
import { withMeasuringSinks } from "../../engine/job/rewrite.ts";
import { looksWorse } from "../../engine/stats/stopping_rule.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { digestOf } from "../../engine/stream/client/job_sample.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import type { JobResult } from "../../engine/stream/client/running_job.ts";
import { isAlarm } from "../../reports/diagnose/diagnose.ts";
import { total } from "../../reports/diagnose/intervals.ts";
import { adviseOn } from "../../reports/diagnose/job_rules.ts";
import { formatChange } from "../../reports/render/numbers.ts";

/** Both sides get the rows that the job reads in such a time. A job with little output is compared for longer. */
const RACING_MS = 400;
const COMPARING_MS = { first: 1000, longest: 8000 };
const RESULTS = { wanted: 1000, least: 100 };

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

type RowLimit = (source: NodeSpec) => { rows: number | null };

/** The rows that the job reads in this time. `all` says that they are all that it has. */
async function rowsIn(
  { spec, folder }: Job,
  durationMs: number,
): Promise<{ limit: RowLimit; all: boolean; results: number }> {
  const { snapshot, sample } = await runOnce(
    unpaced(spec, true, () => ({ duration: `${durationMs}ms` })),
    folder,
  );
  const limit: RowLimit = ({ name }) => ({
    rows: total(snapshot.operators.filter((one) => one.name === name)[0], "rows_out"),
  });
  const tookMs = (1000 * (sample.input_rows ?? 0)) / (sample.input_rows_per_second || 1);
  return { limit, all: tookMs < durationMs, results: sample.processed_rows };
}

const unmeasured = (outcome: Verification["outcome"], summary: string): Verification => ({
  outcome,
  change_percent: null,
  interval_percent: null,
  summary,
});

interface Outputs {
  rows: number;
  isEqual: boolean;
  /** Whether there were enough rows to vouch for the rewrite. */
  isEnough: boolean;
}

async function compareOutputs(job: Job, improved: JobSpec): Promise<Outputs> {
  let input = await rowsIn(job, COMPARING_MS.first);
  if (!input.all && input.results < RESULTS.wanted) input = await rowsIn(job, COMPARING_MS.longest);
  const before = await runOnce(unpaced(job.spec, true, input.limit), job.folder);
  const after = await runOnce(unpaced(improved, true, input.limit), job.folder);
  const rows = before.sample.processed_rows;
  const isEqual = digestOf(before) === digestOf(after) && rows === after.sample.processed_rows;
  return { rows, isEqual, isEnough: rows >= (input.all ? 1 : RESULTS.least) };
}

async function verify(job: Job, improved: JobSpec, options: PairedOptions): Promise<Tried> {
  const { spec, folder } = job;
  const { rows: equalRows, isEqual, isEnough } = await compareOutputs(job, improved);
  if (!isEqual) return unmeasured("output_differs", "Do not follow this: tried, it changed the job's output.");
  if (!isEnough)
    return unmeasured(
      "inconclusive",
      `Not verified: the job gave ${formatCount(equalRows, "row")}, too few to show that its output stays the same.`,
    );
  const { limit: sameRows } = await rowsIn(job, RACING_MS);
  const rows = (await runOnce(unpaced(spec, false, sameRows), folder)).sample.processed_rows;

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
  if (change_percent === null) return unmeasured("failed", `Not verified: ${reason}.`);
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
    summary: `${words}: measured ${formatChange(change_percent)}${range}, with equal digests over ${formatCount(equalRows, "row")} of output.`,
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

function withSettings(spec: JobSpec, findings: Finding[]): JobSpec {
  const apply = (list: NodeSpec[]): NodeSpec[] =>
    list.map((node) => ({ ...node, ...findings.find(({ subject }) => subject === node.name)?.rewrite }));
  return { ...spec, sources: apply(spec.sources), operators: apply(spec.operators), sinks: apply(spec.sinks) };
}

/** The findings that are tried as one. Parallelisms are, since one of them alone only moves the limit. */
function piecesOf(findings: Finding[]): Finding[][] {
  const settings = findings.filter(({ rewrite }) => rewrite !== undefined);
  return findings.flatMap((finding) => {
    if (finding.rewrite === undefined) return [[finding]];
    return finding === settings[0] ? [settings] : [];
  });
}

interface Verifying {
  folder: string;
  progress(line: string): void;
  keepText(path: string, content: string): Promise<void>;
}

/** Each piece is tried on top of those that were kept. improved.yaml has all that left the output alone and did no harm. */
export async function verifyAdvice(
  { findings }: Diagnosis,
  original: Job,
  measured: Snapshot | undefined,
  options: PairedOptions,
  { folder, progress, keepText }: Verifying,
): Promise<void> {
  let job = original;

  async function tryPiece(piece: Finding[]): Promise<Verification> {
    const [{ rule, subject, rewrite, from_ms }] = piece;
    if (options.signal.aborted) return unmeasured("inconclusive", "Not tried: the run was interrupted.");
    if (rewrite === undefined && from_ms !== null)
      return unmeasured(
        "inconclusive",
        "Not tried: Weir cannot make this change, or would not see its gain in an unpaced run.",
      );
    const improved = rewrite
      ? withSettings(job.spec, piece)
      : adviseOn(job, measured).find(({ finding }) => finding.rule === rule && finding.subject === subject)?.improved;
    if (improved === undefined)
      return unmeasured("inconclusive", "Not tried: after the advice above, it no longer applies.");
    progress(`Trying the advice on ${rule}: ${piece.map((finding) => finding.subject).join(", ")}`);
    const { harmless, ...verification } = await verify(job, improved, options).catch(
      (thrown): Tried => unmeasured("failed", `Not verified: ${messageOf(thrown)}`),
    );
    if (harmless) job = await jobFrom(improved, job.folder);
    await keepText(join(folder, "improved.yaml"), stringify(movedTo(folder, job)));
    return verification;
  }

  for (const piece of piecesOf(findings)) {
    const verification = await tryPiece(piece);
    for (const finding of piece) {
      finding.verification = verification;
      if (verification.outcome === "helped") finding.severity = "alarm";
    }
  }
  findings.sort((a, b) => Number(isAlarm(b)) - Number(isAlarm(a)));
}
