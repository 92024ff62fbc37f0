// From two names to two reports, measured in turns.

import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import { formatCount } from "../../engine/base/count.ts";
import { type Doubt, doubt, isVoiding } from "../../engine/base/doubt.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { labelOf, type Report, type Result } from "../../engine/formats/report.ts";
import { itemsOf, type Shard } from "../../engine/formats/shard.ts";
import { identityOf, type Side } from "../../engine/harness/define/side.ts";
import { newRun } from "../../engine/harness/measure/run.ts";
import { emptyReport } from "../../engine/harness/result/environment.ts";
import { resultOf, resultOfBroken } from "../../engine/harness/result/result.ts";
import { emptyBody } from "../../engine/harness/result/warnings.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { worstFirst } from "../../reports/judge/compare_reports.ts";
import { keyOf } from "../../reports/judge/metrics.ts";
import { formatChange, formatDurationMs, formatNames } from "../../reports/render/numbers.ts";
import { type Commands, commandWarnings, resultsReader } from "../bench/commands.ts";
import { endBar, endStep, progress, startBar } from "../cli/progress.ts";
import { createRunFolder, keepJson } from "../cli/run_folder.ts";
import { loadsIfUnaffected } from "./affected.ts";
import { addressDoubts, isBorrowed, type Loads, loadedCodeDoubts, loadsOf, ownCodeDoubts } from "./loaded_code.ts";
import { type PairedOptions, Pairing, USUAL_VERDICT_MS } from "./paired.ts";
import { isMade, type Need, oldBuildAmong } from "./sides/build.ts";
import { needOf, type Preparation, type Prepared, prepare } from "./sides/prepare.ts";
import { type Copy, type Revision, resolveRevisions } from "./sides/revision.ts";
import { type Twins, twinsOf } from "./sides/twins.ts";
import { longestForkMs, measureSuite } from "./suite.ts";

/** A run this far past its total budget says why. */
const OVERRUN_TO_MENTION = 1.1;

interface Request extends PairedOptions, Preparation, Commands {
  base: string;
  candidate: string | undefined;
  output: string | undefined;
  /** From the tool's start. */
  totalBudgetMs: number | undefined;
  shard: Shard | undefined;
  affected: boolean;
  /** Load all the baseline's own benchmark files, to find those that the candidate lacks. */
  findRemoved: boolean;
}

export interface Compared {
  folder: string;
  names: [string, string];
  /** Where the sides ran. */
  copies: Revision[];
  baseline: Report;
  candidate: Report;
  pairings: Pairing[];
  /** With those of the other shards. */
  rowsJudged: number;
}

async function reportOf({ folder, commit }: Revision, { selection, shard, signal }: Request): Promise<Report> {
  const report = { ...(await emptyReport(folder, selection.nodeArgs, signal)), shard };
  return commit ? { ...report, commit, environment: { ...report.environment, dirty: false } } : report;
}

/** What its first pair showed that a build must make. A command does not say what it lacks. */
function needsOf({ runs }: Pairing, copies: Copy[]): Need[] {
  if (runs.every(({ side, failure }) => side.command && failure))
    return [{ by: relative(copies[1].root, copies[1].folder) }];
  return runs.flatMap(({ side, forks, failure }, at) => {
    const old = forks.length > 0 ? oldBuildAmong(copies[at], forks[0].loadedFiles) : undefined;
    if (old !== undefined) return [{ by: relative(copies[at].root, side.file), path: old }];
    return failure ? needOf(copies[at], side.file, failure) : [];
  });
}

/** Each side's results, with the doubts that only a comparison can have. */
async function resultsOf(pairing: Pairing, prepared: Prepared, suite: Twins, original: Revision): Promise<Result[][]> {
  const { resultsBySide, runs, schedule } = pairing;
  const { copies } = prepared;
  const [before, after] = runs;
  if (before.failure && !after.failure && !after.side.command && (await suite.former.lacks(after.side)))
    return [[], resultsBySide[1]];
  const borrowed = before.forks
    .flatMap(({ loadedFiles }) => loadedFiles)
    .find((file) => isBorrowed(file, copies[0], original));
  if (borrowed !== undefined) {
    const cause = `it loaded the candidate's ${borrowed}. Import it by a relative path or its package's name`;
    return [[{ ...resultsBySide[0][0], failure: { cause, location: null } }], resultsBySide[1]];
  }
  const shared = after.side.command
    ? prepared.doubtsOfCommands
    : addressDoubts(runs, copies, suite.loan, schedule.oneAtATime || after.side.background);
  const results: Result[][] = [];
  for (const [at, run] of runs.entries()) {
    const [need] = run.failure ? needOf(copies[at], run.side.file, run.failure) : [];
    const unbuilt = need?.path !== undefined && isMade(copies[at], need.path) ? [doubt("not_built", need.path)] : [];
    const empty = run.forks.length > 0 ? await emptyBody(run) : undefined;
    const doubts = [...shared, ...unbuilt, ...(empty ? [empty] : [])];
    results.push(resultsBySide[at].map((result) => ({ ...result, warnings: [...result.warnings, ...doubts] })));
  }
  return results;
}

function labelOfPairing({ runs }: Pairing): string {
  return labelOf(identityOf(runs[1].side));
}

