// From two revisions to two reports, measured in turns.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { RunCaller } from "../../engine/base/caller.ts";
import { formatCount } from "../../engine/base/count.ts";
import { type Doubt, doubt, findDoubt, isVoiding } from "../../engine/base/doubt.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { keyOf, labelOf, type Report, type Result } from "../../engine/formats/report.ts";
import { itemsOf, type Shard } from "../../engine/formats/shard.ts";
import { type PairedOptions, Pairing, USUAL_VERDICT_MS } from "../../engine/gate/pairing.ts";
import { longestForkMs, measureSuite } from "../../engine/gate/suite.ts";
import { identityOf, type Side } from "../../engine/harness/define/side.ts";
import { newRun } from "../../engine/harness/measure/run.ts";
import { emptyReport } from "../../engine/harness/result/environment.ts";
import { resultOf, resultOfBroken } from "../../engine/harness/result/result.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { judgeAgainstFirst } from "../../reports/judge/against_first.ts";
import { worstFirst } from "../../reports/judge/compare_reports.ts";
import { formatChange, formatDurationMs, formatNames } from "../../reports/render/numbers.ts";
import { commandWarnings, resultsReader } from "../bench/commands.ts";
import { type Affected, findAffected } from "./affected.ts";
import { loadedCodeDoubts, loadsOf, ownCodeDoubts } from "./loaded_code.ts";
import { needsOf, resultsOf } from "./pair_results.ts";
import { serviceMachine } from "./service/service_machine.ts";
import type { Prepared, Wanted } from "./sides/prepare.ts";
import type { Revision } from "./sides/revision.ts";
import type { Twins } from "./sides/twins.ts";

/** A run this far past its total budget says why. */
const OVERRUN_TO_MENTION = 1.1;

/** Both sides, ready to be measured. */
export interface Sides {
  originals: Revision[];
  prepared: Prepared;
  suite: Twins;
  wanted: Wanted;
}

export interface Terms {
  thresholdPercent: number;
  budgetMs: number | undefined;
  /** From the tool's start. */
  totalBudgetMs: number | undefined;
  jobs: number | undefined;
  shard: Shard | undefined;
  affected: boolean;
  accept: string[];
  failsFast?: boolean;
}

export interface Compared {
  baseline: Report;
  candidate: Report;
  pairings: Pairing[];
  /** With those of the other shards. */
  rowsJudged: number;
  /** What the comparison says of the changed code. */
  listing: Affected["listing"] | undefined;
}

