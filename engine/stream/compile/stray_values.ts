// Counts the values that an aggregate's code leaves out because they are no numbers: one would make its result NaN.

import { formatCount } from "../../base/count.ts";
import { type Doubt, doubt } from "../../base/doubt.ts";
import { quoted } from "../../tables/tally.ts";

/** Takes the index of the aggregate. */
export type LeaveOut = (rowId: number, aggregate: number, value: unknown) => void;

interface Strays {
  count: number;
  first: string;
}

/** The counts are put in `kept`, for a checkpoint to hold. */
export function strayValues(
  operator: string,
  aggregates: { name: string }[],
  kept: object & { strays?: Record<number, Strays> },
): { leaveOut: LeaveOut; warnings(): Doubt[] } {
  return {
    leaveOut(rowId, aggregate, value) {
      kept.strays ??= {};
      kept.strays[aggregate] ??= { count: 0, first: `${quoted(String(value))} in row ${rowId + 1}` };
      kept.strays[aggregate].count++;
    },
    warnings: () =>
      Object.entries(kept.strays ?? {}).map(([aggregate, { count, first }]) => ({
        ...doubt("not_a_number", operator, formatCount(count, "value"), aggregates[Number(aggregate)].name, first),
        count,
      })),
  };
}