function outcomeOf({ rows: [rows], pairs, elapsedMs }: Pairing): string {
  // Of a command that gives several results, the worst.
  const [{ verdict, change_percent }] = [...groupBy(rows, keyOf).values()].map(([main]) => main).sort(worstFirst);
  const seconds = (elapsedMs / 1000).toFixed(1);
  return `${verdict}, ${formatChange(change_percent)}, after ${formatCount(pairs, "pair")} in ${seconds} s`;
}

function timeWarnings(done: number, all: number, { totalBudgetMs, signal }: Request): Doubt[] {
  if (signal.aborted) return [doubt("interrupted", `after ${done} of ${all} benchmarks`)];
  if (totalBudgetMs === undefined || performance.now() < OVERRUN_TO_MENTION * totalBudgetMs) return [];
  return [doubt("over_budget", formatDurationMs(performance.now()))];
}

export async function compareRevisions(request: Request): Promise<Compared> {
  const { shard = { index: 1, count: 1 }, totalBudgetMs, signal } = request;
  const originals = resolveRevisions(request.base, request.candidate);
  const [, original] = originals;
  const prepared = await prepare(originals, request);
  const { copies, builder } = prepared;
  const suite = await twinsOf(prepared, original, request);
  const twins = itemsOf(shard, suite.twins);

  const folder = await createRunFolder("compare", request.output);
  const baseline = await reportOf(originals[0], request);
  const candidate = await reportOf(originals[1], request);
  const broken = itemsOf(shard, suite.broken).map(resultOfBroken);
  const removed = itemsOf(shard, suite.removed).map((side) => resultOf(newRun(side)));
  candidate.warnings.push(...suite.doubts);
  const finished = new Map<Side, Result[][]>();
  const pairingId = randomUUID();
  async function saveReports(): Promise<void> {
    const resultsAt = (at: number): Result[] =>
      twins.flatMap(([, side]) => finished.get(side)?.[at] ?? []).map((result) => ({ ...result, pairing: pairingId }));
    baseline.results = [...removed, ...resultsAt(0)];
    candidate.results = [...broken, ...resultsAt(1)];
    await keepJson(join(folder, "baseline", "baseline.report.json"), baseline);
    await keepJson(join(folder, "candidate", "candidate.report.json"), candidate);
  }

  const loads: Loads[] = [];
  if (request.affected) {
    progress(`Finding which of ${formatCount(twins.length, "benchmark")} the change touches`);
    for (const sides of twins) {
      const same =
        signal.aborted || sides[1].command ? undefined : await loadsIfUnaffected(sides, copies, original, signal);
      if (same === undefined) continue;
      loads.push(same);
      const unaffected = sides.map((side) => [{ ...resultOf(newRun(side)), unaffected: true }]);
      finished.set(sides[1], unaffected);
    }
  }
  await saveReports();

  const timed = twins.filter(([, side]) => !finished.has(side));
  const rowsOf = ({ rows }: Pairing): number => Math.max(1, rows.flat().length);
  const rowsJudged = (): number => suite.twins.length - twins.length + sum(pairings.map(rowsOf));
  const options = {
    ...request,
    gate: true,
    readResults: resultsReader(request),
    longestForkMs: longestForkMs(totalBudgetMs, timed.length),
  };
  const pairings: Pairing[] = timed.map(
    (sides, at) => new Pairing(sides, { ...options, rowsElsewhere: () => rowsJudged() - rowsOf(pairings[at]) }),
  );
  if (totalBudgetMs === undefined) startBar(pairings.length, request.budgetMs ?? USUAL_VERDICT_MS);
  else startBar(1, totalBudgetMs - performance.now(), "the budget");
  await measureSuite(pairings, {
    untilMs: totalBudgetMs,
    signal,
    beforeTurn: (one) => progress(`[${pairings.indexOf(one) + 1}/${pairings.length}] ${labelOfPairing(one)}`),
    async afterTurn(one) {
      const { side } = one.runs[1];
      if (!finished.has(side) && !signal.aborted && (await builder.provide(needsOf(one, copies)))) return one.restart();
      if (one.pairs === 0 && !one.decided) return;
      progress(finished.has(side) ? `${labelOfPairing(one)}: ${outcomeOf(one)}` : `    ${outcomeOf(one)}`);
      if (totalBudgetMs === undefined && !finished.has(side)) endStep();
      finished.set(side, await resultsOf(one, prepared, suite, original));
      await saveReports();
    },
  });

  endBar();

  loads.push(...pairings.flatMap(({ runs }) => loadsOf(runs)));
  const ofOwnCode = ownCodeDoubts(loads, copies, suite.loan);
  for (const [side, [, results]] of finished) {
    for (const { warnings } of side.command ? [] : results) if (!warnings.some(isVoiding)) warnings.push(...ofOwnCode);
  }
  const alone = pairings.filter(({ schedule, runs }) => schedule.oneAtATime && runs.every(({ failure }) => !failure));
  candidate.warnings.push(
    ...(await loadedCodeDoubts(loads, copies, suite.loan, builder.hasBuilt)),
    ...(alone.length > 0 ? [doubt("one_at_a_time", formatNames(alone.map(labelOfPairing)))] : []),
    ...commandWarnings(request),
    ...timeWarnings(finished.size, twins.length, request),
  );
  await saveReports();
  const names: Compared["names"] = [copies[0].name, copies[1].name];
  return { folder, names, copies, baseline, candidate, pairings, rowsJudged: rowsJudged() };
}
