// A bracket for each set of parameters, and then the least value of one that sustains a need.

import { join } from "node:path";
import { accepting } from "../../engine/base/doubt.ts";
import type { Bracket, Capacity, Sizing } from "../../engine/formats/capacity.ts";
import { emptyReport } from "../../engine/harness/result/environment.ts";
import { doubtsOfMix, type Survey, surveyOf } from "../../engine/load/feeds/recorded/survey.ts";
import { nextValue, scalingOf, sizingOf } from "../../engine/load/search/sizing.ts";
import { type TrialRequest, targetName } from "../../engine/targets/request.ts";
import { explainLimit } from "./explain_limit.ts";
import { type Bracketing, findBracket } from "./find_bracket.ts";
import { type SearchRun, type Subject, searchTrial } from "./search_trial.ts";

export interface CapacitySearch extends Subject {
  paramSets: TrialRequest["params"][];
  bracketing: Bracketing;
  /** The one parameter that has several values, if they are counts. */
  parameter: string | undefined;
  /** The rate that it is to be sized for. */
  need: number | undefined;
  explain: boolean;
}

type SizeSought = { parameter: string; need: number; brackets: Bracket[] };

async function findSize({ request, confirmMs }: Subject, sought: SizeSought, run: SearchRun): Promise<Sizing> {
  const { parameter, need } = sought;
  const trials: Sizing["trials"] = [];
  const search = { ...sought, tried: trials };
  for (let value = nextValue(search); value !== undefined && !run.signal.aborted; value = nextValue(search)) {
    run.progress(`Trying the need with ${parameter}=${value}`);
    const subject = { request: { ...request, params: { ...request.params, [parameter]: value } }, confirmMs };
    const trial = await searchTrial(subject, { rate: need, purpose: "confirm" }, `need-${value}`, run);
    if (trial === undefined) break;
    trials.push({ value, ...trial });
    if (trial.driver_limited && !trial.keeps_up)
      return { ...sizingOf(search), value: null, reason: trial.reason, trials };
  }
  const unsettled = run.signal.aborted ? { value: null, reason: "the search was interrupted" } : {};
  return { ...sizingOf(search), ...unsettled, trials };
}

/** capacity.json is kept after each bracket, so that an interrupt loses only the one in hand. */
export async function findCapacity(search: CapacitySearch, run: SearchRun): Promise<Capacity> {
  const { request, paramSets, bracketing, confirmMs, parameter, need, explain } = search;
  const { signal, progress } = run;
  const { commit, environment } = await emptyReport(".", [], signal);
  const target = targetName(request);
  const brackets: Bracket[] = [];
  let busiest: number | undefined;

  async function kept(sizing?: Sizing): Promise<Capacity> {
    const { params, failure, ...first } = brackets[0];
    const capacity: Capacity = {
      kind: "capacity",
      version: 1,
      target,
      commit,
      environment,
      p99_limit_ms: request.plan.p99LimitMs,
      busiest_minute_rows_per_second: busiest,
      ...first,
      brackets,
      scaling: parameter === undefined || bracketing.rates ? undefined : scalingOf(brackets, parameter),
      sizing,
    };
    await run.keepJson(join(run.folder, "capacity.json"), capacity);
    return capacity;
  }

  const subjects = paramSets.map((params) => ({
    request: { ...request, params },
    confirmMs,
    mayLengthen: search.mayLengthen,
  }));
  for (const subject of subjects) {
    if (signal.aborted && brackets.length > 0) break;
    const settings = Object.entries(subject.request.params).map((entry) => entry.join("="));
    progress(`Searching ${[target, ...settings].join(" ")}`);
    const bracket = await findBracket(subject, bracketing, `${brackets.length + 1}-`, run);
    brackets.push(bracket);
    await kept();
    if (!explain || signal.aborted) continue;
    const failedRate = bracket.unsustainable_rows_per_second;
    if (failedRate === null) progress("No rate failed, so there is nothing to explain.");
    else bracket.diagnosis = await explainLimit(subject, failedRate, `explain-${brackets.length}`, run);
  }
  const { path = "", options } = request.from ?? {};
  const survey = options?.recording && (await surveyOf(path, options.recording, request.routes ?? [], signal));
  busiest = survey?.busiestRate;
  for (const bracket of survey ? brackets : []) {
    const sent = bracket.trials.flatMap(({ keeps_up, sample }) => (keeps_up ? (sample.routes ?? []) : []));
    const longest = [
      ...new Map(sent.sort((a, b) => a.sent_rows - b.sent_rows).map((one) => [one.route, one])).values(),
    ];
    bracket.warnings = [
      ...(bracket.warnings ?? []),
      ...accepting(doubtsOfMix(survey as Survey, longest), run.accepted),
    ];
  }
  if (need === undefined || parameter === undefined) return kept();
  return kept(await findSize(subjects[0], { parameter, need, brackets }, run));
}
