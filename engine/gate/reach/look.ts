// Calls each benchmark once under coverage, in as few processes as can be.
import { dirname } from "node:path";
import { groupBy } from "../../base/group_by.ts";
import { importsIn, sourceOf } from "../../harness/adapters/libraries.ts";
import { forkKeyOf } from "../../harness/define/discover.ts";
import { planOf, type Side } from "../../harness/define/side.ts";
import { ForkFailure } from "../../harness/fork/failure.ts";
import { buildFor, Fork } from "../../harness/fork/fork_client.ts";
import type { LoadedFile, Turn } from "../../harness/fork/protocol.ts";

/** No case has this name, so another library's file is never held, and each of its cases is called. */
const NO_CASE = "";

/** One file's benchmarks. */
export interface FileLook {
  sides: Side[];
  /** The first is the file's loading. */
  turns: Turn[];
  /** Each side's own. A side whose case never came has none. */
  turnOf: Map<Side, Turn | undefined>;
  /** By the names within the file, the stack of the call that declared each. */
  stacks: Map<string, string>;
}

/** What one fork saw. */
export interface Look {
  files: FileLook[];
  isQuick: boolean;
  loaded: LoadedFile[];
  usedSocket: boolean;
  usedWorker: boolean;
}

export interface LookOptions {
  /** The folder of the sides' revision. */
  root: string;
  /** Other libraries' files are only loaded, and none of their cases is called. */
  isQuick: boolean;
  onFile(): void;
  signal: AbortSignal;
}

async function lookAtFile(fork: Fork, sides: Side[], isQuick: boolean): Promise<FileLook> {
  const [first] = sides;
  const isAdapted = first.adaptedAs !== undefined;
  const { listings } = await fork.load({ ...first, adaptedAs: isAdapted && !isQuick ? NO_CASE : undefined }, isAdapted);
  const turns = await fork.call("takeTurns", null);
  const turnOf = new Map<Side, Turn | undefined>();
  for (const side of sides) {
    if (!isAdapted) {
      const { name, params } = side;
      await fork.call("setup", {
        name,
        params,
        mode: "ss",
        plantedPercent: 0,
        timeCollections: false,
        idleObjects: 0,
        audited: false,
      });
      await fork.call("slice", { durationMs: 0 });
      await fork.call("teardown", false);
      turns.push(...(await fork.call("takeTurns", null)));
    }
    const isListed = listings.some(({ name }) => name === (side.adaptedAs ?? side.name));
    const turn = isAdapted && !isQuick ? turns.find(({ name }) => name === side.adaptedAs) : turns.at(-1);
    turnOf.set(side, isListed ? turn : undefined);
  }
  return { sides, turns, turnOf, stacks: new Map(listings.map(({ name, stack }) => [name, stack])) };
}

/** Undefined where it failed. */
async function lookInOneFork(
  files: Side[][],
  { root, isQuick, onFile, signal }: LookOptions,
): Promise<Look | undefined> {
  const [[first]] = files;
  const fork = await Fork.start(first, { nodeArgs: first.nodeArgs, timeoutMs: planOf(first).timeoutMs, signal });
  try {
    await fork.call("cover", root);
    const looks: FileLook[] = [];
    for (const sides of files) {
      looks.push(await lookAtFile(fork, sides, isQuick));
      onFile();
    }
    return { files: looks, isQuick, ...(await fork.call("covered", null)) };
  } catch (thrown) {
    if (thrown instanceof ForkFailure) return undefined;
    throw thrown;
  } finally {
    await fork.stop();
  }
}

/** Files that would load the same modules anyway share a fork. A quick look is made again where that leaves a doubt. */
function forkOf([side]: Side[], isQuick: boolean): string {
  const modules = isQuick ? [] : [dirname(side.file), ...new Set(importsIn(sourceOf(side.file)).sort())];
  const key = side.adaptedAs === undefined ? side.file : forkKeyOf(side);
  return JSON.stringify([key, modules, side.nodeArgs, side.adaptedAs === undefined]);
}

/** A file that fails is left out, and the others of its fork are looked at anew. */
export async function* looksAt(sides: Side[], options: LookOptions): AsyncGenerator<Look> {
  const fileOf = ({ file, nodeArgs, adaptedAs }: Side): string =>
    JSON.stringify([file, nodeArgs, adaptedAs === undefined]);
  const files = [...groupBy(sides, fileOf).values()];
  // Together, so that the builder starts once.
  await Promise.allSettled(files.map(([side]) => buildFor(side, side.nodeArgs, side.adaptedAs !== undefined)));
  const groups = [...groupBy(files, (file) => forkOf(file, options.isQuick)).values()];
  for (const group of groups) {
    let done = 0;
    const onFile = (): void => {
      done++;
      options.onFile();
    };
    const look = await lookInOneFork(group, { ...options, onFile });
    const others = [group.slice(0, done), group.slice(done + 1)];
    if (look !== undefined) yield look;
    else groups.push(...others.filter(({ length }) => length > 0 && length < group.length));
  }
}
