// Both sides run the candidate's benchmarks. What the baseline's own files declare tells which are new, and which gone.

import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Caller } from "../../../engine/base/caller.ts";
import { InputError } from "../../../engine/base/errors.ts";
import type { Catalogue, Declared } from "../../../engine/harness/define/discover.ts";
import { isSelected, type Selection, sidesOf } from "../../../engine/harness/define/select.ts";
import type { Side } from "../../../engine/harness/define/side.ts";
import { catalogueOf, filesIn, NO_CATALOGUE } from "../../bench/catalogue.ts";
import type { Copy } from "./revision.ts";

const pathOf = ({ folder, file }: Declared | Side): string => relative(folder, file);

/** A name has its file's path in front only where another file has it too, so the name within the file counts as well. */
function isSame(one: Declared | Side, other: Declared | Side): boolean {
  return (
    one.name === other.name ||
    (one.adaptedAs !== undefined && one.adaptedAs === other.adaptedAs && pathOf(one) === pathOf(other))
  );
}

export class Former {
  /** Its benchmark files, by their paths in the project. */
  files: string[] = [];
  /** Those of them that the candidate has changed or deleted. */
  changed: string[] = [];
  readonly #declared: Declared[] = [];
  readonly #broken = new Set<string>();
  readonly #listed = new Set<string>();
  readonly #baseline: Copy;
  readonly #selection: Selection;
  readonly #caller: Caller;

  constructor(baseline: Copy, selection: Selection, caller: Caller) {
    this.#baseline = baseline;
    this.#selection = selection;
    this.#caller = caller;
  }

  /** Call it before the baseline is lent any file. Unless `all` is set, only files that differ or are broken are loaded. */
  async read(candidate: Copy, named: string[], broken: Catalogue["broken"], all: boolean): Promise<void> {
    const { folder } = this.#baseline;
    const differs = (file: string): boolean => {
      const twin = join(candidate.folder, file);
      return !existsSync(twin) || !readFileSync(twin).equals(readFileSync(join(folder, file)));
    };
    this.files = (await filesIn(folder, named))
      .map((file) => join(file))
      .filter((file) => existsSync(join(folder, file)));
    this.changed = this.files.filter(differs);
    const wanted = [...this.changed, ...broken.map(({ file }) => file)];
    await this.#list(this.files.filter((file) => all || wanted.includes(file)));
  }

  async #list(files: string[]): Promise<void> {
    const unlisted = files.filter((file) => !this.#listed.has(file));
    if (unlisted.length === 0) return;
    const { declared, broken } = await catalogueOf(
      this.#baseline.folder,
      unlisted,
      this.#selection,
      this.#caller,
    ).catch((thrown): Catalogue => {
      if (!(thrown instanceof InputError)) throw thrown;
      const failure = { cause: thrown.message, location: null };
      return { ...NO_CATALOGUE, broken: unlisted.map((file) => ({ file, failure })) };
    });
    for (const file of unlisted) this.#listed.add(file);
    this.#declared.push(...declared);
    for (const { file, failure } of broken) {
      this.#broken.add(file);
      this.#caller.progress(`The baseline's own ${file} cannot be loaded: ${failure.cause}`);
    }
  }

  isBroken(file: string): boolean {
    return this.#broken.has(file);
  }

  hasSelectedIn(file: string): boolean {
    return this.#declared.some((one) => pathOf(one) === file && isSelected(one, this.#selection));
  }

  /** Whether the baseline's own files surely do not have this benchmark of the candidate's. */
  async lacks(side: Side): Promise<boolean> {
    // An unchanged file may declare a benchmark for each function that its side has.
    await this.#list(this.files.filter((file) => file === pathOf(side)));
    const mayHoldIt = (file: string): boolean => file === pathOf(side) || !existsSync(join(side.folder, file));
    return ![...this.#broken].some(mayHoldIt) && !this.#declared.some((one) => isSame(one, side));
  }

  /** Its selected benchmarks that are not among the candidate's, but for those of files that are broken there. */
  removedFrom(sides: Side[], broken: Catalogue["broken"]): Side[] {
    const selection = this.#selection;
    const selected = this.#declared.filter(
      (one) => isSelected(one, selection) && !broken.some(({ file }) => file === pathOf(one)),
    );
    // A parameter that -p names may be new in the candidate.
    const params = Object.entries(selection.params ?? {}).filter(([name]) =>
      selected.some(({ options }) => name in (options.params ?? {})),
    );
    const isKept = (own: Side): boolean =>
      sides.some((side) => isSame(own, side) && own.mode === side.mode && isDeepStrictEqual(own.params, side.params));
    return sidesOf(selected, { ...selection, params: Object.fromEntries(params) }).filter((own) => !isKept(own));
  }
}
