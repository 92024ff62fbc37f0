// Where each stage spends its time: a short profile, whose samples are shared out by who had claimed the thread.
import { Session } from "node:inspector/promises";
import { relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { groupBy } from "../../base/group_by.ts";
import type { OperatorSnapshot } from "../../formats/recording.ts";
import type { TimeNode, TimeTree } from "../../formats/samples.ts";
import { withSources } from "../../harness/profile/profile_sources.ts";
import { WEIR_ROOT } from "../../runtime/build/build_folder.ts";
import type { Claim, StageClock, Timed } from "./stage_clock.ts";

const PROFILE_MS = 1000;
const SAMPLE_US = 2000;
const LEAST_SAMPLES = 10;
const ENGINE_URL = pathToFileURL(`${WEIR_ROOT}engine/`).href;

export type Hottest = NonNullable<OperatorSnapshot["hottest"]>;

/** For each node, the innermost function of the user's or a library's. It answers for the built-ins that it calls. */
function ownersOf({ nodes }: TimeTree): Map<number, TimeNode> {
  const owners = new Map<number, TimeNode>();
  // A parent is listed before its children.
  for (const node of nodes) {
    const { url } = node.callFrame;
    if (url.startsWith(ENGINE_URL)) owners.delete(node.id);
    else if (url.startsWith("file:")) owners.set(node.id, node);
    const owner = owners.get(node.id);
    if (owner) for (const child of node.children ?? []) owners.set(child, owner);
  }
  return owners;
}

function hottestAmong(samples: (TimeNode | undefined)[]): Hottest | undefined {
  const byFunction = groupBy(
    samples.filter((node) => node !== undefined),
    ({ callFrame }) => JSON.stringify(callFrame),
  );
  const [hottest = []] = [...byFunction.values()].sort((a, b) => b.length - a.length);
  if (hottest.length < LEAST_SAMPLES) return undefined;
  const { functionName, url, lineNumber } = hottest[0].callFrame;
  const [busiest] = [...new Set(hottest)].flatMap((node) => node.positionTicks ?? []).sort((a, b) => b.ticks - a.ticks);
  return {
    function: functionName || "(anonymous)",
    file: relative(process.cwd(), fileURLToPath(url)),
    line: busiest?.line ?? lineNumber + 1,
    share: hottest.length / samples.length,
  };
}

function hottestByStage(tree: TimeTree, claims: Claim[]): Map<Timed, Hottest | undefined> {
  const owners = ownersOf(tree);
  const samples = new Map(claims.map(({ by }): [Timed, (TimeNode | undefined)[]] => [by, []]));
  let atUs = tree.startTime;
  let next = 0;
  for (const [at, id] of tree.samples.entries()) {
    atUs += tree.timeDeltas[at];
    while (next < claims.length && claims[next].toUs < atUs) next++;
    if (claims[next]?.fromUs <= atUs) samples.get(claims[next].by)?.push(owners.get(id));
  }
  return new Map([...samples].map(([stage, own]) => [stage, hottestAmong(own)]));
}

/** Of this thread alone. A profiler that enters a module's own workers can keep its process from ending. */
export async function profileStages(clock: StageClock): Promise<Map<Timed, Hottest | undefined>> {
  const session = new Session();
  const claims: Claim[] = [];
  session.connect();
  try {
    await session.post("Profiler.enable");
    await session.post("Profiler.setSamplingInterval", { interval: SAMPLE_US });
    await session.post("Profiler.start");
    clock.claims = claims;
    await sleep(PROFILE_MS);
    const tree = (await session.post("Profiler.stop")).profile as TimeTree;
    const take = { thread: "main", fromUs: tree.startTime, toUs: tree.endTime, cpuMs: null, tree };
    const [placed] = withSources({ operations: 0, nativeCpuMs: null, takes: [take] }).takes;
    return hottestByStage(placed.tree as TimeTree, claims);
  } finally {
    clock.claims = undefined;
    session.disconnect();
  }
}
