// What a reader left out or had doubts about. Each kind is counted, and told once, by its first case.
import { type Doubt, type DoubtCode, doubt, type Facts } from "../base/doubt.ts";

/** More would bury the figures, and a file can have a kind for each of its columns. */
const MAX_KINDS = 20;
const SHOWN_CHARACTERS = 60;

/** A user's text as a message shows it: in quotes, on one line, and short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);
}

export class Tally {
  readonly #kinds = new Map<string, { count: number; doubtOf(count: number): Doubt }>();

  /** Cases with one code are counted apart if their `subject`, such as a column, differs. */
  add<Code extends DoubtCode>(code: Code, facts: (count: number) => Facts<Code>, subject = ""): void {
    const key = `${code} ${subject}`;
    const known = this.#kinds.get(key);
    if (known !== undefined) known.count++;
    else if (subject === "" || this.#kinds.size < MAX_KINDS)
      this.#kinds.set(key, { count: 1, doubtOf: (count) => doubt(code, ...facts(count)) });
  }

  warnings(): Doubt[] {
    return [...this.#kinds.values()].map(({ count, doubtOf }) => ({ ...doubtOf(count), count }));
  }
}
