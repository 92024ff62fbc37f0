// Learns what benchmark files declare. They are loaded in a fork, so that none of their code runs in the tool.
import { relative } from "node:path";
import { type Doubt, doubt } from "../../base/doubt.ts";
import { InputError } from "../../base/errors.ts";
import { groupBy } from "../../base/group_by.ts";
import { stackPositions } from "../../runtime/build/source_map.ts";
import { isForVitest, mayNeedAdapters } from "../adapters/libraries.ts";
import { environmentOf } from "../adapters/vite_setting.ts";
import { type Failure, ForkFailure } from "../fork/failure.ts";
import { buildFor, Fork } from "../fork/fork_client.ts";
import type { Listing, Loaded } from "../fork/protocol.ts";
import { faultOf } from "./declaration.ts";
import type { Options } from "./definition.ts";
import { DEFAULT_PLAN, type Origin, packageOf } from "./side.ts";

export interface Declared extends Origin {
  name: string;
  options: Options;
  isRemote?: boolean;
}

/** A file that could not be loaded. */
export interface Broken {
  file: string;
  failure: Failure;
}

export interface Catalogue {
  declared: Declared[];
  broken: Broken[];
  /** By the file that each is about. */
  doubts: { file: string; doubt: Doubt }[];
  /** All that was loaded while they were listed. */
  loadedFiles: string[];
}

export interface DiscoverOptions {
  nodeArgs?: string[];
  timeoutMs?: number;
  signal?: AbortSignal;
  onListed?(files: number): void;
}

/** Cases of one name are numbered. Where the file prints another heading before each, that tells them apart instead. */
function headedNames(listings: Listing[]): Map<string, string> {
  const alike = [...groupBy(listings, ({ plainName, name }) => plainName ?? name).values()];
  const areApart = (cases: Listing[]): boolean =>
    cases.length > 1 && new Set(cases.flatMap(({ heading }) => heading ?? [])).size === cases.length;
  return new Map(
    alike
      .filter(areApart)
      .flat()
      .map(({ name, plainName, heading }) => [name, `${heading} > ${plainName}`]),
  );
}

function declaredIn(origin: Origin, { listings }: Loaded, allFiles: Set<string>): Declared[] {
  const names = headedNames(listings);
  return listings.flatMap(({ name, stack, options, adapted, isRemote }) => {
    const positions = stackPositions(stack);
    const line = positions.find(({ file }) => file === origin.file)?.line ?? 1;
    const fault = faultOf(name, options);
    if (fault !== undefined)
      throw new InputError(`Cannot use the benchmark at ${relative(origin.folder, origin.file)}:${line}: ${fault}.`);
    // A script that runs all the files has the cases of each, which are listed under their own.
    const owner = positions.find(({ file }) => allFiles.has(file))?.file ?? origin.file;
    if (adapted && owner !== origin.file) return [];
    return [
      { ...origin, line, name: names.get(name) ?? name, options, isRemote, adaptedAs: adapted ? name : undefined },
    ];
  });
}

/** Other libraries let two files use one name, so there the file's path goes in front. */
function namedApart(declared: Declared[]): Declared[] {
  const pathOf = ({ folder, file }: Declared): string => relative(folder, file);
  const byName = groupBy(declared, ({ name }) => name);
  return declared.map((one) => {
    const alike = byName.get(one.name) ?? [];
    if (alike.length > 1 && one.adaptedAs !== undefined) return { ...one, name: `${pathOf(one)} > ${one.name}` };
    const own = alike.filter(({ adaptedAs }) => adaptedAs === undefined).slice(0, 2);
    if (own.length < 2) return one;
    const places = own.map((each) => `${pathOf(each)}:${each.line}`).join(" and ");
    throw new InputError(`Two benchmarks are named "${one.name}", at ${places}. Rename one.`);
  });
}

/** vitest's files only declare, so those that run alike share a fork, which loads their library once. */
export function forkKeyOf({ file, folder, setting }: Origin): string {
  if (!mayNeedAdapters(file) || !isForVitest(file)) return file;
  return JSON.stringify([packageOf(file, folder), environmentOf(file, setting?.vite), setting]);
}

/** Lists files in one fork for as long as it can. Returns those that are left. */
async function listInOneFork(
  origins: Origin[],
  found: Map<Origin, Loaded | Failure>,
  loadedFiles: string[],
  { nodeArgs = [], timeoutMs = DEFAULT_PLAN.timeoutMs, signal, onListed }: DiscoverOptions,
): Promise<Origin[]> {
  const [first] = origins;
  const fork = await Fork.start(first, {
    nodeArgs: [...(first.setting?.nodeArgs ?? []), ...nodeArgs],
    timeoutMs,
    signal,
  });
  let listed = 0;
  try {
    for (const origin of origins) {
      const loaded = await fork.load(origin, mayNeedAdapters(origin.file));
      // Its cases may come from a module that an earlier file has already loaded.
      const isOwn = (stack: string): boolean => stackPositions(stack).some(({ file }) => file === origin.file);
      const isWhole = loaded.listings.length > 0 && loaded.listings.every(({ stack }) => isOwn(stack));
      if (origin !== first && !isWhole) break;
      found.set(origin, loaded);
      onListed?.(found.size);
      listed++;
      if (!isWhole) break;
    }
    loadedFiles.push(...(await fork.call("loadedFiles", null)));
  } catch (thrown) {
    if (!(thrown instanceof ForkFailure)) throw thrown;
    // Only in a fork of its own is a failure surely the file's.
    if (listed === 0) found.set(first, thrown.failure);
  } finally {
    await fork.stop();
  }
  return origins.slice(Math.max(1, listed));
}

export async function discover(origins: Origin[], options: DiscoverOptions = {}): Promise<Catalogue> {
  const found = new Map<Origin, Loaded | Failure>();
  const catalogue: Catalogue = { declared: [], broken: [], doubts: [], loadedFiles: [] };
  // Together, so that the builder starts once. A fork reports what cannot be built.
  await Promise.allSettled(origins.map((one) => buildFor(one, options.nodeArgs ?? [], mayNeedAdapters(one.file))));
  for (let left of groupBy(origins, forkKeyOf).values()) {
    while (left.length > 0) left = await listInOneFork(left, found, catalogue.loadedFiles, options);
  }
  const withCases = origins.filter((origin) => Object(found.get(origin)).listings?.length > 0);
  const files = new Set(withCases.map(({ file }) => file));
  for (const origin of origins) {
    const loaded = found.get(origin) as Loaded | Failure;
    const path = relative(origin.folder, origin.file);
    if ("cause" in loaded) {
      catalogue.broken.push({ file: path, failure: { ...loaded, location: loaded.location ?? path } });
      continue;
    }
    catalogue.declared.push(...declaredIn(origin, loaded, files));
    for (const { test, cause } of loaded.thrown) {
      catalogue.doubts.push({
        file: origin.file,
        doubt: doubt("cases_missing", test ? `"${test}" in ${path}` : path, cause),
      });
    }
  }
  return { ...catalogue, declared: namedApart(catalogue.declared) };
}
