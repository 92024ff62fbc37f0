// Which of a file's texts are still only bytes, at some place in a loop.
import { fieldNames, localOf, type Schema } from "../../job/schema.ts";
import { declarations } from "./fragment.ts";

export class TextCells {
  /** By field, the code for its cell. */
  readonly #cells: ReadonlyMap<string, string>;
  readonly #decoded: string[];

  constructor(cells: ReadonlyMap<string, string> = new Map(), decoded: string[] = []) {
    this.#cells = cells;
    this.#decoded = decoded;
  }

  cellOf(name: string): string | undefined {
    return this.#cells.get(name);
  }

  codeOf(name: string): string {
    return this.#lacksLocal(name) ? `lines.textAt(${this.cellOf(name)})` : localOf(name);
  }

  /** Declares the locals of these fields, where they have none yet. */
  decoding(names: string[]): { code: string; after: TextCells } {
    const due = [...new Set(names)].filter((name) => this.#lacksLocal(name));
    const code = declarations(due, (name) => this.codeOf(name));
    return { code, after: new TextCells(this.#cells, [...this.#decoded, ...due]) };
  }

  /** After an operator that gives these fields new values, and emits this schema. */
  passing(replaced: string[], schema: Schema): TextCells {
    const kept = fieldNames(schema).filter((name) => !replaced.includes(name));
    return new TextCells(new Map([...this.#cells].filter(([name]) => kept.includes(name))), this.#decoded);
  }

  #lacksLocal(name: string): boolean {
    return this.#cells.has(name) && !this.#decoded.includes(name);
  }
}
