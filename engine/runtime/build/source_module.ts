// One source file as the build sees it: its code without types, and where each of its imports leads.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { type DynamicImport, type Export, parse, type StaticImport } from "es-module-lexer";
import * as esbuild from "esbuild";
import { getTsconfig } from "get-tsconfig";
import { InputError } from "../../base/errors.ts";
import { asPath, isTypeScript, WEIR_ROOT } from "./build_folder.ts";
import type { Resolution } from "./resolution.ts";
import { fileAt } from "./resolution.ts";

/** Finds a package's file, or one that tsconfig.json maps. */
export type Resolver = (name: string, importer: string) => Promise<string | undefined>;

export interface Import {
  entry: StaticImport | DynamicImport;
  /** The imported file, unless it is built in, computed or missing. */
  target: string | undefined;
  /** Node alone would not find or load it: it lacks its extension, say, or is JSON without the attribute for that. */
  needsBuild: boolean;
}

export interface SourceModule {
  source: string;
  code: string;
  map: string | undefined;
  imports: Import[];
  exports: readonly Export[];
  /** It is TypeScript in a package of CommonJS, and so was written for looser rules than an ES module's. */
  isLoose: boolean;
  /** It is TypeScript with `export =` or `module.exports`. */
  assignsExports: boolean;
  /** It reads what Vite or a later Node would put on `import.meta`. */
  readsMeta: boolean;
}

/** A benchmark always gets the Weir that is running it, whatever its project has installed. */
const OWN_MODULES = new Map([
  ["weir-bench", join(WEIR_ROOT, "engine/mod.ts")],
  ["weir-bench/reports", join(WEIR_ROOT, "reports/mod.ts")],
]);

function isInModulePackage(path: string): boolean {
  const manifest = join(dirname(path), "package.json");
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8"));
  return dirname(path) !== path && isInModulePackage(dirname(path));
}

const archived = new Map<string, Promise<boolean>>();

/** Yarn keeps a package in an archive, which esbuild can read. */
async function isCommonJsInArchive(path: string): Promise<boolean> {
  const options = { bundle: true, platform: "node", metafile: true, logLevel: "silent" } as const;
  const { metafile } = await esbuild.build({ ...options, external: ["*"], entryPoints: [path], write: false });
  return Object.values(metafile.inputs)[0].format !== "esm";
}

export async function isCommonJs(path: string, read: (source: string) => Promise<SourceModule>): Promise<boolean> {
  if (/\.c[jt]s$/.test(path)) return true;
  if (isTypeScript(path)) return (await read(path)).assignsExports;
  if (!path.endsWith(".js")) return false;
  if (existsSync(path)) return !parse(readFileSync(path, "utf8"))[3];
  if (!archived.has(path)) archived.set(path, isCommonJsInArchive(path));
  return archived.get(path) as Promise<boolean>;
}

const tsconfigs = new Map();

function compilerOptionsOf(source: string): object {
  try {
    return getTsconfig(dirname(source), "tsconfig.json", tsconfigs)?.config.compilerOptions ?? {};
  } catch {
    // It extends a package that is not installed.
    return {};
  }
}

/** A transform reads no other file. A build would read all of Yarn's map of packages, for each source anew. */
async function stripTypes(
  source: string,
  isLoose: boolean,
): Promise<Pick<SourceModule, "code" | "map" | "assignsExports">> {
  const text = readFileSync(source, "utf8");
  const readsModule = isLoose && !/\bmodule\.exports\b|\bexport =/.test(text);
  try {
    const { code, map } = await esbuild.transform(text, {
      loader: source.endsWith(".tsx") ? "tsx" : "ts",
      sourcefile: source,
      tsconfigRaw: { compilerOptions: compilerOptionsOf(source) },
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "external",
      sourcesContent: false,
      // Keeps the first line free for what `withImportsRedirected` puts there.
      banner: ";",
      define: {
        __dirname: JSON.stringify(dirname(source)),
        __filename: JSON.stringify(source),
        require: "__weirRequire",
        ...(readsModule && { module: "__weirThisModule" }),
      },
      logLevel: "silent",
    });
    return { code, map, assignsExports: code.includes("var __commonJS =") };
  } catch (thrown) {
    const [{ text, location }] = (thrown as esbuild.TransformFailure).errors;
    const place = `${relative(".", source)}:${location?.line ?? 1}`;
    throw new InputError(`Cannot build ${place}: ${text}. Mend that line.`, { code: "bad_source", location: place });
  }
}

async function locate(specifier: string, importer: string, resolver: Resolver): Promise<Omit<Import, "entry">> {
  if (isBuiltin(specifier) || OWN_MODULES.has(specifier))
    return { target: OWN_MODULES.get(specifier), needsBuild: false };
  const name = asPath(specifier);
  if (!/^[./]/.test(name)) return { target: await resolver(name, importer), needsBuild: false };
  const exact = resolve(dirname(importer), name);
  // A folder's package.json comes before its index.
  const file = existsSync(join(exact, "package.json")) ? undefined : fileAt(exact);
  const target = file === undefined ? await resolver(name, importer) : realpathSync(file);
  return { target, needsBuild: target !== undefined && file !== exact };
}

function withAliases(specifier: string, { aliases }: Resolution): string {
  const alias = aliases.find(({ pattern }) => RegExp(pattern).test(specifier));
  return alias === undefined ? specifier : specifier.replace(RegExp(alias.pattern), alias.replacement);
}

function lexed(code: string): ReturnType<typeof parse> {
  try {
    return parse(code);
  } catch {
    // Node reports the syntax error, with its line, when it loads the file.
    return [[], [], false, false];
  }
}

export async function readModule(source: string, resolution: Resolution, resolver: Resolver): Promise<SourceModule> {
  const { standIns } = resolution;
  const isLoose = isTypeScript(source) && !isInModulePackage(source);
  const { code, map, assignsExports } = isTypeScript(source)
    ? await stripTypes(source, isLoose)
    : { code: readFileSync(source, "utf8"), map: undefined, assignsExports: false };
  const [found, exports, , hasModuleSyntax] = lexed(code);
  const isModule = hasModuleSyntax || !source.endsWith(".js") || isInModulePackage(source);
  const isAdapted = isModule && Object.keys(standIns).length > 0;
  const imports = found
    .filter((entry) => entry.type !== "import-meta")
    .map(async (entry): Promise<Import> => {
      const literal = entry.type === "dynamic" && entry.glob ? undefined : entry.specifier;
      // A computed name may lead to a file that needs a stand-in.
      if (literal === undefined) return { entry, target: undefined, needsBuild: isAdapted };
      if (isModule && Object.hasOwn(standIns, literal)) return { entry, target: standIns[literal], needsBuild: true };
      const name = withAliases(literal, resolution);
      const { target, needsBuild } = await locate(name, source, resolver);
      if (target === undefined && name !== literal)
        return { entry, target: resolve(dirname(source), name), needsBuild: true };
      const isBareJson = target?.endsWith(".json") === true && entry.attributesStart < 0;
      return { entry, target, needsBuild: isModule && (needsBuild || isBareJson || name !== literal) };
    });
  const readsMeta = isAdapted && /import\.meta\.(env|main)/.test(code);
  return { source, code, map, readsMeta, imports: await Promise.all(imports), exports, isLoose, assignsExports };
}