async function reportOf({ folder, commit }: Revision, { selection }: Wanted, signal: AbortSignal): Promise<Report> {
  const report = await emptyReport(folder, selection.nodeArgs, signal);
  return commit ? { ...report, commit, environment: { ...report.environment, dirty: false } } : report;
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

function timeDoubts(done: number, all: number, totalBudgetMs: number | undefined, signal: AbortSignal): Doubt[] {
  if (signal.aborted || done < all) return [doubt("interrupted", `after ${done} of ${all} benchmarks`)];
  if (totalBudgetMs === undefined || performance.now() < OVERRUN_TO_MENTION * totalBudgetMs) return [];
  return [doubt("over_budget", formatDurationMs(performance.now()))];
}

/** Keeps both reports in `folder` as they grow. */
export async function compareRevisions(
  sides: Sides,
  terms: Terms,
  folder: string,
  caller: RunCaller,
): Promise<Compared> {
  const { originals, prepared, suite, wanted } = sides;
  const { copies, builder } = prepared;
  const { thresholdPercent, budgetMs, totalBudgetMs, jobs, shard, accept } = terms;
  const { signal, progress } = caller;
  const ofShard = <Item>(items: Item[]): Item[] => itemsOf(shard ?? { index: 1, count: 1 }, items);
  const twins = ofShard(suite.twins);
  const baseline = { ...(await reportOf(originals[0], wanted, signal)), shard };
  const candidate = { ...(await reportOf(originals[1], wanted, signal)), shard, warnings: [...suite.doubts] };
  const finished = new Map<Side, Result[][]>();
  const pairing = randomUUID();
  async function saveReports(): Promise<void> {
    const resultsAt = (at: number): Result[] =>
      twins.flatMap(([, side]) => finished.get(side)?.[at] ?? []).map((result) => ({ ...result, pairing }));
    baseline.results = [...ofShard(suite.removed).map((side) => resultOf(newRun(side))), ...resultsAt(0)];
    candidate.results = [...ofShard(suite.broken).map(resultOfBroken), ...resultsAt(1)];
    await caller.keepJson(join(folder, "baseline", "baseline.report.json"), baseline);
    await caller.keepJson(join(folder, "candidate", "candidate.report.json"), candidate);
  }

  const affected = terms.affected ? await findAffected(twins, prepared, originals[1], caller) : undefined;
  const unaffected = affected?.unaffected ?? new Map();
  for (const twin of twins.filter(([, side]) => unaffected.has(side)))
    finished.set(
      twin[1],
      twin.map((side) => [{ ...resultOf(newRun(side)), unaffected: true }]),
    );
  await saveReports();

  const timed = twins.filter(([, side]) => !unaffected.has(side));
  const rowsOf = ({ rows }: Pairing): number => Math.max(1, rows.flat().length);
  const rowsJudged = (): number => suite.twins.length - twins.length + sum(pairings.map(rowsOf));
  const { service } = wanted.commands;
  const served = service && (await serviceMachine(service, copies, signal));
  const options: PairedOptions = {
    machine: served?.machine,
    failsFast: terms.failsFast,
    judge: judgeAgainstFirst,
    gate: true,
    thresholdPercent,
    budgetMs,
    jobs,
    accept,
    readResults: resultsReader(wanted.commands, wanted.selection),
    longestForkMs: longestForkMs(totalBudgetMs, timed.length),
    signal,
  };
  const pairings: Pairing[] = timed.map(
    (twin, at) => new Pairing(twin, { ...options, rowsElsewhere: () => rowsJudged() - rowsOf(pairings[at]) }),
  );
  if (totalBudgetMs === undefined) caller.startBar(pairings.length, budgetMs ?? USUAL_VERDICT_MS);
  else caller.startBar(1, totalBudgetMs - performance.now(), "the budget");
  await measureSuite(pairings, {
    untilMs: totalBudgetMs,
    signal,
    beforeTurn: (one) => progress(`[${pairings.indexOf(one) + 1}/${pairings.length}] ${labelOfPairing(one)}`),
    rebuildFor: (one) => builder.provide(needsOf(one, copies)),
    async afterTurn(one) {
      const { side } = one.runs[1];
      if (one.pairs === 0 && !one.decided) return;
      progress(finished.has(side) ? `${labelOfPairing(one)}: ${outcomeOf(one)}` : `    ${outcomeOf(one)}`);
      if (totalBudgetMs === undefined && !finished.has(side)) caller.endStep();
      finished.set(side, await resultsOf(one, prepared, suite, originals[1]));
      await saveReports();
    },
  });

  const loads = [...unaffected.values(), ...pairings.flatMap(({ runs }) => loadsOf(runs))];
  const ofOwnCode = ownCodeDoubts(loads, copies, suite.loan);
  for (const [side, [, results]] of finished) {
    for (const { warnings } of side.command ? [] : results) if (!warnings.some(isVoiding)) warnings.push(...ofOwnCode);
  }
  const alone = pairings.filter(({ schedule, runs }) => schedule.oneAtATime && runs.every(({ failure }) => !failure));
  const unpinned = pairings.filter(({ isUnpinned }) => isUnpinned).map(labelOfPairing);
  candidate.warnings.push(
    ...(unpinned.length > 0 ? [doubt("unpinned", formatNames(unpinned))] : []),
    ...(await loadedCodeDoubts(loads, copies, suite.loan, builder.hasBuilt)),
    ...(alone.length > 0 ? [doubt("one_at_a_time", formatNames(alone.map(labelOfPairing)))] : []),
    ...(served?.warnings ?? []),
    // A route that neither side has lacks a row of the baseline's to carry its doubt.
    ...pairings.flatMap(({ resultsBySide: [before, after] }) =>
      after
        .filter((result) => !before.some((other) => keyOf(other) === keyOf(result)))
        .flatMap(({ warnings }) => findDoubt(warnings, "failing_route") ?? []),
    ),
    ...commandWarnings(wanted.commands),
    ...timeDoubts(finished.size, twins.length, totalBudgetMs, signal),
  );
  await saveReports();
  return { baseline, candidate, pairings, rowsJudged: rowsJudged(), listing: affected?.listing };
}
