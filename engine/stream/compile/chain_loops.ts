// Which loops a chain has.
import type { Job, JobNode } from "../../job/job.ts";
import { fuses, headOf } from "../kinds.ts";
import { type LoopCode, LoopWriter } from "./loop_code.ts";

export type LoopStart =
  /** The source's own code makes the rows of a span. */
  | { kind: "span"; node: JobNode }
  /** Whole rows come from this source, or to this operator. */
  | { kind: "rows"; node: JobNode }
  /** An operator that has no fragment emits whole rows for other threads. */
  | { kind: "channels"; node: JobNode; reader: JobNode; input: number };

/** Whether the rows of this node's outputs are made inside a loop. */
function emitsInLoop(node: JobNode, job: Job): boolean {
  return node.role === "source" || (fuses(node, job) && node.order.output === undefined);
}

export function loopStarts(job: Job, chain: string): LoopStart[] {
  const nodes = job.nodes.filter((node) => node.chain === chain);
  return nodes.flatMap((node): LoopStart[] => {
    if (node.role === "source")
      return [...(headOf(node) ? [{ kind: "span", node } as const] : []), { kind: "rows", node }];
    const feeder = nodes.find(({ name }) => name === node.inputs[0].node);
    const startsLoop = fuses(node, job) && !(feeder && emitsInLoop(feeder, job));
    const elsewhere = emitsInLoop(node, job) ? [] : job.nodes.filter((reader) => reader.chain !== chain);
    const channels = elsewhere.flatMap((reader) =>
      reader.inputs.flatMap((stream, input): LoopStart[] =>
        stream.node === node.name ? [{ kind: "channels", node, reader, input }] : [],
      ),
    );
    return startsLoop ? [{ kind: "rows", node }, ...channels] : channels;
  });
}

/** `job` has only live fields. */
export function loopCode(job: Job, start: LoopStart): LoopCode {
  const { node } = start;
  const writer = new LoopWriter(job, node.chain);
  if (start.kind === "channels") return writer.toChannels(node, start.reader, start.input);
  if (node.role !== "source") return writer.fromOperator(node);
  return writer.fromSource(node, start.kind === "span" ? headOf(node) : undefined);
}
