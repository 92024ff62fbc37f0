// Which streams must reach their readers in the order that they have at parallelism 1, and what that order is.
import type { Job, JobNode, OrderRules, RowOrder } from "./job.ts";

function producerOf(job: Job, node: JobNode, input: number): JobNode {
  return job.nodes.filter(({ name }) => name === node.inputs[input].node)[0];
}

/** Whether it gives its rows in the order that they came. */
export function keepsOrder({ role, order }: JobNode): boolean {
  return role === "operator" && order.output === undefined;
}

/** The order of a node's output. */
function orderOf(job: Job, node: JobNode): RowOrder {
  if (keepsOrder(node)) return orderOf(job, producerOf(job, node, 0));
  // After a heartbeat, subtasks can disagree on the watermark, and waiting for the slowest could block them all.
  const mayDisagree = node.parallelism > 1 && job.nodes.some(({ type }) => type === "heartbeat");
  return node.order.output === "time" && mayDisagree ? "key" : (node.order.output ?? "id");
}

/** The strongest need among this node and those after it. Even a merge or a top passes the order of its ties on. */
function needOf(job: Job, node: JobNode): OrderRules["input"] {
  const reached = new Set([node]);
  for (const one of reached) {
    if (one.order.output === "none") continue;
    for (const reader of job.nodes) if (reader.inputs.some((input) => input.node === one.name)) reached.add(reader);
  }
  const needs = [...reached].map(({ order }) => order.input);
  return needs.includes("required") ? "required" : needs.find(Boolean);
}

/** The order to keep on the way to this input of a node that starts a chain. */
export function orderToKeep(job: Job, node: JobNode, input: number): RowOrder {
  const need = needOf(job, node);
  if (need === undefined || job.nodes.every(({ parallelism }) => parallelism === 1)) return "none";
  const order = orderOf(job, producerOf(job, node, input));
  // Only this order costs parallelism to keep.
  return order === "key" && need !== "required" ? "none" : order;
}
