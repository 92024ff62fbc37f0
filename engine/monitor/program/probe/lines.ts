// From a place in running code to the user's own line.
import { readFileSync } from "node:fs";
import { findSourceMap, SourceMap } from "node:module";
import { relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const DEEPEST_FRAME = 40;
const HOME = process.cwd();

type Mapped = { map: SourceMap; url: URL } | undefined;
const maps = new Map<string, Mapped>();
const lines = new Map<string, string | undefined>();

/** A loader such as tsx has given its maps to Node. A build has left them in or beside its files. */
function mapOf(url: URL): Mapped {
  try {
    const known = findSourceMap(url.href);
    if (known) return { map: known, url };
    const [, name] = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(readFileSync(url, "utf8")) ?? [];
    if (name === undefined) return undefined;
    if (name.startsWith("data:")) return { map: new SourceMap(JSON.parse(atob(name.split(",")[1]))), url };
    return { map: new SourceMap(JSON.parse(readFileSync(new URL(name, url), "utf8"))), url: new URL(name, url) };
  } catch {
    return undefined;
  }
}

const isForeign = (file: string): boolean =>
  !/^(file:|\/)/.test(file) || file.includes("/node_modules/") || file.endsWith("/weir_probe.cjs");

function locate(file: string, line: number, column: number): string | undefined {
  const url = file.startsWith("/") ? pathToFileURL(file) : new URL(file);
  if (!maps.has(file)) maps.set(file, mapOf(url));
  const mapped = maps.get(file);
  const entry = mapped?.map.findEntry(line - 1, column - 1);
  if (entry === undefined || !("originalLine" in entry)) return `${relative(HOME, fileURLToPath(url))}:${line}`;
  const source = new URL(entry.originalSource, mapped?.url);
  if (source.pathname.includes("/node_modules/")) return undefined;
  const path = source.protocol === "file:" ? relative(HOME, fileURLToPath(source)) : source.pathname.slice(1);
  return `${path}:${entry.originalLine + 1}`;
}

/** "src/server.ts:19". Undefined in a package, or in Node. Lines and columns count from 1. */
export function ownLineAt(file: string, line: number, column: number): string | undefined {
  if (isForeign(file)) return undefined;
  const key = `${file}:${line}:${column}`;
  if (!lines.has(key)) lines.set(key, locate(file, line, column));
  return lines.get(key);
}

/** The innermost of the user's lines on the stack, outside this hook. */
export function callingLine(hook: (...given: never[]) => void): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  // A hardened program has frozen Error, and its calls go without lines.
  if (!Reflect.set(Error, "stackTraceLimit", DEEPEST_FRAME)) return undefined;
  Reflect.set(Error, "prepareStackTrace", (_: Error, sites: NodeJS.CallSite[]) => sites);
  Error.captureStackTrace(holder, hook);
  const { stack = [] } = holder;
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Error.stackTraceLimit = stackTraceLimit;
  for (const site of Array.isArray(stack) ? stack : []) {
    const line = ownLineAt(site.getFileName() ?? "", site.getLineNumber() ?? 1, site.getColumnNumber() ?? 1);
    if (line !== undefined) return line;
  }
  return undefined;
}
