// Whether a change can reach a benchmark: on each side, what ran in a brief look and all that it names is gathered, and
// the two are compared. A wrong skip would be a wrong pass, so any doubt means yes.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { groupBy } from "../../base/group_by.ts";
import type { Side } from "../../harness/define/side.ts";
import type { Turn } from "../../harness/fork/protocol.ts";
import { asPath, buildFolder, sourcePath } from "../../runtime/build/build_folder.ts";
import { framesOf } from "../../runtime/build/source_map.ts";
import { type Gap, WHY_TIMED } from "./gaps.ts";
import { type FileLook, type Look, looksAt } from "./look.ts";
import { type Module, Program } from "./program.ts";
import type { Cutting, Unit } from "./units.ts";

export const CODE = /\.[cm]?[jt]sx?$/;
export const TEST = /[._](test|spec|test-d|d)\.[cm]?[jt]sx?$/;

/** What a benchmark can run on one side. */
interface Footprint {
  /** The print of each piece, by its file, its name and its place among those of that name. */
  prints: Map<string, string>;
  /** The same for the same packages. */
  packages: string;
  gaps: Set<Gap>;
  words: Set<string>;
  files: string[];
}

export interface Reach {
  /** It can run code that differs between the sides. */
  isReached: boolean;
  /** Why it must be timed all the same. */
  doubt?: keyof typeof WHY_TIMED;
  /** What it loads on each side, by the sources' paths. */
  files: string[][];
  /** The pieces that it can run, as `pieceOf` spells them. */
  pieces: Set<string>;
}

export function pieceOf(file: string, name: string): string {
  return `${file}\n${name}`;
}

function cuttingFor({ files }: Look, root: string): (path: string, text: string) => Cutting {
  const frames = groupBy(
    files.flatMap(({ stacks }) => stacks.flatMap(framesOf)),
    ({ file }) => asPath(file),
  );
  const places = [buildFolder(), root].flatMap((path) => [path, pathToFileURL(path).pathname]);
  const withoutPlace = (text: string): string =>
    text.includes("/") ? places.reduce((rest, place) => rest.replace(place, ""), text).replace(/\.weir-\w+/, "") : text;
  return (path, text) => {
    const lineStarts = frames.has(path) ? [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)] : [];
    const offsets = frames.get(path)?.map(({ line, column }) => lineStarts[line - 1] + column - 1);
    return { declaredAt: [...new Set(offsets)], withoutPlace };
  };
}

function printsOf(program: Program, units: Set<Unit>): Map<string, string> {
  const entries = [...units].map((unit): [string, string] => {
    const { file } = program.moduleOf(unit);
    return [`${pieceOf(file, unit.name)}\n${unit.rank}`, unit.print];
  });
  return new Map(entries);
}

/** The pieces that count as run for each of a file's benchmarks, and the bodies that are only the others'. */
function seedsOf(program: Program, { turns }: FileLook, own: Turn, file: string): { ran: Unit[]; others: Set<Unit> } {
  const ranIn = ({ ran }: Turn): Unit[] =>
    Object.entries(ran).flatMap(([path, offsets]) => offsets.flatMap((offset) => program.unitAt(path, offset) ?? []));
  const isRival = own.ranPackage && ranIn(own).every((unit) => sourcePath(program.moduleOf(unit).path) === file);
  // In another library's file, the earlier cases have run, and may have left something behind.
  const earlier = own.name === undefined || isRival ? [] : turns.slice(1, turns.indexOf(own));
  const leaving = earlier.filter((turn) => ranIn(turn).some(({ mentions }) => mentions.writes));
  const ran = [turns[0], ...leaving, own].flatMap(ranIn);
  const ranAtAll = turns.flatMap(ranIn);
  const isAmong = (units: Unit[], body: Unit): boolean =>
    units.includes(body) || (body.isName && program.namedBy(body).some((one) => units.includes(one)));
  const bodies = [...program.modules.values()].flatMap(({ bodies }) => bodies);
  return { ran, others: new Set(bodies.filter((body) => isAmong(ranAtAll, body) && !isAmong(ran, body))) };
}

