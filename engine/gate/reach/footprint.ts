// What each benchmark can run on one side: what ran in a brief look, and all that this names.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { groupBy } from "../../base/group_by.ts";
import type { Side } from "../../harness/define/side.ts";
import type { Turn } from "../../harness/fork/protocol.ts";
import { asPath, buildFolder, sourcePath } from "../../runtime/build/build_folder.ts";
import { framesOf } from "../../runtime/build/source_map.ts";
import { type Gap, gapsOfPackage } from "./gaps.ts";
import { type Look, type LookOptions, looksAt } from "./look.ts";
import { type Module, Program } from "./program.ts";
import type { Cutting, Unit } from "./units.ts";

const LISTS = /^(readdir|opendir|glob)(Sync)?$/;

export interface Footprint {
  /** The print of each piece that it can run, by the piece's file, its name and its place among those of that name. */
  prints: Map<string, string>;
  /** The same for all that was loaded with it. */
  allPrints: Map<string, string>;
  /** The same where the packages are, and the modules that have effects run in the same order. */
  setting: string;
  gaps: Set<Gap>;
  words: Set<string>;
  listsFolders: boolean;
  /** What it loads, by the sources' paths. */
  files: string[];
}

export function pieceOf(file: string, name: string): string {
  return `${file}\n${name}`;
}

/** Where the calls of these stacks are in a module's text. */
function offsetsIn({ path, text }: { path: string; text: string }, stacks: string[]): number[] {
  const frames = stacks.flatMap(framesOf).filter(({ file }) => asPath(file) === path);
  const lineStarts = frames.length > 0 ? [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)] : [];
  return [...new Set(frames.map(({ line, column }) => lineStarts[line - 1] + column - 1))];
}

/** Where no case is called, a benchmark's file is read like any other. */
function cuttingFor({ files, isQuick }: Look, root: string): (path: string, text: string) => Cutting {
  const stacks = files.flatMap(({ stacks }) => [...stacks.values()]);
  const stacksIn = groupBy(
    stacks.flatMap((stack) => framesOf(stack).map(({ file }) => ({ stack, path: asPath(file) }))),
    ({ path }) => path,
  );
  const places = [buildFolder(), root].flatMap((path) => [path, pathToFileURL(path).pathname]);
  const withoutPlace = (text: string): string =>
    text.includes("/") ? places.reduce((rest, place) => rest.replace(place, ""), text).replace(/\.weir-\w+/, "") : text;
  return (path, text) => {
    const own = stacksIn.get(path)?.map(({ stack }) => stack);
    const isBenchmark = own !== undefined || files.some(({ sides }) => sides[0].file === sourcePath(path));
    return { declaredAt: isBenchmark && !isQuick ? offsetsIn({ path, text }, own ?? []) : undefined, withoutPlace };
  };
}

function printsOf(program: Program, units: Iterable<Unit>): Map<string, string> {
  const keyOf = (unit: Unit): string => `${pieceOf(program.moduleOf(unit).file, unit.name)}\n${unit.rank}`;
  return new Map([...units].map((unit) => [keyOf(unit), program.printOf(unit)]));
}

/** What ran for a benchmark. In another library's file the earlier cases have run too, and may have left something. */
function ranFor(program: Program, turns: Turn[], own: Turn): Unit[] {
  const ranIn = ({ ran }: Turn): Unit[] =>
    Object.entries(ran).flatMap(([path, offsets]) => offsets.flatMap((offset) => program.unitAt(path, offset) ?? []));
  const isBenchmarks = (unit: Unit): boolean => program.moduleOf(unit).isBenchmark;
  // A rival's row can only find what the benchmark file itself has kept.
  const isRival = own.ranPackage && ranIn(own).every(isBenchmarks);
  const leavesSomething = (turn: Turn): boolean =>
    (turn.ranPackage && !isRival) ||
    ranIn(turn).some((unit) => unit.mentions.writes && (!isRival || isBenchmarks(unit)));
  const earlier = own.name === undefined ? [] : turns.slice(1, turns.indexOf(own));
  return [turns[0], ...earlier.filter(leavesSomething), own].flatMap(ranIn);
}

