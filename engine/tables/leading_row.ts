// Finds the row whose time is ahead of the most rows after it, as one with a wrong year or zone is.
import type { RunWarning } from "../formats/pipeline_sample.ts";
import { counted } from "./tally.ts";
import { shownTime } from "./time_parser.ts";

/** The code of its warning, which in a job matters only where an operator has left out late rows. */
export const ROW_AHEAD = "row_ahead";

/** A row is named if it outran this many, or most of all that were behind. */
const MANY_ROWS = 100;

interface Lead {
  rowId: number;
  timeMs: number;
  rowsBehind: number;
  firstBehindMs: number;
}

export interface Leads {
  /** Of the row with the latest time so far. */
  latest: Lead;
  worst: Lead;
  rowsBehind: number;
}

export function noLeads(): Leads {
  const lead = { rowId: 0, timeMs: 0, rowsBehind: 0, firstBehindMs: 0 };
  return { latest: lead, worst: { ...lead }, rowsBehind: 0 };
}

export function noteLead({ latest }: Leads, rowId: number, timeMs: number): void {
  latest.rowId = rowId;
  latest.timeMs = timeMs;
  latest.rowsBehind = 0;
}

export function noteBehind(leads: Leads, timeMs: number): void {
  const { latest, worst } = leads;
  leads.rowsBehind++;
  if (++latest.rowsBehind === 1) latest.firstBehindMs = timeMs;
  if (latest.rowsBehind > worst.rowsBehind) Object.assign(worst, latest);
}

export function leadWarnings({ worst, rowsBehind }: Leads, source: string): RunWarning[] {
  const standsOut = worst.rowsBehind >= MANY_ROWS || worst.rowsBehind * 2 > rowsBehind;
  if (!standsOut || worst.timeMs <= worst.firstBehindMs) return [];
  const message =
    `Row ${worst.rowId + 1} of ${source} has the time ${shownTime(worst.timeMs)}, which is ahead of ${counted(worst.rowsBehind, "row")} after it, ` +
    `the first at ${shownTime(worst.firstBehindMs)}. If its time is wrong, mend it. If not, sort the rows by time.`;
  return [{ code: ROW_AHEAD, count: worst.rowsBehind, message }];
}
