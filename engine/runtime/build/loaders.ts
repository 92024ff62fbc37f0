// In a measured process, what the build cannot see beforehand: `require` calls, and the benchmark's own workers.

import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { asPath, builtPath, isTypeScript, sourcePath, WEIR_ROOT, writeBuilt } from "./build_folder.ts";

const require = createRequire(import.meta.url);

/** Node's CommonJS loader, which has no public hooks before Node 22. */
const Module: {
  _resolveFilename(request: string, parent: { filename?: string } | null, ...rest: unknown[]): string;
  syncBuiltinESMExports(): void;
} = require("node:module");

function asCommonJs(source: string): string {
  const { existsSync, readFileSync }: typeof import("node:fs") = require("node:fs");
  const built = builtPath(source, ".cjs");
  if (!existsSync(built)) {
    // Otherwise esbuild leaves a thread and a process running, which would count as the benchmark's.
    process.env.ESBUILD_WORKER_THREADS = "0";
    const { buildSync }: typeof import("esbuild") = require("esbuild");
    const target = `node${process.versions.node}`;
    const options = { format: "cjs", platform: "node", sourcemap: "external", logLevel: "silent" } as const;
    const { outputFiles } = buildSync({ ...options, target, entryPoints: [source], outfile: built, write: false });
    for (const { path, text } of outputFiles) writeBuilt(path, text);
  }
  return readFileSync(built, "utf8");
}

function hookRequire(): void {
  const resolve = Module._resolveFilename;
  Module._resolveFilename = (request, parent, ...rest) => {
    try {
      return request === "weir-bench" ? `${WEIR_ROOT}bin/api.cjs` : resolve.call(Module, request, parent, ...rest);
    } catch (thrown) {
      // Node names the missing file only in its message.
      if (request.startsWith(".") && parent?.filename) Object(thrown).path ??= join(parent.filename, "..", request);
      throw thrown;
    }
  };
  for (const extension of [".ts", ".cts"]) {
    require.extensions[extension] = (module, source) =>
      Reflect.get(module, "_compile").call(module, asCommonJs(source), source);
  }
}

/** A worker's constructor cannot wait for a build, so the thread starts on a stub that builds and loads its file. */
function hookWorker(): void {
  const threads: typeof import("node:worker_threads") = require("node:worker_threads");
  const builder = builtPath(`${WEIR_ROOT}engine/runtime/build/build.ts`);
  const entryOf = (file: string | URL): string | URL => {
    const path = asPath(file);
    if (!isTypeScript(path)) return file;
    const source: string = require("node:path").resolve(path);
    const stub = builtPath(source, ".worker.mjs");
    const quote = JSON.stringify;
    const builderUrl = require("node:url").pathToFileURL(builder);
    writeBuilt(stub, `import { importModule } from ${quote(builderUrl)}; await importModule(${quote(source)});`);
    return stub;
  };
  threads.Worker = class Worker extends threads.Worker {
    constructor(file: string | URL, options?: import("node:worker_threads").WorkerOptions) {
      super(options?.eval ? file : entryOf(file), options);
    }
  };
  Module.syncBuiltinESMExports();
}

export function installLoaders(): void {
  hookRequire();
  hookWorker();
}

/** The sources of all that the main thread has loaded. The debugger slows code down, so ask last. */
export async function loadedFiles(): Promise<string[]> {
  const session = new (await import("node:inspector")).Session();
  const files = new Set(Object.keys(require.cache));
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url } }) => {
    if (url.startsWith("file:")) files.add(sourcePath(fileURLToPath(url)));
  });
  session.post("Debugger.enable");
  session.disconnect();
  return [...files];
}
