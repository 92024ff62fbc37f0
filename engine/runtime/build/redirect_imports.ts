// Makes a module that runs from the build folder behave as if it ran where its source is. No line moves.
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildFolder, builtPath, PRELUDE_END, WEIR_ROOT } from "./build_folder.ts";
import { loosened, type Surroundings } from "./loose_imports.ts";
import type { Resolution } from "./resolution.ts";
import type { SourceModule } from "./source_module.ts";

const quote = JSON.stringify;

function preludeOf({ source, readsMeta }: SourceModule, code: string, resolution: Resolution): string {
  const isAdapted = Object.keys(resolution.standIns).length > 0;
  const meta = { url: pathToFileURL(source).href, filename: source, dirname: dirname(source) };
  const prelude = [`Object.assign(import.meta, ${quote({ ...meta, buildFolder: buildFolder() })});`];
  // A file for another library is run as a program, or by Vite.
  if (readsMeta)
    prelude.push(
      `Object.assign(import.meta, { env: globalThis[Symbol.for("weir-bench.env")] ?? process.env, main: process.argv[1] === ${quote(source)} });`,
    );
  if (/__weir(Require|Import|ThisModule)|import\.meta\.resolve/.test(code)) {
    const builder = quote(pathToFileURL(builtPath(join(WEIR_ROOT, "engine/runtime/build/build.ts"))).href);
    const built = isAdapted ? /^file:(?!.*\/node_modules\/).*\.[cm]?[jt]s$/ : /\.[cm]?ts$/;
    prelude.push(
      `import __weirModule from "node:module"; import __weirUrl from "node:url";`,
      `const __weirRequire = __weirModule.createRequire(import.meta.url);`,
      `const __weirThisModule = { filename: import.meta.filename, exports: {}, require: __weirRequire };`,
      `if (process.argv[1] === import.meta.filename) __weirRequire.main = __weirThisModule;`,
      `else __weirThisModule.parent = {};`,
      `import.meta.resolve = (name) => /^([./]|\\w+:)/.test(name) ? new URL(name, import.meta.url).href :`,
      `__weirModule.isBuiltin(name) ? "node:" + name : __weirUrl.pathToFileURL(__weirRequire.resolve(name)).href;`,
      `const __weirImport = async (name, options) => { const url = import.meta.resolve(String(name));`,
      `if (!${built}.test(url)) return import(url, options);`,
      `return (await import(${builder})).importModule(url, ${quote(resolution)}); };`,
    );
  }
  return prelude.join(" ") + PRELUDE_END;
}

export async function withImportsRedirected(
  module: SourceModule,
  resolution: Resolution,
  around: Surroundings,
): Promise<string> {
  let code = module.code;
  const replace = (start: number, end: number, text: string): void => {
    const lineBreaks = code.slice(start, end).replace(/[^\n]/g, "");
    code = code.slice(0, start) + text + lineBreaks + code.slice(end);
  };
  for (const { entry, target, needsBuild } of module.imports.toReversed()) {
    if (entry.type === "dynamic") {
      if (target === undefined) {
        if (!entry.specifier?.startsWith("node:")) replace(entry.importStart, entry.dynamicStart, "__weirImport");
      } else {
        const attribute = target.endsWith(".json") && entry.attributesStart < 0 ? ', { with: { type: "json" } }' : "";
        replace(entry.start, entry.end, quote(around.urlOf(target).href) + attribute);
      }
    } else {
      const statement = await loosened(
        module,
        { entry, target, needsBuild },
        around,
        resolution.lenientIn === module.source,
      );
      if (statement !== undefined) replace(entry.importStart, entry.importEnd, statement);
      else if (target !== undefined) replace(entry.start - 1, entry.end + 1, quote(around.urlOf(target).href));
    }
  }
  return preludeOf(module, code, resolution) + code.replace(/^#!.*/, "");
}
