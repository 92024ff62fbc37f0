// Small edits of a job's spec that keep its wiring whole. Each returns a new spec.
import type { JobSpec, NodeSpec } from "./job.ts";

export function operatorNamed(spec: JobSpec, name: string): NodeSpec {
  return spec.operators.filter((operator) => operator.name === name)[0];
}

/** Whatever read the stream `from` reads `to` instead. */
export function redirected(spec: JobSpec, from: string, to: string): JobSpec {
  const swap = (name: string): string => (name === from ? to : name);
  const edit = (node: NodeSpec): NodeSpec => ({
    ...node,
    input: Array.isArray(node.input) ? node.input.map(swap) : swap(node.input ?? ""),
  });
  return { ...spec, operators: spec.operators.map(edit), sinks: spec.sinks.map(edit) };
}

/** Puts a line of operators, each reading the one before it, in place of another. */
export function replaceLine(spec: JobSpec, names: string[], line: NodeSpec[]): JobSpec {
  const { input } = operatorNamed(spec, names[0]);
  const wired = line.map((node, at) => ({ ...node, input: at === 0 ? input : line[at - 1].name }));
  const rest = redirected(spec, names[names.length - 1], line[line.length - 1].name ?? "");
  return {
    ...rest,
    operators: rest.operators.flatMap((node) =>
      node.name === names[0] ? wired : names.includes(node.name ?? "") ? [] : [node],
    ),
  };
}

/** The spec with sinks that only measure, so that running it touches no real output. A sink keeps its threads and pace. */
export function withMeasuringSinks(spec: JobSpec, digest: boolean): JobSpec {
  const sinks = spec.sinks.map(({ type, name, input, key, own_thread, parallelism, service_time }) => ({
    type: "measure",
    name,
    input,
    key,
    own_thread,
    service_time,
    digest,
    parallelism: type === "measure" ? parallelism : 1,
  }));
  return { ...spec, sinks };
}
