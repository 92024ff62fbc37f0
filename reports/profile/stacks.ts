// From V8's trees to weighted call stacks, with the harness's frames folded away and waiting told from work.
import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { ProfileMode } from "../../engine/formats/diagnostic.ts";
import {
  type CallFrame,
  HARNESS_URL,
  type HeapNode,
  type HeapTree,
  type Take,
  type TimeNode,
  type TimeTree,
} from "../../engine/formats/samples.ts";
import { sum } from "../../engine/stats/estimate.ts";

export interface Place {
  name: string;
  file: string | null;
  line: number | null;
}

export interface Stack {
  thread: string;
  /** Outermost first. Empty for the harness's own time. */
  frames: Place[];
  /** Milliseconds or bytes. */
  weight: number;
  samples: number;
  waiting: boolean;
  /** How the innermost function's samples fall on its lines. */
  lines: { line: number; ticks: number }[];
}

const WAITING: Place = { name: "(waiting)", file: null, line: null };

const isHarness = ({ url }: CallFrame): boolean => url.startsWith(HARNESS_URL);
const isUsers = ({ url }: CallFrame): boolean => url.startsWith("file:");
const isBlocked = ({ functionName }: CallFrame): boolean => functionName === "weirBlocked";

/** A package's file is named from its package on, and any other outside the project by its last folder. */
function shortPath(file: string): string {
  const parts = file.split("/");
  if (parts.includes("node_modules")) return parts.slice(parts.lastIndexOf("node_modules") + 1).join("/");
  return parts[0] === ".." && parts.length > 3 ? ["…", ...parts.slice(-2)].join("/") : file;
}

export function placeText({ file, line }: Pick<Place, "file" | "line">): string {
  return file === null ? "" : `${shortPath(file)}:${line}`;
}

export function frameText(frame: Place): string {
  return `${frame.name} ${placeText(frame)}`.trim();
}

function placeOf({ functionName, url, lineNumber }: CallFrame, folder: string): Place {
  const file = url.startsWith("file:") ? relative(folder, fileURLToPath(url)) : url || null;
  return { name: functionName || "(anonymous)", file, line: file === null ? null : lineNumber + 1 };
}

function folded(path: CallFrame[], folder: string): Place[] {
  if (path.some(({ functionName }) => functionName === "weirUntimed")) return [];
  const first = path.findIndex(isUsers);
  if (first < 0 && path.some((frame) => isHarness(frame) || frame.url.startsWith("node:inspector"))) return [];
  const from = path.slice(0, Math.max(0, first)).findLastIndex(isHarness) + 1;
  return path.slice(from).flatMap((frame) => (isHarness(frame) ? [] : [placeOf(frame, folder)]));
}

/** Every node with the frames that lead to it, less the root. */
function pathsOf<Node extends { callFrame: CallFrame }>(
  root: Node,
  childrenOf: (node: Node) => Node[],
): [Node, CallFrame[]][] {
  const paths: [Node, CallFrame[]][] = [[root, []]];
  for (const [node, path] of paths)
    for (const child of childrenOf(node)) paths.push([child, [...path, child.callFrame]]);
  return paths;
}

function timeStacks({ thread, fromUs, toUs, cpuMs }: Take, tree: TimeTree, mode: ProfileMode, folder: string): Stack[] {
  const seen = new Map<number, { weight: number; samples: number }>();
  let atUs = tree.startTime;
  for (const [at, id] of tree.samples.entries()) {
    atUs += tree.timeDeltas[at];
    const spanUs = Math.min(toUs, atUs + (tree.timeDeltas[at + 1] ?? tree.endTime - atUs)) - Math.max(fromUs, atUs);
    const { weight, samples } = seen.get(id) ?? { weight: 0, samples: 0 };
    if (spanUs > 0) seen.set(id, { weight: weight + spanUs / 1000, samples: samples + 1 });
  }
  const byId = new Map(tree.nodes.map((node) => [node.id, node]));
  const paths = pathsOf<TimeNode>(tree.nodes[0], ({ children = [] }) => children.flatMap((id) => byId.get(id) ?? []));
  const stacks = paths.flatMap(([node, path]): Stack[] => {
    const counted = seen.get(node.id);
    const has = (name: string): boolean => path.some(({ functionName }) => functionName === name);
    const waiting = path.some(isBlocked) || has("(idle)") || has("spawnSync");
    if (counted === undefined || (mode === "cpu" && waiting)) return [];
    if (mode === "lock" && (!path.some(isBlocked) || has("parkUntilDue"))) return [];
    const frames = has("(idle)") ? [WAITING] : folded(path, folder);
    if (waiting && mode === "wall" && frames.length > 0 && !has("(idle)")) frames.push(WAITING);
    return [{ thread, frames, ...counted, waiting, lines: waiting ? [] : (node.positionTicks ?? []) }];
  });
  if (mode !== "cpu" || cpuMs === null) return stacks;
  // V8 samples by the wall clock. What the scheduler did not count was spent waiting for a core, or in a system call.
  const own = stacks.filter(({ frames }) => frames.length > 0);
  const scale = Math.min(1, cpuMs / sum(own.map(({ weight }) => weight)));
  for (const stack of own) stack.weight *= scale;
  return stacks;
}

function heapStacks({ thread }: Take, { head, samples }: HeapTree, folder: string): Stack[] {
  const counts = new Map<number, number>();
  for (const { nodeId } of samples) counts.set(nodeId, (counts.get(nodeId) ?? 0) + 1);
  return pathsOf<HeapNode>(head, ({ children }) => children)
    .filter(([{ selfSize }]) => selfSize > 0)
    .map(([{ selfSize, id }, path]) => {
      // A built-in such as Array or JSON.parse allocates for the function that called it.
      const frames = folded(path.slice(0, path.findLastIndex(({ url }) => url !== "") + 1), folder);
      return { thread, frames, weight: selfSize, samples: counts.get(id) ?? 0, waiting: false, lines: [] };
    });
}

/** Files are named relative to `folder`. */
export function stacksOf(takes: Take[], mode: ProfileMode, folder: string): Stack[] {
  return takes.flatMap((take) =>
    "nodes" in take.tree ? timeStacks(take, take.tree, mode, folder) : heapStacks(take, take.tree, folder),
  );
}
