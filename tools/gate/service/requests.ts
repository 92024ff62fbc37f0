// The requests that both sides of a service get: the start of the load, and a few more of each route that is rare in it.

import type { Doubt } from "../../../engine/base/doubt.ts";
import { groupBy } from "../../../engine/base/group_by.ts";
import { generatedRows } from "../../../engine/load/feeds/feed.ts";
import { replayedFile } from "../../../engine/load/feeds/replay.ts";
import { MOST_ROUTES, OTHER_ROUTES } from "../../../engine/load/routes/route_ledger.ts";
import type { PlainRow } from "../../../engine/tables/row_file.ts";
import type { TrialRequest } from "../../../engine/targets/request.ts";

/** So many rows of a file are searched for routes, and so many of its first are kept. */
const ROWS = { searched: 500_000, kept: 10_000 };
const LEAST_OF_A_ROUTE = 8;
const MOST_OTHER_ROUTES = 500;
const PAYLOAD_CHARACTERS = 256;

export interface Requests {
  /** About so many, in the load's order. */
  listOf(count: number): PlainRow[];
  routeOf(row: PlainRow): string;
  warnings: Doubt[];
}

export async function requestsOf(from: TrialRequest["from"], nameOf: (row: PlainRow) => string): Promise<Requests> {
  const pass = from && (await replayedFile(from.path, from.options)).open();
  const opening: PlainRow[] = [];
  const seen = new Map<string, { count: number; examples: PlainRow[] }>();
  let searched = 0;
  for await (const rows of pass?.batches ?? [
    Array.from({ length: ROWS.kept }, generatedRows(PAYLOAD_CHARACTERS)().take),
  ]) {
    for (const row of rows) {
      const name = nameOf(row);
      const route = seen.get(name) ?? { count: 0, examples: [] };
      if (route.count++ < LEAST_OF_A_ROUTE) route.examples.push(row);
      if (seen.size < ROWS.kept) seen.set(name, route);
      if (opening.length < ROWS.kept) opening.push(row);
    }
    searched += rows.length;
    if (searched >= ROWS.searched) break;
  }
  const commonest = [...seen].sort(([, a], [, b]) => b.count - a.count);
  const named = new Set(
    commonest.slice(0, seen.size > MOST_ROUTES ? MOST_ROUTES - 1 : MOST_ROUTES).map(([name]) => name),
  );
  const routeOf = (row: PlainRow): string => (named.has(nameOf(row)) ? nameOf(row) : OTHER_ROUTES);
  // Of the routes that are judged as one, each is sent once.
  const examples = groupBy(
    commonest.flatMap(([name, route]) => (named.has(name) ? route.examples : route.examples.slice(0, 1))),
    routeOf,
  );

  function listOf(count: number): PlainRow[] {
    const first = Array.from({ length: count }, (_, at) => opening[at % opening.length]);
    const byRoute = groupBy(first, routeOf);
    const placed = first.map((row, at) => ({ row, place: at / count }));
    for (const [order, [route, own]] of [...examples].entries()) {
      const lacking =
        route === OTHER_ROUTES
          ? Math.min(MOST_OTHER_ROUTES, own.length)
          : LEAST_OF_A_ROUTE - (byRoute.get(route)?.length ?? 0);
      for (let at = 0; at < lacking; at++)
        placed.push({ row: own[at % own.length], place: (at + order / examples.size) / lacking });
    }
    return placed.sort((a, b) => a.place - b.place).map(({ row }) => row);
  }
  return { listOf, routeOf, warnings: pass?.warnings() ?? [] };
}
