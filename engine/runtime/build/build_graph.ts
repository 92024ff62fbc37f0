// Builds a module's import graph file by file. Nothing is bundled: a bundle turns top-level constants into
// variables, which V8 optimises differently. JavaScript is copied only when an import of its must be redirected.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { init, parse } from "es-module-lexer";
import * as esbuild from "esbuild";
import { InputError } from "../../base/errors.ts";
import { buildFolder, builtPath, isTypeScript, WEIR_ROOT, writeBuilt } from "./build_folder.ts";
import { type SourceModule, withImportsRedirected } from "./redirect_imports.ts";

type Resolver = esbuild.PluginBuild["resolve"];

/** A benchmark always gets the Weir that is running it, whatever its project has installed. */
const OWN_MODULES = new Map([
  ["weir-bench", join(WEIR_ROOT, "engine/mod.ts")],
  ["weir-bench/reports", join(WEIR_ROOT, "reports/mod.ts")],
]);

/** How Weir's own code names the entry of a thread or a process. */
const ENTRY_POINT = /new URL\(\s*"([^"]+\.ts)",\s*import\.meta\.url\s*\)/g;

async function stripTypes(source: string): Promise<{ code: string; map: string }> {
  try {
    const { outputFiles } = await esbuild.build({
      entryPoints: [source],
      outfile: builtPath(source),
      write: false,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      sourcemap: "external",
      sourcesContent: false,
      // Keeps the first line free for what `withImportsRedirected` puts there.
      banner: { js: ";" },
      define: {
        __dirname: JSON.stringify(dirname(source)),
        __filename: JSON.stringify(source),
        require: "__weirRequire",
      },
      logLevel: "silent",
    });
    return { map: outputFiles[0].text, code: outputFiles[1].text };
  } catch (thrown) {
    const [{ text, location }] = (thrown as esbuild.BuildFailure).errors;
    const place = `${relative(".", source)}:${location?.line ?? 1}`;
    throw new InputError(`Cannot build ${place}: ${text}. Mend that line.`, { code: "bad_source", location: place });
  }
}

async function locate(specifier: string, importer: string, resolver: Resolver): Promise<string | undefined> {
  if (isBuiltin(specifier)) return undefined;
  if (OWN_MODULES.has(specifier)) return OWN_MODULES.get(specifier);
  const name = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
  const exact = resolve(dirname(importer), name);
  if (/^[./]/.test(name) && statSync(exact, { throwIfNoEntry: false })?.isFile()) return realpathSync(exact);
  const found = await resolver(name, { kind: "import-statement", importer, resolveDir: dirname(importer) });
  return found.errors.length > 0 || found.external ? undefined : found.path;
}

async function readModule(source: string, resolver: Resolver): Promise<SourceModule> {
  const { code, map } = isTypeScript(source)
    ? await stripTypes(source)
    : { code: readFileSync(source, "utf8"), map: undefined };
  let found: ReturnType<typeof parse>[0] = [];
  try {
    [found] = parse(code);
  } catch {
    // Node reports the syntax error, with its line, when it loads the file.
  }
  const imports = found
    .filter((entry) => entry.type !== "import-meta")
    .map(async (entry) => {
      const literal = entry.type === "dynamic" && entry.glob ? undefined : entry.specifier;
      return { entry, target: literal === undefined ? undefined : await locate(literal, source, resolver) };
    });
  return { source, code, map, imports: await Promise.all(imports) };
}

async function readGraph(entries: Set<string>, resolver: Resolver): Promise<SourceModule[]> {
  const seen = new Set<string>();
  const modules: SourceModule[] = [];
  const visit = async (source: string | undefined): Promise<void> => {
    if (source === undefined || seen.has(source) || existsSync(builtPath(source, ".done"))) return;
    seen.add(source);
    if (!isTypeScript(source) && (!/\.m?js$/.test(source) || source.includes("/node_modules/"))) return;
    const module = await readModule(source, resolver);
    modules.push(module);
    const named = source.startsWith(WEIR_ROOT) ? [...module.code.matchAll(ENTRY_POINT)] : [];
    const started = named.map(([, name]) => resolve(dirname(source), name)).filter(existsSync);
    for (const entry of started) entries.add(entry);
    await Promise.all([...module.imports.map(({ target }) => target), ...started].map(visit));
  };
  // The builder itself is needed by a built module that imports a computed name.
  await Promise.all([...entries, join(WEIR_ROOT, "engine/runtime/build/build.ts")].map(visit));
  return modules;
}

/** esbuild lends its resolver, which knows tsconfig paths and TypeScript's extensions, only to a plugin. */
async function withResolver<T>(work: (resolver: Resolver) => Promise<T>): Promise<T> {
  const outcome: Promise<T>[] = [];
  const setup = (build: esbuild.PluginBuild): void =>
    build.onStart(async () => {
      outcome.push(work(build.resolve));
      await Promise.allSettled(outcome);
    });
  await esbuild.build({
    stdin: { contents: "" },
    write: false,
    bundle: true,
    platform: "node",
    conditions: [],
    mainFields: ["main"],
    logLevel: "silent",
    plugins: [{ name: "resolver", setup }],
  });
  return outcome[0];
}

async function build(entry: string): Promise<URL> {
  await init();
  const entries = new Set([entry]);
  const modules = await withResolver((resolver) => readGraph(entries, resolver));
  const copied = new Set<string>();
  const isBuilt = (path?: string): boolean =>
    path !== undefined && (isTypeScript(path) || copied.has(path) || existsSync(builtPath(path)));
  for (let before = -1; before !== copied.size; ) {
    before = copied.size;
    for (const { source, imports } of modules) {
      if (isTypeScript(source) || imports.some(({ target }) => isBuilt(target))) copied.add(source);
    }
  }
  const urlOf = (path: string): URL => pathToFileURL(isBuilt(path) ? builtPath(path) : path);
  for (const module of modules.filter(({ source }) => copied.has(source))) {
    if (module.map !== undefined) writeBuilt(builtPath(module.source, ".mjs.map"), module.map);
    writeBuilt(builtPath(module.source), withImportsRedirected(module, urlOf, buildFolder()));
  }
  // Marked last, so that a marked file's imports are all there.
  for (const source of copied) writeBuilt(builtPath(source, ".done"), "");
  for (const source of entries) writeBuilt(builtPath(source, ".entry"), urlOf(source).href);
  return urlOf(entry);
}

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Builds take turns, so that what two of them share is built once. */
export function buildGraph(entry: string): Promise<URL> {
  waiting++;
  const built = queue.then(() => build(entry));
  // esbuild's helper process would count as the benchmark's own.
  queue = built.catch(() => {}).then(() => (--waiting === 0 ? esbuild.stop() : undefined));
  return built;
}
