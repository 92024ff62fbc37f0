// Learns what benchmark files declare. They are loaded in a fork, so that none of their code runs in the tool.
import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { stackPositions } from "../../runtime/build/source_map.ts";
import { ForkFailure } from "../fork/failure.ts";
import { Fork } from "../fork/fork_client.ts";
import { faultOf } from "./declaration.ts";
import type { Options } from "./definition.ts";
import { DEFAULT_PLAN, type Origin } from "./side.ts";

export interface Declared extends Origin {
  name: string;
  options: Options;
}

/** A file that could not be loaded. */
export interface Broken {
  file: string;
  failure: { cause: string; location: string };
}

export interface Catalogue {
  declared: Declared[];
  broken: Broken[];
}

export interface DiscoverOptions {
  nodeArgs?: string[];
  timeoutMs?: number;
  signal?: AbortSignal;
}

async function declaredIn(origin: Origin, options: DiscoverOptions): Promise<Declared[]> {
  const { nodeArgs = [], timeoutMs = DEFAULT_PLAN.timeoutMs, signal } = options;
  const fork = await Fork.start(origin, { nodeArgs, timeoutMs, signal });
  const listings = await fork.load().finally(() => fork.stop());
  return listings.map(({ name, stack, options }) => {
    const line = stackPositions(stack).find(({ file }) => file === origin.file)?.line ?? 1;
    const fault = faultOf(name, options);
    if (fault !== undefined) {
      throw new InputError(`Cannot use the benchmark at ${relative(origin.folder, origin.file)}:${line}: ${fault}.`);
    }
    return { ...origin, line, name, options };
  });
}

export async function discover(folder: string, files: string[], options: DiscoverOptions = {}): Promise<Catalogue> {
  const missing = files.find((file) => !existsSync(resolve(folder, file)));
  if (missing !== undefined) throw new InputError(`Cannot load ${missing}: there is no such file. Check the path.`);
  const root = realpathSync(folder);
  const byName = new Map<string, Declared>();
  const broken: Broken[] = [];
  for (const file of new Set(files.map((file) => realpathSync(resolve(folder, file))))) {
    try {
      for (const entry of await declaredIn({ folder: root, file, line: 1 }, options)) {
        const earlier = byName.get(entry.name);
        if (earlier !== undefined) {
          const places = [earlier, entry].map(({ file, line }) => `${relative(root, file)}:${line}`).join(" and ");
          throw new InputError(`Two benchmarks are named "${entry.name}", at ${places}. Rename one.`);
        }
        byName.set(entry.name, entry);
      }
    } catch (thrown) {
      if (!(thrown instanceof ForkFailure)) throw thrown;
      broken.push({ file: relative(root, file), failure: { cause: thrown.message, location: thrown.location } });
    }
  }
  return { declared: [...byName.values()], broken };
}
