// Finds the row whose time is ahead of the most rows after it, as one with a wrong year or zone is.

import { formatCount } from "../base/count.ts";
import { type Doubt, doubt } from "../base/doubt.ts";
import { shownTime } from "./time_parser.ts";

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

export function leadWarnings({ worst, rowsBehind }: Leads, source: string): Doubt[] {
  const standsOut = worst.rowsBehind >= MANY_ROWS || worst.rowsBehind * 2 > rowsBehind;
  if (!standsOut || worst.timeMs <= worst.firstBehindMs) return [];
  const { rowId, timeMs, rowsBehind: count, firstBehindMs } = worst;
  const row = `${rowId + 1} of ${source}`;
  return [
    { ...doubt("row_ahead", row, shownTime(timeMs), formatCount(count, "row"), shownTime(firstBehindMs)), count },
  ];
}
