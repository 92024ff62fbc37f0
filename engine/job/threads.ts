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
 * A node that is not heavy costs less than handing it a file's rows would. So it gets no subtasks from the job's
 * `parallelism`, unless a node before it has some. The file's source uses that setting for threads that scan.
 */
export function withThreads(job: Job, { keepsLightWithFile = true } = {}): Job {
  const specs: NodeSpec[] = [...job.spec.sources, ...job.spec.operators, ...job.spec.sinks];
  const nodes: JobNode[] = [];
  /** Those whose rows come from files, and have not been shared out on their way. */
  const withFile = new Set<JobNode>();
  for (const [at, given] of job.nodes.entries()) {
    const { parallelism: own, own_thread = false } = specs[at] as { parallelism?: number; own_thread?: boolean };
    const isFromFiles =
      given.role === "source" ? given.file !== undefined : feedersOf(given, nodes).every((one) => withFile.has(one));
    const stays = keepsLightWithFile && isFromFiles && !own_thread && !given.isHeavy;
    const inherited = stays ? 1 : job.settings.parallelism;
    const node = { ...given, parallelism: given.single ? 1 : (own ?? inherited) };
    node.chain = chainOf(node, own_thread, nodes);
    if (isFromFiles && node.parallelism === 1) withFile.add(node);
    nodes.push(node);
  }
  return { ...job, nodes };
}
