// What a package's scripts say of its benchmarks: which files they run, and with what around them.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { parseJson } from "../../engine/formats/stored.ts";
import { fileAt } from "../../engine/runtime/build/resolution.ts";

/** Those that code can depend on. Loaders are left to Weir's build, and profilers to its own. */
const NODE_FLAG = /^--(expose[-_]gc|allow[-_]natives[-_]syntax|conditions=|max[-_]old[-_]space[-_]size=)/;

/** One command of a script. */
export interface BenchScript {
  files: string[];
  env: Record<string, string>;
  nodeArgs: string[];
  /** Set where it runs vitest. */
  vitest?: { config?: string; root?: string };
}

export function manifestOf(folder: string): Record<string, unknown> {
  const path = join(folder, "package.json");
  return existsSync(path) ? Object(parseJson(readFileSync(path, "utf8").replace(/^\uFEFF/, ""), path)) : {};
}

export function scriptsOf(folder: string): Record<string, string> {
  return Object(manifestOf(folder).scripts);
}

/** The words of a shell command, without their quotes. */
export function wordsOf(command: string): string[] {
  const words = command.match(/(?:"[^"]*"|'[^']*'|[^\s"';&|<>()])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

function vitestOf(words: string[], folder: string): BenchScript["vitest"] {
  if (!words.includes("vitest") || !words.includes("bench")) return undefined;
  const options = { config: { type: "string", short: "c" }, root: { type: "string", short: "r" } } as const;
  const { values } = parseArgs({ args: words, options, strict: false });
  const [config, root] = [values.config, values.root].map((path) => (typeof path === "string" ? path : undefined));
  const place = resolve(folder, root ?? ".");
  return {
    config: config && [folder, place].map((from) => resolve(from, config)).find(existsSync),
    root: root && place,
  };
}

function commandOf(command: string, folder: string): BenchScript {
  const words = wordsOf(command.replace(/(?<=\s)(-C|--conditions)\s+/g, "--conditions="));
  const assigned = words.map((word) => /^([A-Z_][A-Z0-9_]*)=([^$`]*)$/.exec(word)).filter((match) => match !== null);
  const { NODE_OPTIONS = "", ...env } = Object.fromEntries(assigned.map(([, name, value]) => [name, value]));
  return {
    files: words.slice(1).flatMap((word) => fileAt(resolve(folder, word)) ?? []),
    env,
    nodeArgs: [...NODE_OPTIONS.split(" "), ...words].filter((word) => NODE_FLAG.test(word)),
    vitest: vitestOf(words, folder),
  };
}

/** Those of the script with the shortest name come first, as `bench` does before `bench:ci`. */
export function benchScriptsOf(folder: string): BenchScript[] {
  return Object.entries(scriptsOf(folder))
    .filter((script) => /bench|perf/i.test(script.join(" ")))
    .sort(([a], [b]) => a.length - b.length)
    .flatMap(([, script]) => String(script).split(/&&|\|\|?|;/))
    .map((command) => commandOf(command, folder));
}
