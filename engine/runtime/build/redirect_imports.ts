// Makes a module that runs from the build folder behave as if it ran where its source is. No line moves.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type DynamicImport, parse, type StaticImport } from "es-module-lexer";
import { builtPath, isTypeScript, WEIR_ROOT } from "./build_folder.ts";

export interface SourceModule {
  source: string;
  code: string;
  map: string | undefined;
  /** `target` is the imported file, unless it is built in, computed or missing. */
  imports: { entry: StaticImport | DynamicImport; target: string | undefined }[];
}

const quote = JSON.stringify;

function isInModulePackage(path: string): boolean {
  const manifest = join(dirname(path), "package.json");
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8"));
  return dirname(path) !== path && isInModulePackage(dirname(path));
}

function isCommonJs(path: string): boolean {
  if (/\.c[jt]s$/.test(path)) return true;
  const code = readFileSync(path, "utf8");
  return isTypeScript(path) ? /^(module\.exports|export) =/m.test(code) : path.endsWith(".js") && !parse(code)[3];
}

/**
 * TypeScript that is compiled to CommonJS may import any property of a CommonJS module or a JSON file by name;
 * an ES module may not. This spells `import a, { b as c } from "x"` out as reads of the module's value.
 */
function asPropertyReads(clause: string, value: string): string {
  const reads = [
    [/^(\S+?)(?:,|$)/, (name: string) => `const ${name} = ${value}?.__esModule ? ${value}.default : ${value};`],
    [/\* as (\S+)/, (name: string) => `const ${name} = { default: ${value}, ...${value} };`],
    [/(\{[^}]*\})/, (names: string) => `const ${names.replace(/ as /g, ": ")} = ${value};`],
  ] as const;
  return reads.map(([pattern, read]) => pattern.exec(clause)?.slice(1).map(read) ?? "").join("");
}

export function withImportsRedirected(module: SourceModule, urlOf: (path: string) => URL, folder: string): string {
  const { source, imports } = module;
  let code = module.code;
  const replace = (start: number, end: number, text: string): void => {
    code = code.slice(0, start) + text + code.slice(end);
  };
  for (const [index, { entry, target }] of [...imports.entries()].reverse()) {
    if (entry.type === "dynamic") {
      if (target !== undefined) replace(entry.start, entry.end, quote(urlOf(target).href));
      else if (!entry.specifier?.startsWith("node:")) replace(entry.importStart, entry.dynamicStart, "__weirImport");
      continue;
    }
    if (target === undefined) continue;
    const clause = /^import ([\s\S]+) from "$/.exec(code.slice(entry.importStart, entry.start))?.[1];
    const value = `__weirModule${index}`;
    if (clause !== undefined && isTypeScript(source) && /\.(json|node)$/.test(target)) {
      const load = `const ${value} = __weirRequire(${quote(target)});`;
      replace(entry.importStart, entry.importEnd, load + asPropertyReads(clause, value));
    } else if (clause !== undefined && isTypeScript(source) && !isInModulePackage(source) && isCommonJs(target)) {
      const load = `import * as ${value}_ from ${quote(urlOf(target).href)}; const ${value} = ${value}_.default ?? ${value}_;`;
      replace(entry.importStart, entry.importEnd, load + asPropertyReads(clause, value));
    } else {
      replace(entry.start - 1, entry.end + 1, quote(urlOf(target).href));
    }
  }
  const meta = { url: pathToFileURL(source).href, filename: source, dirname: dirname(source), buildFolder: folder };
  const prelude = [`Object.assign(import.meta, ${quote(meta)});`];
  if (/__weir(Require|Import)|import\.meta\.resolve/.test(code)) {
    const builder = quote(pathToFileURL(builtPath(join(WEIR_ROOT, "engine/runtime/build/build.ts"))).href);
    prelude.push(
      `import __weirModule from "node:module"; import __weirUrl from "node:url";`,
      `const __weirRequire = __weirModule.createRequire(import.meta.url);`,
      `import.meta.resolve = (name) => /^([./]|\\w+:)/.test(name) ? new URL(name, import.meta.url).href :`,
      `__weirModule.isBuiltin(name) ? "node:" + name : __weirUrl.pathToFileURL(__weirRequire.resolve(name)).href;`,
      `const __weirImport = async (name, options) => { const url = import.meta.resolve(String(name));`,
      `return /\\.[cm]?ts$/.test(url) ? (await import(${builder})).importModule(url) : import(url, options); };`,
    );
  }
  return prelude.join(" ") + code.replace(/^#!.*/, "");
}
