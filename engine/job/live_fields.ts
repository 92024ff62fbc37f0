// Which fields are ever read. Going backwards from the sinks finds them, and the others need never be made.
import type { Job, JobNode, Stream } from "./job.ts";
import { fieldNames } from "./schema.ts";

/** The fields of its inputs that a node reads, where `wanted` are those that are read of its outputs. */
function readBy({ role, inputs, keys, reads, computed }: JobNode, wanted: string[]): Set<string> {
  // A sink that only measures stands in for one that writes whole rows.
  if (role === "sink") return new Set(fieldNames(inputs[0].schema));
  if (computed === undefined) return new Set([...reads, ...wanted]);
  const origins = new Map(computed.map((field) => [field.name, field.reads]));
  // A user's function may do more than give a value, so it is always called.
  const always = [...keys, ...computed.filter(({ calls }) => calls.length > 0)].flatMap((one) => one.reads);
  return new Set([...always, ...wanted.flatMap((name) => origins.get(name) ?? name)]);
}

function narrowed(stream: Stream, names: Set<string>): Stream {
  const fields = stream.schema.fields.filter(({ name }) => names.has(name));
  return { ...stream, schema: { ...stream.schema, fields } };
}

/** The job as it runs: an input has only the fields that its node reads, and an output those that any node reads. */
export function withLiveFields(job: Job): Job {
  const nodes: JobNode[] = [];
  for (const node of job.nodes.toReversed()) {
    const laterInputs = nodes.flatMap(({ inputs }) => inputs);
    const outputs = node.outputs.map((stream) => {
      const readers = laterInputs.filter(({ name }) => name === stream.name);
      return narrowed(stream, new Set(readers.flatMap(({ schema }) => fieldNames(schema))));
    });
    const wanted = outputs.flatMap(({ schema }) => fieldNames(schema));
    const read = readBy(node, wanted);
    nodes.unshift({ ...node, outputs, inputs: node.inputs.map((stream) => narrowed(stream, read)) });
  }
  return { ...job, nodes };
}
