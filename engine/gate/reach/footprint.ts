// What each benchmark can run on one side: what ran in a brief look, and all that this names.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { groupBy } from "../../base/group_by.ts";
import type { Side } from "../../harness/define/side.ts";
import type { Turn } from "../../harness/fork/protocol.ts";
import { asPath, buildFolder, sourcePath } from "../../runtime/build/build_folder.ts";
import { framesOf } from "../../runtime/build/source_map.ts";
import type { Gap } from "./gaps.ts";
import { type FileLook, type Look, type LookOptions, looksAt } from "./look.ts";
import { type Module, Program } from "./program.ts";
import type { Cutting, Unit } from "./units.ts";

export interface Footprint {
  /** The print of each piece that it can run, by the piece's file, its name and its place among those of that name. */
  prints: Map<string, string>;
  /** The same for all that was loaded with it. */
  allPrints: Map<string, string>;
  /** The same for the same packages. */
  packages: string;
  gaps: Set<Gap>;
  words: Set<string>;
  /** What it loads, by the sources' paths. */
  files: string[];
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
    const isBenchmark = frames.has(path) || files.some(({ sides }) => sides[0].file === sourcePath(path));
    return { declaredAt: isBenchmark ? [...new Set(offsets)] : undefined, withoutPlace };
  };
}

function printsOf(program: Program, units: Iterable<Unit>): Map<string, string> {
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
  if (look.usedWorker || program.packages.some(({ isOpaque }) => isOpaque)) ofFork.push("program");
  if (look.isQuick) ofFork.push("methods");
  const allPrints = printsOf(
    program,
    [...program.modules.values()].flatMap(({ units }) => units),
  );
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
      yield [side, { prints: printsOf(program, units), allPrints, packages, gaps, words, files }];
    }
  }
}

/** A benchmark that failed, or that cannot be looked at, has none. */
export async function footprintsOf(sides: Side[], options: LookOptions): Promise<Map<Side, Footprint>> {
  const footprints = new Map<Side, Footprint>();
  const known = new Map<string, Module>();
  const watchable = sides.filter(({ command, isRemote }) => command === undefined && !isRemote);
  for await (const look of looksAt(watchable, options))
    for (const [side, footprint] of footprintsIn(look, options.root, known)) footprints.set(side, footprint);
  return footprints;
}
