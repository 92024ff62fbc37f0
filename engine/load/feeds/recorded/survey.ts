// What a whole log holds, of which a trial sends only the start.
import { setImmediate } from "node:timers/promises";
import { type Doubt, doubt } from "../../../base/doubt.ts";
import type { RouteSample } from "../../../formats/pipeline_sample.ts";
import { sum } from "../../../stats/estimate.ts";
import { Tally } from "../../../tables/tally.ts";
import { OTHER_ROUTES } from "../../routes/route_ledger.ts";
import { routeNamer } from "../../routes/route_names.ts";
import { type Recording, readRequests } from "./requests.ts";

const MINUTE_MS = 60_000;
const MOST_COUNTED_ROUTES = 1000;
/** A route is missed if it has this share of the log, and so many of a trial's requests would have been its own. */
const MISSED = { share: 0.01, rows: 8 };

export interface Survey {
  /** The requests a second in the busiest minute, or in the whole of a shorter file. Undefined if it has no times. */
  busiestRate: number | undefined;
  shares: Map<string, number>;
}

/** `patterns` name routes. */
export async function surveyOf(
  path: string,
  recording: Recording,
  patterns: string[],
  signal: AbortSignal,
  mostRows = Number.POSITIVE_INFINITY,
): Promise<Survey> {
  const nameOf = routeNamer(patterns);
  const byRoute = new Map<string, number>();
  const byMinute = new Map<number, number>();
  const span = { fromMs: Number.POSITIVE_INFINITY, toMs: Number.NEGATIVE_INFINITY, rows: 0, busiest: 0 };
  for await (const rows of readRequests(path, recording, new Tally())) {
    span.rows += rows.length;
    for (const { method, path: target, time } of rows) {
      const route = nameOf(String(method), String(target));
      if (byRoute.size < MOST_COUNTED_ROUTES || byRoute.has(route)) byRoute.set(route, (byRoute.get(route) ?? 0) + 1);
      if (typeof time !== "number") continue;
      const minute = Math.floor(time / MINUTE_MS);
      const count = (byMinute.get(minute) ?? 0) + 1;
      byMinute.set(minute, count);
      span.busiest = Math.max(span.busiest, count);
      span.fromMs = Math.min(span.fromMs, time);
      span.toMs = Math.max(span.toMs, time);
    }
    await setImmediate();
    if (signal.aborted) return { busiestRate: undefined, shares: new Map() };
    if (span.rows >= mostRows) break;
  }
  const spanMs = span.toMs - span.fromMs;
  const rate = spanMs < MINUTE_MS ? (1000 * span.rows) / spanMs : (1000 * span.busiest) / MINUTE_MS;
  return {
    busiestRate: spanMs >= 1000 ? rate : undefined,
    shares: new Map([...byRoute].map(([route, count]) => [route, count / span.rows])),
  };
}

/** `sent` are the routes of the trial that an answer rests on. */
export function doubtsOfMix({ shares }: Survey, sent: RouteSample[] = []): Doubt[] {
  const names = sent.map(({ route }) => route);
  const least = Math.max(MISSED.share, MISSED.rows / sum(sent.map(({ sent_rows }) => sent_rows)));
  const missed = [...shares].filter(([route, share]) => share >= least && !names.includes(route));
  if (missed.length === 0 || names.includes(OTHER_ROUTES)) return [];
  const percent = Math.round(100 * sum(missed.map(([, share]) => share)));
  return [doubt("unsent_routes", missed.map(([route]) => route).join(", "), String(percent))];
}