function* footprintsIn(look: Look, root: string, known: Map<string, Module>): Generator<[Side, Footprint]> {
  let program: Program;
  try {
    program = new Program(look.loaded, root, cuttingFor(look, root), known);
  } catch (thrown) {
    if (thrown instanceof SyntaxError) return;
    throw thrown;
  }
  const benchmarkFiles = new Set(look.files.map(({ sides }) => sides[0].file));
  const modules = [...program.modules.values()];
  const isShared = ({ path }: { path: string }): boolean => !benchmarkFiles.has(sourcePath(path));
  const imported = new Set([...program.importedModules(), ...modules.filter((module) => !isShared(module))]);
  const sharedRoots = modules.filter(isShared).flatMap((module) => program.rootsOf(module, imported));
  const packages = program.packages
    .map(({ path, hash }) => `${basename(path)} ${hash}`)
    .sort()
    .join();
  const ofFork: Gap[] = [];
  if (look.usedSocket) ofFork.push("socket");
  if (program.packages.some(({ readsFiles }) => readsFiles)) ofFork.push("files");
  if (program.packages.some(({ isOpaque }) => isOpaque)) ofFork.push("program");
  const sharedFiles = look.loaded.filter(isShared).map(({ path }) => sourcePath(path));
  for (const fileLook of look.files) {
    const [{ file, nodeArgs }] = fileLook.sides;
    const own = modules.filter(({ path }) => sourcePath(path) === file);
    const roots = [...sharedRoots, ...own.flatMap((module) => program.rootsOf(module, imported)), ...ofFork];
    if (nodeArgs.some((flag) => /^--.*(env|config)-file/.test(flag))) roots.push("files");
    const files = [file, ...sharedFiles];
    for (const [side, turn] of fileLook.turnOf) {
      if (turn === undefined || turn.failed || own.length === 0) continue;
      const { ran, others } = seedsOf(program, fileLook, turn, file);
      const { units, gaps, words } = program.reach(turn.ranPackage ? [...roots, "methods"] : roots, ran, others);
      yield [side, { prints: printsOf(program, units), packages, gaps, words, files }];
    }
  }
}

async function footprintsOf(
  sides: Side[],
  root: string,
  signal: AbortSignal,
  onFile: () => void,
): Promise<Map<Side, Footprint>> {
  const footprints = new Map<Side, Footprint>();
  const known = new Map<string, Module>();
  const watchable = sides.filter(({ command, isRemote }) => command === undefined && !isRemote);
  for await (const look of looksAt(watchable, root, signal, onFile))
    for (const [side, footprint] of footprintsIn(look, root, known)) footprints.set(side, footprint);
  return footprints;
}

/** Code that reads files may read any, but hardly a test or a module, unless it names that or lists a folder. */
function mayRead({ words }: Footprint, changed: string[], isModule: (file: string) => boolean): boolean {
  const named = [...words];
  if (named.some((word) => /^(readdir|opendir|glob)/.test(word))) return changed.length > 0;
  return changed.some(
    (file) =>
      !(CODE.test(file) && (isModule(file) || TEST.test(file))) || named.some((word) => word.endsWith(basename(file))),
  );
}

export interface Revisions {
  /** Each side's folder. */
  roots: string[];
  /** The files that differ, from there. */
  changed: string[];
}

/** For each pair of twins. */
export async function reachOf(
  twins: Side[][],
  { roots, changed }: Revisions,
  signal: AbortSignal,
  onFile: () => void,
): Promise<Reach[]> {
  const bySide = await Promise.all(
    roots.map((root, at) =>
      footprintsOf(
        twins.map((twin) => twin[at]),
        root,
        signal,
        onFile,
      ),
    ),
  );
  const loaded = new Set(
    bySide.flatMap((footprints) => [...new Set([...footprints.values()].map(({ files }) => files))].flat()),
  );
  const isModule = (file: string): boolean => roots.some((root) => loaded.has(`${root}/${file}`));
  return twins.map((twin) => {
    const both = twin.flatMap((side, at) => bySide[at].get(side) ?? []);
    const pieces = new Set(
      both.flatMap(({ prints }) => [...prints.keys()].map((key) => key.slice(0, key.lastIndexOf("\n")))),
    );
    const seen = { files: both.map(({ files }) => files), pieces };
    const [{ command, isRemote }] = twin;
    if (both.length < 2)
      return { ...seen, isReached: false, doubt: command ? "command" : isRemote ? "socket" : "look" };
    const [before, after] = both;
    const isSame =
      before.prints.size === after.prints.size &&
      [...before.prints].every(([key, print]) => after.prints.get(key) === print);
    if (!isSame || before.packages !== after.packages) return { ...seen, isReached: true };
    const gaps = both.flatMap(({ gaps }) => [...gaps]);
    const readsChanged = gaps.includes("files") && mayRead(after, changed, isModule);
    const doubt =
      gaps.find((gap): gap is keyof typeof WHY_TIMED => gap in WHY_TIMED) ?? (readsChanged ? "data" : undefined);
    return { ...seen, isReached: false, doubt };
  });
}
