// Whether a change can reach a benchmark. A wrong skip would be a wrong pass, so any doubt means that it is timed.
import { basename } from "node:path";
import type { Side } from "../../harness/define/side.ts";
import { type Footprint, footprintsOf } from "./footprint.ts";
import { WHY_TIMED } from "./gaps.ts";
import { CODE } from "./syntax.ts";

export const TEST = /[._](test|spec|test-d|d)\.[cm]?[jt]sx?$/;

type Why = keyof typeof WHY_TIMED;

export interface Reach {
  /** It can run code that differs between the sides. */
  isReached: boolean;
  /** Why it must be timed all the same. */
  doubt?: Why;
  /** What it loads on each side, by the sources' paths. */
  files: string[][];
  /** The pieces that it can run, as `pieceOf` spells them. */
  pieces: Set<string>;
}

export interface Change {
  /** Each side's folder. */
  roots: string[];
  /** The files that differ, from there. */
  files: string[];
  /** They differ in no code, but at most in its types, comments or tests. */
  isCodeSame: boolean;
}

export interface Watcher {
  onFile(): void;
  signal: AbortSignal;
}

/** Sources and their builds, and a repository's own papers. */
const HARDLY_DATA =
  /(^|\/)(src|lib|dist|build|out)\/.*\.([cm]?[jt]sx?|map)$|^(README|CHANGELOG|\.github\/|\.changeset\/)/;
const SURELY_DATA = /fixture|sample|data|input/i;

/** Code that reads files may read any. But it hardly reads the project's own code, unless it names that or lists a folder. */
function mayRead({ words, listsFolders }: Footprint, changed: string[], isModule: (file: string) => boolean): boolean {
  const named = [...words];
  if (listsFolders) return changed.length > 0;
  const isCode = (file: string): boolean => CODE.test(file) && (isModule(file) || TEST.test(file));
  const isData = (file: string): boolean => !isCode(file) && (!HARDLY_DATA.test(file) || SURELY_DATA.test(file));
  return changed.some((file) => isData(file) || named.some((word) => word.endsWith(basename(file))));
}

function runsWhatDiffers(own: Footprint, other: Footprint): boolean {
  return own.setting !== other.setting || [...own.prints].some(([key, print]) => other.allPrints.get(key) !== print);
}

function whyUnseen({ command, isRemote }: Side): Why {
  if (command !== undefined) return "command";
  return isRemote ? "socket" : "look";
}

async function look(twins: Side[][], change: Change, isQuick: boolean, watcher: Watcher): Promise<Reach[]> {
  const sidesAt = (at: number): Side[] => twins.map((twin) => twin[at]);
  const bySide = await Promise.all(
    change.roots.map((root, at) => footprintsOf(sidesAt(at), { root, isQuick, ...watcher })),
  );
  const lists = new Set(bySide.flatMap((footprints) => [...footprints.values()].map(({ files }) => files)));
  const loaded = new Set([...lists].flat());
  const isModule = (file: string): boolean => change.roots.some((root) => loaded.has(`${root}/${file}`));
  return twins.map((twin) => {
    const both = twin.flatMap((side, at) => bySide[at].get(side) ?? []);
    const pieces = new Set(both.flatMap(({ prints }) => [...prints.keys()].map((key) => key.replace(/\n\d+$/, ""))));
    if (both.length < 2) return { files: [], pieces, isReached: false, doubt: whyUnseen(twin[1]) };
    const [before, after] = both;
    const files = [before.files, after.files];
    if (runsWhatDiffers(before, after) || runsWhatDiffers(after, before)) return { files, pieces, isReached: true };
    const gaps = [...before.gaps, ...after.gaps];
    const readsChanged = gaps.includes("files") && mayRead(after, change.files, isModule);
    const doubt = gaps.find((gap): gap is Why => gap in WHY_TIMED) ?? (readsChanged ? "data" : undefined);
    return { files, pieces, isReached: false, doubt };
  });
}

/** For each pair of twins. Where no code differs, a case is called only if what its file names leaves a doubt. */
export async function reachOf(twins: Side[][], change: Change, watcher: Watcher): Promise<Reach[]> {
  const adapted = twins.filter(([{ adaptedAs }]) => change.isCodeSame && adaptedAs !== undefined);
  const found = new Map<Side[], Reach>();
  for (const [at, reach] of (await look(adapted, change, true, watcher)).entries())
    if (!reach.isReached && reach.doubt === undefined) found.set(adapted[at], reach);
  const open = twins.filter((twin) => !found.has(twin));
  for (const [at, reach] of (await look(open, change, false, watcher)).entries()) found.set(open[at], reach);
  return twins.map((twin) => found.get(twin) as Reach);
}