/** The bodies that are given to calls which declare only other benchmarks. */
function othersThan(stack: string, modules: Module[]): Set<Unit> {
  const bodies = modules.flatMap((module) => {
    const own = offsetsIn(module, [stack]);
    return module.units.filter(({ givenAt }) => givenAt !== undefined && !own.includes(givenAt));
  });
  return new Set(bodies);
}

function gapsOfFork({ usedSocket, usedWorker, isQuick }: Look, { packages }: Program, words: string[]): Gap[] {
  const gaps: Gap[] = isQuick ? ["methods"] : [];
  if (usedSocket) gaps.push("socket");
  if (usedWorker || packages.some(({ isAddOn }) => isAddOn)) gaps.push("program");
  return [...gaps, ...gapsOfPackage(words, !isQuick)];
}

function* footprintsIn(look: Look, root: string, known: Map<string, Module>): Generator<[Side, Footprint]> {
  const program = new Program(look.loaded, root, cuttingFor(look, root), known);
  const benchmarkFiles = new Set(look.files.map(({ sides }) => sides[0].file));
  const isShared = ({ path }: { path: string }): boolean => !benchmarkFiles.has(sourcePath(path));
  const modules = [...program.modules.values()];
  const imported = new Set([...program.importedModules(), ...modules.filter((module) => !isShared(module))]);
  const roots = new Map(modules.map((module) => [module, program.rootsOf(module, imported)]));
  const rootsIn = (some: Module[]): Unit[] => some.flatMap((module) => roots.get(module) ?? []);
  const packages = program.packages.map(({ path, hash }) => `${basename(path)} ${hash}`).sort();
  const allPrints = printsOf(
    program,
    [...program.modules.values()].flatMap(({ units }) => units),
  );
  const packagesWords = [...new Set(program.packages.flatMap(({ words }) => words))];
  const ofFork = gapsOfFork(look, program, packagesWords);
  const shared = modules.filter(isShared);
  const sharedFiles = look.loaded.filter(isShared).map(({ path }) => sourcePath(path));
  for (const { sides, turns, turnOf, stacks } of look.files) {
    const [{ file, nodeArgs }] = sides;
    const own = modules.filter(({ path }) => sourcePath(path) === file);
    const from: (Unit | Gap)[] = [...rootsIn([...shared, ...own]), ...ofFork];
    if (nodeArgs.some((flag) => /^--.*(env|config)-file/.test(flag))) from.push("files");
    const withEffects = program.inOrder(own).filter((module) => rootsIn([module]).length > 0);
    const setting = [...packages, ...withEffects.map(({ file }) => file)].join();
    const declaring = [...shared, ...own].filter(({ isBenchmark }) => isBenchmark);
    const files = [file, ...sharedFiles];
    for (const [side, turn] of turnOf) {
      if (turn === undefined || turn.failed || own.length === 0) continue;
      const others = othersThan(stacks.get(side.adaptedAs ?? side.name) ?? "", declaring);
      const { units, gaps, words } = program.reach(
        turn.ranPackage ? [...from, "package"] : from,
        ranFor(program, turns, turn),
        others,
      );
      const listsFolders = [...packagesWords, ...words].some((word) => LISTS.test(word));
      yield [side, { prints: printsOf(program, units), allPrints, setting, gaps, words, listsFolders, files }];
    }
  }
}

/** A benchmark that failed, or that cannot be looked at, has none. */
export async function footprintsOf(sides: Side[], options: LookOptions): Promise<Map<Side, Footprint>> {
  const footprints = new Map<Side, Footprint>();
  const known = new Map<string, Module>();
  const watchable = sides.filter(({ command, isRemote }) => command === undefined && !isRemote);
  for await (const look of looksAt(watchable, options)) {
    try {
      for (const [side, footprint] of footprintsIn(look, options.root, known)) footprints.set(side, footprint);
    } catch (thrown) {
      // Code that acorn cannot parse, or that is nested too deeply to be walked.
      if (!(thrown instanceof SyntaxError || thrown instanceof RangeError)) throw thrown;
    }
  }
  return footprints;
}
