// TypeScript that is compiled to CommonJS may import, or pass on, any name from any module: a type, a property of a
// CommonJS module, a key of a JSON file. An ES module may not, so such a statement is spelled out as reads of a value.

import { createRequire } from "node:module";
import { isDependency } from "../../base/paths.ts";
import { isTypeScript } from "./build_folder.ts";
import { type Import, isCommonJs, type SourceModule } from "./source_module.ts";

interface Binding {
  /** "*" for the whole module. */
  imported: string;
  local: string;
}

export interface Surroundings {
  read(source: string): Promise<SourceModule>;
  urlOf(path: string): URL;
}

const quote = JSON.stringify;
const unquoted = (name: string): string => name.replace(/^["']|["']$/g, "");

/** Of `a, * as b` or `{ c, d as e }`. */
function bindingsOf(clause: string): Binding[] {
  const [outside, inside = ""] = clause.split(/[{}]/);
  const split = (text: string): string[][] =>
    text.split(",").flatMap((part) => (part.trim() === "" ? [] : [part.trim().split(/\s+as\s+/)]));
  return [
    ...split(outside).map(([first, local]) =>
      local ? { imported: "*", local } : { imported: "default", local: first },
    ),
    ...split(inside).map(([imported, local = imported]) => ({ imported: unquoted(imported), local })),
  ];
}

interface Offered {
  names: string[];
  /** The CommonJS modules that it passes on whole. Their names are known only once they run. */
  passedOn: string[];
}

/** What a module exports once it is built. Undefined where that cannot be told. */
async function offeredBy(source: string, around: Surroundings, seen = new Set<string>()): Promise<Offered | undefined> {
  if (seen.has(source)) return { names: [], passedOn: [] };
  seen.add(source);
  if (source.endsWith(".json")) return { names: Object.keys(Object(createRequire(source)(source))), passedOn: [] };
  if (await isCommonJs(source, around.read)) return { names: [], passedOn: [source] };
  if (!isTypeScript(source) && isDependency(source)) return undefined;
  const { exports, imports } = await around.read(source);
  const all: Offered = {
    names: exports.flatMap((one) => (one.type === "reexport-all" ? [] : [one.name])),
    passedOn: [],
  };
  for (const { target } of imports.filter(({ entry }) => entry.type === "reexport-star")) {
    const inner = target === undefined ? undefined : await offeredBy(target, around, seen);
    if (inner === undefined) return undefined;
    all.names.push(...inner.names);
    all.passedOn.push(...inner.passedOn);
  }
  return all;
}

function commonJsLoad(value: string, url: URL): string {
  return `import * as ${value}_ from ${quote(url)}; const ${value} = ${value}_.default ?? ${value}_;`;
}

function declarations(keyword: string, bindings: Binding[], stem: string, read: (name: string) => string): string {
  const statements = bindings.map(({ imported, local }, at) =>
    keyword === "import"
      ? `const ${local} = ${read(imported)};`
      : `const ${stem}_${at} = ${read(imported)}; export { ${stem}_${at} as ${local} };`,
  );
  return statements.join(" ");
}

function propertyRead(value: string): (name: string) => string {
  return (name) => {
    if (name === "*") return `{ default: ${value}, ...${value} }`;
    return name === "default" ? `${value}?.__esModule ? ${value}.default : ${value}` : `${value}[${quote(name)}]`;
  };
}

/** The statement to put in the place of a static import or re-export, where a new address is not enough. */
export async function loosened(
  module: SourceModule,
  { entry, target, needsBuild }: Import,
  around: Surroundings,
  isLenient: boolean,
): Promise<string | undefined> {
  const statement = module.code.slice(entry.importStart, entry.start);
  const [, keyword, clause] = /^(import|export)\s*([\s\S]+?)\s*from\s*["']$/.exec(statement) ?? [];
  if (clause === undefined) return undefined;
  const value = `__weirModule${entry.importStart}`;
  if (target === undefined) {
    const isLacking = isLenient && entry.specifier?.startsWith(".") && clause !== "*";
    return isLacking ? declarations(keyword, bindingsOf(clause), value, () => "undefined") : undefined;
  }
  const address = quote(around.urlOf(target).href);
  if (/\.(json|node)$/.test(target) && (isTypeScript(module.source) || needsBuild)) {
    const own = module.exports.map((one) => (one.type === "reexport-all" ? "default" : one.name));
    const all = clause === "*" && (await offeredBy(target, around))?.names.filter((name) => !own.includes(name));
    const bindings = all ? all.map((name) => ({ imported: name, local: quote(name) })) : bindingsOf(clause);
    return `const ${value} = __weirRequire(${quote(target)}); ${declarations(keyword, bindings, value, propertyRead(value))}`;
  }
  if (!(module.isLoose || isLenient) || clause === "*") return undefined;
  const bindings = bindingsOf(clause);
  const isOfCommonJs = await isCommonJs(target, around.read);
  if (isOfCommonJs && !module.isLoose) return undefined;
  if (isOfCommonJs)
    return `${commonJsLoad(value, around.urlOf(target))} ${declarations(keyword, bindings, value, propertyRead(value))}`;
  const offered = await offeredBy(target, around);
  const unknown = bindings.filter(({ imported }) => imported !== "*" && offered?.names.includes(imported) === false);
  if (offered === undefined || unknown.length === 0) return undefined;
  const kept = bindings
    .filter((binding) => !unknown.includes(binding))
    .map(({ imported, local }) => (imported === "*" ? `* as ${local}` : `{ ${quote(imported)} as ${local} }`))
    .map((one) => `${keyword} ${one} from ${address};`);
  const loads = offered.passedOn.map((path, at) => commonJsLoad(`${value}$${at}`, around.urlOf(path)));
  // What none of them has is a type.
  const read = (name: string): string =>
    [...loads.map((_, at) => `${value}$${at}[${quote(name)}]`), "undefined"].join(" ?? ");
  return [`import ${address};`, ...kept, ...loads, declarations(keyword, unknown, value, read)].join(" ");
}
