// Builds a module's import graph file by file. Nothing is bundled: a bundle turns top-level constants into
// variables, which V8 optimises differently. JavaScript is copied only when an import of its must be redirected.

import { existsSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { init } from "es-module-lexer";
import * as esbuild from "esbuild";
import { getTsconfig } from "get-tsconfig";
import { buildFolder, builtPath, isTypeScript, isWeirs, WEIR_ROOT, writeBuilt } from "./build_folder.ts";
import { withImportsRedirected } from "./redirect_imports.ts";
import { type Resolution, resolutionOf, variantOf } from "./resolution.ts";
import { type Resolver, readModule, type SourceModule } from "./source_module.ts";

/** How Weir's own code names the entry of a thread or a process. */
const ENTRY_POINT = /new URL\(\s*"([^"]+\.ts)",\s*import\.meta\.url\s*\)/g;

type Read = (source: string) => Promise<SourceModule>;

async function readGraph(entries: Set<string>, variant: string, read: Read): Promise<SourceModule[]> {
  const seen = new Set<string>();
  const modules: SourceModule[] = [];
  const visit = async (source: string | undefined): Promise<void> => {
    if (source === undefined || seen.has(source) || existsSync(builtPath(source, ".done", variant))) return;
    seen.add(source);
    if (!isTypeScript(source) && (!/\.m?js$/.test(source) || source.includes("/node_modules/"))) return;
    const module = await read(source);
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

/** By a folder and what is imported there. Each look costs esbuild a reading of Yarn's whole map of packages. */
const resolved = new Map<string, string>();
/** By the path that each is built to. Many benchmark files import one index. */
const known = new Map<string, Promise<SourceModule>>();

/** For a folder whose files have changed since they were built. */
export function forgetBuilt(folder: string): void {
  resolved.clear();
  known.clear();
  rmSync(join(buildFolder(), folder), { recursive: true, force: true });
}

/** esbuild's resolver knows packages' exports, tsconfig paths and Yarn's archives. */
async function lookUp(name: string, resolveDir: string, conditions: string[]): Promise<string | undefined> {
  let found: string | undefined;
  const setup = (build: esbuild.PluginBuild): void =>
    build.onLoad({ filter: /^/ }, ({ path }) => {
      found = path;
      return { contents: "" };
    });
  const options = {
    write: false,
    bundle: true,
    platform: "node",
    mainFields: ["main"],
    logLevel: "silent",
  } satisfies esbuild.BuildOptions;
  const stdin = { contents: `import ${JSON.stringify(name)}`, resolveDir };
  // Yarn's map is looked for from the working folder.
  await esbuild
    .build({ ...options, conditions, stdin, absWorkingDir: resolveDir, plugins: [{ name: "look", setup }] })
    .catch(() => {});
  return found;
}

/** One look at a time, so that only one such map is in memory. */
function resolverFor(conditions: string[]): Resolver {
  let last: Promise<string | undefined> = Promise.resolve(undefined);
  return (name, importer) => {
    const key = JSON.stringify([dirname(importer), name, conditions]);
    last = last.then(async () => {
      const path = resolved.get(key) ?? (await lookUp(name, dirname(importer), conditions));
      if (path !== undefined) resolved.set(key, path);
      return path;
    });
    return last;
  };
}

let hasSaidMetadata = false;

async function mentionLostMetadata(modules: SourceModule[]): Promise<void> {
  const decorated = modules.find(({ source, code }) => !isWeirs(source) && code.includes("__decorateClass("));
  if (decorated === undefined || hasSaidMetadata) return;
  const tsconfig = getTsconfig(decorated.source);
  if (!tsconfig?.config.compilerOptions?.emitDecoratorMetadata) return;
  hasSaidMetadata = true;
  console.error(
    `${relative(".", decorated.source)} is built without the emitDecoratorMetadata of ${relative(".", tsconfig.path)}, ` +
      "which needs the type checker. If your code reads that metadata, compile it with tsc and import the result.",
  );
}

async function build(entry: string, resolution: Resolution): Promise<URL> {
  const resolver = resolverFor(resolution.conditions);
  await init();
  const variant = variantOf(resolution);
  const pathOf = (source: string, extension = ".mjs"): string => builtPath(source, extension, variant);
  // Weir's own modules are built once for all.
  const resolutionFor = (source: string): Resolution => (isWeirs(source) ? resolutionOf([]) : resolution);
  const read: Read = (source) => {
    const module = known.get(pathOf(source)) ?? readModule(source, resolutionFor(source), resolver);
    known.set(pathOf(source), module);
    return module;
  };
  const entries = new Set([entry]);
  const modules = await readGraph(entries, variant, read);
  await mentionLostMetadata(modules);
  const copied = new Set<string>();
  const isBuilt = (path?: string): boolean =>
    path !== undefined && (isTypeScript(path) || copied.has(path) || existsSync(pathOf(path)));
  for (let before = -1; before !== copied.size; ) {
    before = copied.size;
    for (const { source, imports, readsMeta } of modules) {
      if (isTypeScript(source) || readsMeta || imports.some(({ target, needsBuild }) => needsBuild || isBuilt(target)))
        copied.add(source);
    }
  }
  const urlOf = (path: string): URL => pathToFileURL(isBuilt(path) ? pathOf(path) : path);
  for (const module of modules.filter(({ source }) => copied.has(source))) {
    const { source, map } = module;
    if (map !== undefined) writeBuilt(pathOf(source, ".mjs.map"), map);
    writeBuilt(pathOf(source), await withImportsRedirected(module, resolutionFor(source), { read, urlOf }));
  }
  // Marked last, so that a marked file's imports are all there.
  for (const source of copied) writeBuilt(pathOf(source, ".done"), "");
  for (const source of entries) writeBuilt(pathOf(source, ".entry"), urlOf(source).href);
  return urlOf(entry);
}

let queue: Promise<unknown> = Promise.resolve();
let waiting = 0;

/** Builds take turns, so that what two of them share is built once. */
export function buildGraph(entry: string, resolution: Resolution): Promise<URL> {
  waiting++;
  const built = queue.then(() => build(entry, resolution));
  // esbuild's helper process would count as the benchmark's own.
  queue = built.catch(() => {}).then(() => (--waiting === 0 ? esbuild.stop() : undefined));
  return built;
}
