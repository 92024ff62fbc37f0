// What a job runs as: its threads, its chains, and the code of their loops.

import { formatCount } from "../../base/count.ts";
import { chainsOf, type Job, type JobNode } from "../../job/job.ts";
import { withLiveFields } from "../../job/live_fields.ts";
import { fieldNames } from "../../job/schema.ts";
import { type LoopStart, loopCode, loopStarts } from "./chain_loops.ts";

/** One statement to a line, indented by its braces. It is for reading, and may move the lines of a template literal. */
function indented(source: string): string {
  const lines = source.split("\n").map((line) => line.trim());
  let depth = 0;
  return lines
    .filter((line) => line !== "")
    .map((line) => {
      if (line.startsWith("}")) depth = Math.max(0, depth - 1);
      const shown = "  ".repeat(depth) + line;
      if (line.endsWith("{")) depth++;
      return shown;
    })
    .join("\n");
}

function titleOf(start: LoopStart): string {
  const { name, role } = start.node;
  if (start.kind === "channels") return `from "${name}" to the threads of "${start.reader.name}"`;
  if (role !== "source") return `from the rows that come to "${name}"`;
  return `from "${name}"`;
}

function fieldsLine(node: JobNode, live: JobNode): string[] {
  return node.outputs.flatMap(({ name, schema }, output) => {
    const made = fieldNames(live.outputs[output].schema);
    const unread = fieldNames(schema).filter((field) => !made.includes(field));
    const isNew = (field: string): boolean => !node.inputs.some((input) => fieldNames(input.schema).includes(field));
    const leftOut = unread.filter(isNew);
    return leftOut.length === 0 ? [] : `  Nothing reads these fields of "${name}": ${leftOut.join(", ")}`;
  });
}

export function explain(checked: Job): string {
  const job = withLiveFields(checked);
  const chains = chainsOf(job);
  const overview = chains.flatMap((nodes) => {
    const [head] = nodes;
    const scanners = head.scanners ? `, and ${head.scanners} more to scan the file` : "";
    return [
      `Chain "${head.name}", on ${formatCount(head.parallelism, "thread")}${scanners}: ${nodes.map(({ name }) => name).join(", ")}`,
      ...nodes.flatMap((node) => fieldsLine(checked.nodes[job.nodes.indexOf(node)], node)),
    ];
  });
  const loops = chains.flatMap(([head]) => {
    const starts = loopStarts(job, head.name);
    // A source that reads spans has the same loop once more, for the rows that it makes whole.
    const shown = starts.filter(({ kind, node }) => kind !== "rows" || starts[0].kind !== "span" || node !== head);
    return shown.map((start) => `// Chain "${head.name}", ${titleOf(start)}\n${indented(loopCode(job, start).source)}`);
  });
  return `${[overview.join("\n"), ...loops].join("\n\n")}\n`;
}
