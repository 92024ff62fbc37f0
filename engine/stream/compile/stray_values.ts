// Counts the values that an aggregate's code leaves out because they are no numbers: one would make its result NaN.

import { formatCount } from "../../base/count.ts";
import { type Doubt, doubt } from "../../base/doubt.ts";
import { quoted } from "../../tables/tally.ts";

/** Takes the index of the aggregate. */
export type LeaveOut = (rowId: number, aggregate: number, value: unknown) => void;

interface Strays {
  count: number;
  first: string;
  /** The first that has a digit, as "12 kg" has: a sum without it is wrong. A word such as "pending" is only missing. */
  amount?: string;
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
      const shown = (): string => `${quoted(String(value))} in row ${rowId + 1}`;
      const strays = kept.strays[aggregate] ?? { count: 0, first: shown() };
      if (/^[^#]*\d/.test(String(value))) strays.amount ??= shown();
      strays.count++;
      kept.strays[aggregate] = strays;
    },
    warnings: () =>
      Object.entries(kept.strays ?? {}).map(([aggregate, { count, first, amount }]) => ({
        ...doubt(
          amount ? "unread_amounts" : "not_a_number",
          operator,
          formatCount(count, "value"),
          aggregates[Number(aggregate)].name,
          amount ?? first,
        ),
        count,
      })),
  };
}
