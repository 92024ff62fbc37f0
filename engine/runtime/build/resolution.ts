// What decides where an import leads, beside the files themselves. Each resolution has built files of its own.
import { existsSync, statSync } from "node:fs";
import { hashOf } from "../../base/hash.ts";

/** One of Vite's: a regular expression over what is imported, and what to put for its match. */
export interface Alias {
  pattern: string;
  replacement: string;
}

export interface Resolution {
  /** Node's `--conditions`. */
  conditions: string[];
  /** Files that stand in for packages. */
  standIns: Record<string, string>;
  aliases: Alias[];
  /** A file that may import names and files which do not exist. They are undefined. */
  lenientIn?: string;
}

export function resolutionOf(
  nodeArgs: string[],
  standIns: Resolution["standIns"] = {},
  aliases: Alias[] = [],
): Resolution {
  const conditions = nodeArgs.flatMap((flag, at) => {
    if (flag === "-C" || flag === "--conditions") return nodeArgs[at + 1] ?? [];
    return /^--conditions=(.+)/.exec(flag)?.[1] ?? [];
  });
  return { conditions: [...new Set(conditions)], standIns, aliases };
}

/** Goes into the names of built files. */
export function variantOf({ conditions, standIns, aliases }: Resolution): string {
  const parts = [...conditions, ...Object.keys(standIns), ...aliases.flatMap(Object.values)];
  return parts.length === 0 ? "" : `.weir-${(hashOf(parts.join(" ")) >>> 0).toString(36)}`;
}

const EXTENSIONS = [".tsx", ".ts", ".jsx", ".js", ".json"];

/** The source file that a path leads to, with or without its extension, as TypeScript and bundlers find it. */
export function fileAt(path: string): string | undefined {
  const typed = /\.[cm]?js$/.test(path) ? [path.replace(/js$/, "ts")] : [];
  const spellings = [
    path,
    ...EXTENSIONS.map((end) => path + end),
    ...typed,
    ...EXTENSIONS.map((end) => `${path}/index${end}`),
  ];
  return spellings.find((one) => existsSync(one) && statSync(one).isFile());
}
