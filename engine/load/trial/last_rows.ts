// The end of a trial: wait for the rows on their way, close the input, and see what that still brings.
import { nowUs } from "../../runtime/clock.ts";
import type { Link } from "./link.ts";
import { floodOf } from "./patience.ts";

/** With no answer for this long at the end, what is missing is held back or lost. */
const QUIET_MS = 500;
/** Rows that come this soon after the input is closed were waiting for that. */
const RELEASE_MS = 250;
/** Silence is called loss this much before the wait runs out, which would call the rows unfinished. */
const MARGIN_MS = 50;

const allBack = ({ ledger }: Link): boolean => ledger.counts.unique >= ledger.counts.sent;

/** Only silence tells a server's lost rows from its slow ones, and rows that others came after are surely lost. */
function silenceMs({ ledger, target, plan }: Link, endUs: number): number {
  const overtaken = ledger.total.latestDueUs >= endUs - QUIET_MS * 1000 && !target.completed;
  return target.end || overtaken || !plan.expectsAll ? QUIET_MS : Math.min(plan.timeoutMs, plan.drainMs) - MARGIN_MS;
}

async function closeInput(link: Link): Promise<void> {
  const { ledger, target, plan } = link;
  const rowsBefore = ledger.counts.unique;
  const lastBeforeUs = link.heardUs;
  const closingUs = nowUs();
  const flood = (): string | undefined => (link.overdue(closingUs) ? floodOf(link) : undefined);
  const enough = (): boolean => (allBack(link) && link.quietFor(QUIET_MS, closingUs)) || flood() !== undefined;
  await link.endInput(allBack(link) ? QUIET_MS : plan.drainMs, enough);
  const rows = ledger.counts.unique - rowsBefore;
  if (rows > 0 && link.owesAll && link.heardUs - closingUs < RELEASE_MS * 1000)
    link.state.held = { rows, lateUs: link.heardUs - lastBeforeUs };
  if (target.end === undefined || link.input === "closed" || allBack(link)) return;
  const hung = link.quietFor(plan.drainMs)
    ? "it hung: it neither answered nor ended once its input was closed"
    : undefined;
  const cause = flood() ?? hung;
  if (cause !== undefined) link.fail(cause);
}

/** `endUs` is when the offer ended. Returns whether the target gave all that it was going to. */
export async function awaitLastRows(link: Link, endUs: number): Promise<boolean> {
  // What a service still holds would slow the next trial, so each row is awaited until it is done, has timed out or is lost.
  if (link.target.replies) {
    const patienceMs = link.plan.timeoutMs + QUIET_MS;
    return link.until(() => allBack(link) || link.quietFor(patienceMs, endUs), link.plan.drainMs + patienceMs);
  }
  const closes = link.target.end !== undefined;
  // A window that is still open would only age meanwhile, and read as a backlog.
  const closesAtOnce = closes && !link.owesAll;
  const settled = await link.until(
    () => closesAtOnce || allBack(link) || link.quietFor(silenceMs(link, endUs), endUs),
    link.plan.drainMs,
  );
  if (settled && !link.stopped && link.input === "open") await closeInput(link);
  return settled && !(closes && link.input === "ended" && !allBack(link));
}
