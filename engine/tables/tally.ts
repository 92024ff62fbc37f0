// What a reader left out or had doubts about. Each kind is counted, and told once, by its first case.
import type { RunWarning } from "../formats/pipeline_sample.ts";

/** More would bury the figures, and a file can have a kind for each of its columns. */
const MAX_KINDS = 20;
const SHOWN_CHARACTERS = 60;

/** A user's text as a message shows it: in quotes, on one line, and short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);
}

/** "1 row", "2 rows". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

export class Tally {
  readonly #kinds = new Map<string, { code: string; count: number; describe(count: number): string }>();

  /** Cases with one code are counted apart if their `subject`, such as a column, differs. */
  add(code: string, describe: (count: number) => string, subject = ""): void {
    const key = `${code} ${subject}`;
    const known = this.#kinds.get(key);
    if (known !== undefined) known.count++;
    else if (subject === "" || this.#kinds.size < MAX_KINDS) this.#kinds.set(key, { code, count: 1, describe });
  }

  warnings(): RunWarning[] {
    return [...this.#kinds.values()].map(({ code, count, describe }) => ({ code, count, message: describe(count) }));
  }
}
