// A profile in the formats of other tools: Chrome's, speedscope's, and collapsed stacks.
import { groupBy } from "../../../engine/base/group_by.ts";
import type { HeapNode, HeapTree, Take, TimeTree } from "../../../engine/formats/samples.ts";
import { sum } from "../../../engine/stats/estimate.ts";
import { frameText, type Stack } from "../../profile/stacks.ts";

/** One thread's iterations, end to end under one root. */
export function joinedRecording(trees: Take["tree"][]): TimeTree | HeapTree {
  const [first] = trees;
  if ("head" in first) {
    const ids = { last: 1 };
    const renumbered = (node: HeapNode): HeapNode => ({
      ...node,
      id: ++ids.last,
      children: node.children.map(renumbered),
    });
    return {
      head: {
        ...first.head,
        id: 1,
        children: (trees as HeapTree[]).flatMap(({ head }) => head.children.map(renumbered)),
      },
      samples: [],
    };
  }
  const root = { ...first.nodes[0], id: 1, children: [] as number[] };
  const joined: TimeTree = {
    nodes: [root],
    startTime: first.startTime,
    endTime: first.startTime,
    samples: [],
    timeDeltas: [],
  };
  for (const { nodes, samples, timeDeltas } of trees as TimeTree[]) {
    const ids = new Map(nodes.map(({ id }, at) => [id, at === 0 ? 1 : joined.nodes.length + at]));
    const idOf = (id: number): number => ids.get(id) ?? 1;
    root.children.push(...(nodes[0].children ?? []).map(idOf));
    joined.nodes = joined.nodes.concat(
      nodes.slice(1).map((node) => ({ ...node, id: idOf(node.id), children: node.children?.map(idOf) })),
    );
    joined.samples = joined.samples.concat(samples.map(idOf));
    joined.timeDeltas = joined.timeDeltas.concat(timeDeltas);
    joined.endTime += sum(timeDeltas);
  }
  return joined;
}

/** Weights are whole microseconds or bytes. */
export function toCollapsed(stacks: Stack[], unit: "ms" | "bytes"): string {
  const lineOf = ({ thread, frames }: Stack): string =>
    [thread, ...frames.map(frameText)].map((name) => name.replace(/[;\r\n]/g, "_")).join(";");
  const lines = [...groupBy(stacks, lineOf)].map(
    ([line, group]) => `${line} ${Math.ceil(sum(group.map(({ weight }) => weight)) * (unit === "ms" ? 1000 : 1))}\n`,
  );
  return lines.sort().join("");
}

/** All threads together come first. Reversed, each stack starts from its innermost function. */
export function toSpeedscope(name: string, stacks: Stack[], unit: "ms" | "bytes", reversed = false): object {
  const frames = new Map<string, number>();
  const indexOf = (frame: object): number => {
    const key = JSON.stringify(frame);
    if (!frames.has(key)) frames.set(key, frames.size);
    return frames.get(key) ?? 0;
  };
  const profileOf = (title: string, some: Stack[], withThreads: boolean) => ({
    type: "sampled",
    name: title,
    unit: unit === "ms" ? "milliseconds" : "bytes",
    startValue: 0,
    endValue: sum(some.map(({ weight }) => weight)),
    weights: some.map(({ weight }) => weight),
    samples: some.map((stack) => {
      const places = stack.frames.map(({ name, file, line }) => ({
        name,
        file: file ?? undefined,
        line: line ?? undefined,
      }));
      const indexes = [...(withThreads ? [{ name: stack.thread }] : []), ...places].map(indexOf);
      return reversed ? indexes.reverse() : indexes;
    }),
  });
  const threads = [...groupBy(stacks, ({ thread }) => thread)];
  const profiles = [
    ...(threads.length > 1 ? [profileOf("all threads", stacks, true)] : []),
    ...threads.map(([thread, some]) => profileOf(thread, some, false)),
  ];
  return {
    $schema: "https://www.speedscope.app/file-format-schema.json",
    name,
    shared: { frames: [...frames.keys()].map((key) => JSON.parse(key)) },
    profiles,
  };
}
