// The text of a module of four stages, in each way that users write one, with a fault planted in one stage.
import { fileURLToPath } from "node:url";
import type { Fault } from "./stages.ts";

export const FORMS = ["generators", "streams", "web streams", "mixed", "compose", "pipeline", "pipe"] as const;
export type Form = (typeof FORMS)[number];

const NAMES = ["parse", "validate", "enrich", "format"];
const IMPORTS = [
  'import { compose, Duplex, pipeline } from "node:stream";',
  `import { generated, nodeStream, webStream } from ${JSON.stringify(fileURLToPath(new URL("./stages.ts", import.meta.url)))};`,
];

const DECLARATIONS = {
  generators: (name: string, fault: Fault) => `async function* ${name}(rows) { yield* generated(rows, "${fault}"); }`,
  streams: (name: string, fault: Fault) => `const ${name} = () => nodeStream("${fault}");`,
  "web streams": (name: string, fault: Fault) => `const ${name} = () => webStream("${fault}");`,
};
const MIXED = ["streams", "generators", "web streams", "streams"] as const;

const ENDS = "Duplex.from({ writable: parse, readable: format })";
const JOINS = {
  compose: `export default () => compose(${NAMES});`,
  pipeline: `export default () => { pipeline(${NAMES}, () => {}); return ${ENDS}; };`,
  pipe: `export default () => { parse.pipe(validate).pipe(enrich).pipe(format); return ${ENDS}; };`,
};

/** `position` counts from 1. `subject` is the name that the planted stage must get, in a file called pipeline.ts. */
export function plantedPipeline(form: Form, fault: Fault, position: number): { text: string; subject: string } {
  const faultAt = (at: number): Fault => (at + 1 === position ? fault : "none");
  if (form === "compose" || form === "pipeline" || form === "pipe") {
    const stages = NAMES.map((name, at) => `const ${name} = nodeStream("${faultAt(at)}");`);
    return {
      text: [...IMPORTS, ...stages, JOINS[form]].join("\n"),
      subject: `pipeline.ts:${IMPORTS.length + position}`,
    };
  }
  const stages = NAMES.map((name, at) => DECLARATIONS[form === "mixed" ? MIXED[at] : form](name, faultAt(at)));
  return { text: [...IMPORTS, ...stages, `export default [${NAMES}];`].join("\n"), subject: NAMES[position - 1] };
}
