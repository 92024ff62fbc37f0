// How many subtasks each node has, and which nodes share their threads.
import type { Job, JobNode, NodeSpec } from "./job.ts";

function feedersOf(node: JobNode, earlier: JobNode[]): JobNode[] {
  return earlier.filter(({ name }) => node.inputs.some((input) => input.node === name));
}

/** A node joins its inputs' threads unless rows must be shared out anew, or it asks for its own. */
function chainOf(node: JobNode, ownThread: boolean, earlier: JobNode[]): string {
  const feeders = feedersOf(node, earlier);
  const [first] = feeders;
  const repartitions = node.keys.length > 0 && node.parallelism > 1;
  const fuses = feeders.every(({ chain, parallelism }) => chain === first.chain && parallelism === node.parallelism);
  return first && fuses && !ownThread && !repartitions ? first.chain : node.name;
}

/**
 * The job's `parallelism` gives subtasks to a node that `isHeavy`, and to any whose rows do not come from files in one
 * lane. A light node costs less than handing it a file's rows would, so there it buys threads that scan the file.
 */
export function withThreads(job: Job, isHeavy = (node: JobNode): boolean => node.isHeavy): Job {
  const specs: NodeSpec[] = [...job.spec.sources, ...job.spec.operators, ...job.spec.sinks];
  const nodes: JobNode[] = [];
  const inFileLane = new Set<JobNode>();
  for (const [at, given] of job.nodes.entries()) {
    const { parallelism: own, own_thread } = specs[at] as { parallelism?: number; own_thread?: boolean };
    const feeders = feedersOf(given, nodes);
    const isFromFiles =
      given.role === "source" ? given.file !== undefined : feeders.every((one) => inFileLane.has(one));
    const staysInLane = isFromFiles && !own_thread && !isHeavy(given);
    const node = { ...given, parallelism: given.single ? 1 : (own ?? (staysInLane ? 1 : job.settings.parallelism)) };
    node.chain = chainOf(node, own_thread ?? false, nodes);
    if (isFromFiles && node.parallelism === 1) inFileLane.add(node);
    nodes.push(node);
  }
  return { ...job, nodes };
}
