// Writes the types in bin/ from the source, since an install from git cannot build them. `make types` runs it, and a
// test holds them current. Stored files' types are spelled out from their schemas, so that a user's compiler reads no library.
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { $ } from "zx";
import { comparisonSchema } from "../engine/formats/comparison.ts";
import { environmentSchema, reportSchema, resultSchema } from "../engine/formats/report.ts";
import { doubtSchema } from "../engine/formats/stored.ts";
import { ROOT, scratch } from "./project.ts";

const OPENING = "// Written by `make types` from the source. Do not edit it.\n";
const ANY_IS_MEANT = "// biome-ignore-all lint/suspicious/noExplicitAny: Buffer has no name without Node's types.\n";
const NAMED = { Doubt: doubtSchema, Environment: environmentSchema, Result: resultSchema };

/** What this needs of a valibot schema. */
interface Schema {
  type: string;
  entries?: Record<string, Schema>;
  items?: Schema[];
  item?: Schema;
  value?: Schema;
  wrapped?: Schema;
  options?: readonly unknown[];
  literal?: unknown;
  default?: unknown;
}

function fieldOf([name, schema]: [string, Schema]): string {
  const isOptional = ["optional", "nullish"].includes(schema.type) && schema.default === undefined;
  return `${name}${isOptional ? "?" : ""}: ${typeOf(schema)};`;
}

function spelled(schema: Schema): string {
  const inner = schema.wrapped ?? schema.item ?? schema.value;
  const within = inner && typeOf(inner);
  switch (schema.type) {
    case "string":
    case "number":
    case "boolean":
      return schema.type;
    case "literal":
    case "picklist":
      return (schema.options ?? [schema.literal]).map((value) => JSON.stringify(value)).join(" | ");
    case "array":
      return `(${within})[]`;
    case "record":
      return `Record<string, ${within}>`;
    case "tuple":
      return `[${schema.items?.map(typeOf).join(", ")}]`;
    case "object":
      return `{ ${Object.entries(schema.entries ?? {})
        .map(fieldOf)
        .join(" ")} }`;
    case "optional":
      return `${within} | undefined`;
    case "nullable":
    case "nullish":
      return schema.default ? String(within) : `${within} | null`;
    default:
      throw new Error(`Cannot declare a schema of the type ${schema.type}. Add it to testing/declarations.ts.`);
  }
}

function typeOf(schema: Schema): string {
  return Object.entries(NAMED).find(([, named]) => named === schema)?.[0] ?? spelled(schema);
}

/** The exported declaration of this name, with its comment but for the example. */
function declarationIn(text: string, name: string): string {
  const statements = text.split(/(?<=^\S.*[;}]|^})\n/m);
  const found = statements.find((one) => RegExp(`^export (declare function|interface) ${name}\\b`, "m").test(one));
  if (found === undefined) throw new Error(`The compiler declared no ${name}.`);
  return found.replace(/ \*\n \* @example[\s\S]*?(?= \*\/)/, "");
}

export async function declarations(): Promise<Record<string, string>> {
  const out = scratch();
  const run = $({ cwd: ROOT, quiet: true });
  const config = {
    extends: join(ROOT, "tsconfig.json"),
    include: [],
    files: ["engine", "reports"].map((name) => join(ROOT, name, "mod.ts")),
  };
  writeFileSync(join(out, "tsconfig.json"), JSON.stringify(config));
  const emitting = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--rootDir", ROOT, "--outDir", out];
  await run`npx tsc -p ${out} ${emitting} --typeRoots ${join(ROOT, "node_modules/@types")}`;
  const emitted = (file: string): string => readFileSync(join(out, `${file}.d.ts`), "utf8");
  const files = {
    "bin/api.d.cts": [
      emitted("engine/harness/define/definition").replace(
        /^export (?=(type|interface) (?!Definition\b|Probe\b))/gm,
        "",
      ),
      declarationIn(emitted("engine/harness/define/registry"), "benchmark"),
      declarationIn(emitted("engine/harness/define/stream_benchmark"), "streamBenchmark"),
      declarationIn(emitted("engine/targets/target_benchmark"), "targetBenchmark"),
    ],
    "bin/reports.d.ts": [
      ...Object.entries(NAMED).map(([name, schema]) => `type ${name} = ${spelled(schema as Schema)};`),
      `export type Report = ${spelled(reportSchema as Schema)};`,
      `export type Comparison = ${spelled(comparisonSchema as Schema)};`,
      declarationIn(emitted("reports/judge/compare_reports"), "CompareOptions").replace("export ", ""),
      declarationIn(emitted("reports/judge/compare_reports"), "compareReports"),
      declarationIn(emitted("reports/read/read_report"), "readReport"),
    ],
  };
  const closing =
    "// biome-ignore lint/complexity/noUselessEmptyExport: without it, all that is declared is exported.\nexport {};";
  const texts: Record<string, string> = {};
  for (const [path, parts] of Object.entries(files)) {
    const body = parts.map((part) => part.replace(/^export \{\};$/m, "")).join("\n\n");
    const opening = /<any>/.test(body) ? `${OPENING}${ANY_IS_MEANT}` : OPENING;
    const input = [opening, body, closing].join("\n\n");
    texts[path] = (await run({ input })`npx biome format --stdin-file-path ${path}`).stdout;
  }
  return texts;
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  for (const [path, text] of Object.entries(await declarations())) writeFileSync(join(ROOT, path), text);
}
