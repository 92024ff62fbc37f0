// The two sides of a trial: copies of a real body and its library, one of them perhaps with a harmless edit.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { WEIR_ROOT } from "../../../engine/runtime/build/build_folder.ts";

const BODIES_FILE = "bodies.ts";

/** Two warm functions of each body. A pattern ends at the function's opening brace. */
const WARM_FUNCTIONS: Record<string, [file: string, opening: RegExp][]> = {
  "csv-parse": [
    ["node_modules/csv-parse/lib/api/index.js", /\bparse: function \(.*\{/],
    ["node_modules/csv-parse/lib/api/index.js", /__onField: function \(.*\{/],
  ],
  yaml: [
    ["node_modules/yaml/dist/parse/lexer.js", /\*parsePlainScalar\(\) \{/],
    ["node_modules/yaml/dist/parse/parser.js", /\*next\(source\) \{/],
  ],
  acorn: [
    ["node_modules/acorn/dist/acorn.mjs", /\.parseSubscripts = function\(.*\{/],
    ["node_modules/acorn/dist/acorn.mjs", /\.nextToken = function\(.*\{/],
  ],
  valibot: [
    ["node_modules/valibot/dist/index.mjs", /^function object\([^~]*?(~standard[^~]*?)*"~run"\(.*\{/m],
    ["node_modules/valibot/dist/index.mjs", /^function array\([^~]*?(~standard[^~]*?)*"~run"\(.*\{/m],
  ],
  streams: [
    [BODIES_FILE, /transform\(row, _, done\) \{/],
    [BODIES_FILE, /function throughStreams\(.*\{$/m],
  ],
  strings: [
    [BODIES_FILE, /function reverseFields\(.*\{/],
    [BODIES_FILE, /function callSync\(.*\{/],
  ],
};

export const TRIAL_BODIES = Object.keys(WARM_FUNCTIONS);

/** Each changes a function's text and not its work. `tracing` is never set. */
const EDITS: ((size: number) => string)[] = [
  (size) => `if (tracing) console.log("step", ${size}, new Error().stack);`,
  (size) => `const unusedLimit = ${size}, unusedName = "${"n".repeat(size)}";`,
  (size) => `for (let step = 0; tracing && step < ${size}; step++) console.log(step * ${size});`,
  (size) =>
    `if (tracing) throw new RangeError(\`\${tracing} is over ${size}\`); /* ${"A remark. ".repeat(20 * size)}*/`,
  (size) => `function unusedHelper(value) { return value * ${size}; } if (tracing) unusedHelper(tracing);`,
];

export function copyBody(body: string, folder: string): void {
  cpSync(join(WEIR_ROOT, "benchmarks/real"), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  const library = join("node_modules", body);
  if (existsSync(join(WEIR_ROOT, library)))
    cpSync(join(WEIR_ROOT, library), join(folder, library), { recursive: true });
}

/** Makes another edit in each trial: ten pairings of a function and an edit, each with the trial's own size. */
export function editHarmlessly(body: string, folder: string, trial: number): void {
  const functions = WARM_FUNCTIONS[body];
  const [file, opening] = functions[Math.floor((trial - 1) / EDITS.length) % functions.length];
  const source = readFileSync(join(folder, file), "utf8");
  if (!opening.test(source)) throw new Error(`${file} no longer has ${opening}. Choose another warm function.`);
  const edit = EDITS[trial % EDITS.length](trial);
  writeFileSync(join(folder, file), `${source.replace(opening, (head) => `${head} ${edit}`)}\nvar tracing;\n`);
}
