// Whether each route kept up. A rare one can fall behind without moving any figure of the whole.
import { formatCount } from "../../base/count.ts";
import { asNote, type Doubt, doubt } from "../../base/doubt.ts";
import type { RouteSample } from "../../formats/pipeline_sample.ts";
import { BACKLOG_LIMIT_MS_PER_SECOND, ROUTE } from "../../stats/thresholds.ts";
import { backlogOf, steadyClimbOf } from "../backlog.ts";
import { denseOf } from "../latency_counts.ts";
import { percentileMs, toHistogram } from "../latency_histogram.ts";
import { stretchesOf } from "../stretches.ts";
import type { TrialPlan } from "../trial/plan.ts";
import type { RouteTallies, RouteTally } from "./route_ledger.ts";

const NAMED_ROUTES = 3;

/** A few requests that come in a bunch queue for a while too, so the climb must be steady or long. */
function growthOf(tally: RouteTally): number {
  const stretches = stretchesOf(tally);
  const means = stretches.map(({ mean }) => mean);
  const steady = steadyClimbOf(means);
  if (steady !== undefined || means.length < ROUTE.leastRows) return (steady ?? 0) * 1000;
  const growth = backlogOf(tally).growthMsPerSecond ?? 0;
  const riseUs = (growth / 1000) * (means[means.length - 1].dueUs - means[0].dueUs);
  const quickestUs = Math.min(...stretches.map(({ quickest }) => quickest.latencyUs));
  return riseUs >= ROUTE.longClimb * quickestUs ? growth : 0;
}

function throughputOf(tally: RouteTally, rows: number): number | null {
  const endsUs = stretchesOf(tally).flatMap(({ quickest, slowest }) =>
    [quickest, slowest].map(({ dueUs, latencyUs }) => dueUs + latencyUs),
  );
  const spanUs = Math.max(...endsUs) - Math.min(...endsUs);
  return spanUs > 0 ? ((rows - 1) * 1e6) / spanUs : null;
}

/** Among a route's few rows, a share that the whole may have is passed by chance. */
function failsTooOften({ sent, failed }: RouteTally, maxErrorShare: number): boolean {
  const allowed = maxErrorShare * sent;
  return failed > allowed + 3 * Math.sqrt(allowed) && (failed > 1 || failed === sent);
}

/** How many of its requests are under way at a time, on average. One that hardly ever overlaps itself has no queue. */
export function overlapOf({ rate_rows_per_second, mean_ms }: RouteSample): number {
  return (rate_rows_per_second * (mean_ms ?? 0)) / 1000;
}

function routeOf(route: string, tally: RouteTally, plan: TrialPlan, offeredUs: number): RouteSample {
  const histogram = toHistogram(denseOf(tally.latencies));
  const ended = histogram.totalCount + tally.failed;
  const p99_ms = percentileMs(histogram, 99);
  const p99_limit_ms = plan.routeLimitsMs?.get(route) ?? plan.p99LimitMs;
  const growth = growthOf(tally);
  let reason: string | null = null;
  if (failsTooOften(tally, plan.maxErrorShare))
    reason = `${tally.failed} of its ${formatCount(tally.sent, "row")} failed`;
  else if (growth >= BACKLOG_LIMIT_MS_PER_SECOND) reason = `its backlog grows by ${Math.round(growth)} ms a second`;
  else if ((p99_ms ?? 0) > p99_limit_ms)
    reason = `its p99 of ${Math.round(p99_ms ?? 0)} ms is over the objective of ${p99_limit_ms} ms`;
  return {
    route,
    sent_rows: tally.sent,
    rate_rows_per_second: (tally.sent * 1e6) / offeredUs,
    throughput_rows_per_second: throughputOf(tally, histogram.totalCount),
    failed_rows: tally.failed,
    mean_ms: ended > 0 ? tally.totalUs / ended / 1000 : null,
    p50_ms: percentileMs(histogram, 50),
    p95_ms: percentileMs(histogram, 95),
    p99_ms,
    max_ms: percentileMs(histogram, 100),
    p99_limit_ms,
    backlog_growth_ms_per_second: growth,
    keeps_up: reason === null && (tally.sent < ROUTE.leastRows ? null : true),
    reason,
  };
}

/** The slowest first. */
export function routesOf(tallies: RouteTallies, plan: TrialPlan, offeredUs: number): RouteSample[] {
  const routes = [...tallies].map(([route, tally]) => routeOf(route, tally, plan, offeredUs));
  const slownessOf = ({ p99_ms }: RouteSample): number => p99_ms ?? Number.MAX_VALUE;
  return routes.sort((a, b) => slownessOf(b) - slownessOf(a));
}

/** The one that is furthest past its objective, or else nearest to it. */
export function worstRoute(routes: RouteSample[]): RouteSample | undefined {
  const strainOf = ({ p99_ms, p99_limit_ms }: RouteSample): number => (p99_ms ?? Number.MAX_VALUE) / p99_limit_ms;
  const failing = routes.filter(({ keeps_up }) => keeps_up === false);
  return (failing.length > 0 ? failing : routes).toSorted((a, b) => strainOf(b) - strainOf(a))[0];
}

export function doubtsOfRoutes(routes: RouteSample[], plan: TrialPlan): Doubt[] {
  const listed = (names: string[]): string =>
    names.slice(0, NAMED_ROUTES).join(", ") +
    (names.length > NAMED_ROUTES ? ` and ${names.length - NAMED_ROUTES} more` : "");
  const unseen = [...(plan.routeLimitsMs?.keys() ?? [])].filter((name) => !routes.some(({ route }) => route === name));
  const doubts = unseen.length > 0 ? [doubt("unseen_route", listed(unseen))] : [];
  const rare = routes.filter(({ keeps_up }) => keeps_up === null);
  if (rare.length === 0 || routes.length === 1) return doubts;
  const tooShort = doubt("rare_routes", listed(rare.map(({ route }) => route)));
  return [...doubts, rare.some((route) => overlapOf(route) >= ROUTE.mayQueue) ? tooShort : asNote(tooShort)];
}
