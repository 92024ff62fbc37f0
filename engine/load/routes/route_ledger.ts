// Accounts for the measured rows of each route.
import { addSparse, countSparse, type SparseCounts } from "../latency_counts.ts";
import { addToStretches, emptyStretches, mergeStretches, type Stretches } from "../stretches.ts";

export const MOST_ROUTES = 50;
export const OTHER_ROUTES = "other routes";
/** Which routes are the rarest shows only at the end, so more are told apart until then. */
const MOST_TRACKED = 1000;

export interface RouteTally extends Stretches {
  sent: number;
  failed: number;
  latencies: SparseCounts;
  /** From when each row that has ended was sent, which leaves Weir's own lateness out. */
  totalUs: number;
}

export type RouteTallies = Map<string, RouteTally>;

function sumOf(tallies: RouteTally[]): RouteTally {
  const all: RouteTally = { sent: 0, failed: 0, latencies: new Map(), totalUs: 0, ...mergeStretches(tallies) };
  for (const { sent, failed, latencies, totalUs } of tallies) {
    all.sent += sent;
    all.failed += failed;
    all.totalUs += totalUs;
    addSparse(all.latencies, latencies);
  }
  return all;
}

/** The routes of all these parts, the commonest first, with the rarest as one. Those in `kept` keep their names. */
export function joinRoutes(parts: RouteTallies[], kept: string[] = []): RouteTallies {
  const names = [...new Set(parts.flatMap((part) => [...part.keys()]))];
  const all = names.map((name) => [name, sumOf(parts.flatMap((part) => part.get(name) ?? []))] as const);
  const rank = ([name, { sent }]: (typeof all)[number]): number =>
    name === OTHER_ROUTES ? -1 : kept.includes(name) ? Number.MAX_SAFE_INTEGER : sent;
  all.sort((a, b) => rank(b) - rank(a));
  if (all.length <= MOST_ROUTES) return new Map(all);
  const rest = all.splice(MOST_ROUTES - 1).map(([, tally]) => tally);
  return new Map([...all, [OTHER_ROUTES, sumOf(rest)]]);
}

export class RouteLedger {
  readonly tallies: RouteTallies = new Map();
  /** Whether two rows of one route, and one in ten of them, have taken too long. */
  hasOverdueRoute = false;
  readonly #open = new Map<number, { tally: RouteTally; sentUs: number }>();
  readonly #overdue = new Map<RouteTally, number>();

  sent(id: number, route: string, sentUs: number): void {
    const name = this.tallies.size < MOST_TRACKED || this.tallies.has(route) ? route : OTHER_ROUTES;
    const tally = this.tallies.get(name) ?? {
      sent: 0,
      failed: 0,
      latencies: new Map(),
      totalUs: 0,
      ...emptyStretches(),
    };
    if (tally.sent++ === 0) this.tallies.set(name, tally);
    this.#open.set(id, { tally, sentUs });
  }

  /** `dueUs` counts from the trial's start. */
  received(id: number, dueUs: number, latencyUs: number, atUs: number, isOverdue: boolean): void {
    const tally = this.#end(id, atUs);
    if (tally === undefined) return;
    countSparse(tally.latencies, latencyUs);
    addToStretches(tally, dueUs, dueUs, latencyUs);
    if (!isOverdue) return;
    const overdue = (this.#overdue.get(tally) ?? 0) + 1;
    this.#overdue.set(tally, overdue);
    this.hasOverdueRoute ||= overdue > Math.max(1, tally.sent / 10);
  }

  failed(id: number, atUs: number): void {
    const tally = this.#end(id, atUs);
    if (tally !== undefined) tally.failed++;
  }

  #end(id: number, atUs: number): RouteTally | undefined {
    const row = this.#open.get(id);
    if (row !== undefined) row.tally.totalUs += atUs - row.sentUs;
    this.#open.delete(id);
    return row?.tally;
  }
}
