// What decides where an import leads, beside the files themselves. Each resolution has built files of its own.
import { hashOf } from "../../base/hash.ts";

export interface Resolution {
  /** Node's `--conditions`. */
  conditions: string[];
  /** Files that stand in for packages. */
  aliases: Record<string, string>;
}

export function resolutionOf(nodeArgs: string[], aliases: Resolution["aliases"] = {}): Resolution {
  const conditions = nodeArgs.flatMap((flag, at) => {
    if (flag === "-C" || flag === "--conditions") return nodeArgs[at + 1] ?? [];
    return /^--conditions=(.+)/.exec(flag)?.[1] ?? [];
  });
  return { conditions, aliases };
}

/** Goes into the names of built files. */
export function variantOf({ conditions, aliases }: Resolution): string {
  const parts = [...conditions, ...Object.keys(aliases)];
  return parts.length === 0 ? "" : `.weir-${(hashOf(parts.join(" ")) >>> 0).toString(36)}`;
}
