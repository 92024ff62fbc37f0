// The one rule for every tool's exit code.
import { type Doubt, isDoubtCode, isVoiding } from "../../engine/base/doubt.ts";
import { DOUBTS } from "../../engine/base/doubt_table.ts";
import { InputError } from "../../engine/base/errors.ts";
import type { Argument } from "./arguments.ts";

/** Ok: it was measured, and is fine. Failed: it was measured, and is bad. */
export const Exit = { Ok: 0, Failed: 1, CouldNotTell: 2, Interrupted: 130 } as const;

/** What a tool found. */
export interface Outcome {
  /** Something is proven bad. */
  failed?: boolean;
  /** Those that the user has accepted only note. */
  doubts?: Doubt[];
}

export function exitCodeOf({ failed, doubts = [] }: Outcome): number {
  if (failed) return Exit.Failed;
  return doubts.some(isVoiding) ? Exit.CouldNotTell : Exit.Ok;
}

/** The last line of a run that could not tell. */
export function couldNotTell(doubts: Doubt[] = []): string {
  const codes = [...new Set(doubts.filter(isVoiding).map(({ code }) => code))].join(",");
  return `Weir could not tell, for the reasons above. To take the answer as it is, give --accept ${codes}`;
}

function readCodes(lists: string[], label: string): string[] {
  const codes = lists.flatMap((list) => list.split(",")).map((code) => code.trim().toLowerCase());
  const unknown = codes.find((code) => !isDoubtCode(code));
  if (unknown === undefined) return codes;
  const voiding = Object.entries(DOUBTS).flatMap(([code, { effect }]) => (effect === "voids" ? [code] : []));
  throw new InputError(`${label} knows no doubt "${unknown}". Those that void are: ${voiding.join(", ")}.`);
}

export const acceptFlag: Argument<string[]> = {
  kind: "option",
  description: "Give the answer in spite of these doubts",
  hint: "CODE,...",
  read: readCodes,
};
