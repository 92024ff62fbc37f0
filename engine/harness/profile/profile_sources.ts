// Points a profile's frames at their sources. The tool does this, while the built files and their maps still exist.
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { type CallFrame, HARNESS_URL, type HeapNode, type Samples, type TimeNode } from "../../formats/samples.ts";
import { WEIR_ROOT } from "../../runtime/build/build_folder.ts";
import { originalPosition } from "../../runtime/build/source_map.ts";

const HARNESS_FOLDER = join(WEIR_ROOT, "engine/harness/");

/** V8 counts samples by line and gives no column. The end of a line is sure to lie behind one of its mappings. */
const END_OF_LINE = 1e6;

function mapFrame(frame: CallFrame): void {
  const { url, lineNumber, columnNumber } = frame;
  const { file, line, column } = originalPosition({ file: url, line: lineNumber + 1, column: columnNumber + 1 });
  frame.url = file.startsWith(HARNESS_FOLDER) ? HARNESS_URL + relative(HARNESS_FOLDER, file) : pathToFileURL(file).href;
  frame.lineNumber = line - 1;
  frame.columnNumber = column - 1;
}

function mapNode(node: TimeNode | HeapNode): void {
  const { url } = node.callFrame;
  if (!/^(file:|\/)/.test(url)) return;
  for (const tick of ("positionTicks" in node && node.positionTicks) || []) {
    tick.line = originalPosition({ file: url, line: tick.line, column: END_OF_LINE }).line;
  }
  mapFrame(node.callFrame);
}

/** Changes the samples in place, and returns them. */
export function withSources(samples: Samples): Samples {
  for (const { tree } of samples.takes) {
    if ("nodes" in tree) {
      tree.nodes.forEach(mapNode);
      continue;
    }
    const nodes = [tree.head];
    for (const node of nodes) nodes.push(...node.children);
    nodes.forEach(mapNode);
  }
  return samples;
}
