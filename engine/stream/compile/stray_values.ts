// Counts the values that an aggregate's code leaves out because they are no numbers: one would make its result NaN.
import type { RunWarning } from "../../formats/pipeline_sample.ts";
import { counted, quoted } from "../../tables/tally.ts";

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
): { leaveOut: LeaveOut; warnings(): RunWarning[] } {
  return {
    leaveOut(rowId, aggregate, value) {
      kept.strays ??= {};
      kept.strays[aggregate] ??= { count: 0, first: `${quoted(String(value))} in row ${rowId + 1}` };
      kept.strays[aggregate].count++;
    },
    warnings: () =>
      Object.entries(kept.strays ?? {}).map(([aggregate, { count, first }]) => ({
        code: "not_a_number",
        count,
        message: `"${operator}" left ${counted(count, "value")} out of ${aggregates[Number(aggregate)].name} for being no number, first ${first}.`,
      })),
  };
}
