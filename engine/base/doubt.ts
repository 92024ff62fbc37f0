// A doubt is a reason not to trust an answer. It is data, and travels with the answer in its `warnings`.
import { DOUBTS, type DoubtKind, OF_A_SCORE } from "./doubt_table.ts";

export type DoubtCode = keyof typeof DOUBTS;

export type Facts<Code extends DoubtCode> = Parameters<(typeof DOUBTS)[Code]["words"]>;

export interface Doubt {
  /** A `DoubtCode`. A stored file may also have one that Weir no longer gives. */
  code: string;
  message: string;
  /** The number of rows or cells that it is about. */
  count?: number | undefined;
  /** "notes" where it is left out. */
  effect?: DoubtKind["effect"] | undefined;
}

export function doubt<Code extends DoubtCode>(code: Code, ...facts: Facts<Code>): Doubt {
  const { effect, words, remedy }: DoubtKind = DOUBTS[code];
  const message = `${words(...(facts as never[]))} ${remedy}`.trim();
  return effect === "voids" ? { code, message, effect } : { code, message };
}

/** The message of a benchmark's doubt without one case's figures, where it has one. */
export function generalWordsOf(code: string): string | undefined {
  return Object.hasOwn(OF_A_SCORE, code) ? doubt(code as keyof typeof OF_A_SCORE).message : undefined;
}

export function isDoubtCode(code: string): code is DoubtCode {
  return Object.hasOwn(DOUBTS, code);
}

export function findDoubt(doubts: Doubt[] | undefined, code: DoubtCode): Doubt | undefined {
  return doubts?.find((one) => one.code === code);
}

export function isVoiding({ effect }: Doubt): boolean {
  return effect === "voids";
}

export function asNote(one: Doubt): Doubt {
  return isVoiding(one) ? { ...one, effect: "notes" } : one;
}

/** Those whose codes the user has accepted only note. */
export function accepting(doubts: Doubt[], accepted: readonly string[] = []): Doubt[] {
  return doubts.map((one) => (accepted.includes(one.code) ? asNote(one) : one));
}

/** The doubt, headed by the benchmark or the file that it is about. */
export function about(subject: string, one: Doubt): Doubt {
  return { ...one, message: `${subject}: ${one.message}` };
}

export function withoutRepeats(doubts: Doubt[]): Doubt[] {
  return [...new Map(doubts.map((one) => [one.message, one])).values()];
}
