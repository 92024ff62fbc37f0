import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Definition, ParamLists, ParamsOf } from "./definition.ts";

export interface Registered {
  name: string;
  definition: Definition;
  /** The stack of the call that registered it. */
  stack: string;
  /** It is written for another library. */
  adapted?: boolean;
  /** There, its name without a number, and the line that the file last printed before it. */
  plainName?: string;
  heading?: string;
  /** Its target is an address. */
  isRemote?: boolean;
}

const REGISTERED = Symbol.for("weir-bench.registered");
const shared = globalThis as { [REGISTERED]?: Registered[] };
shared[REGISTERED] ??= [];

/** What this process has loaded, through whichever copy of Weir. Only a fork reads it. */
export const registered = shared[REGISTERED];

/** Where a fork leaves the public API, for `require("weir-bench")`. */
export const FORK_API = Symbol.for("weir-bench.fork");

function isProgram(stack: string): boolean {
  try {
    const program = realpathSync(createRequire(import.meta.url).resolve(process.argv[1]));
    return stack.includes(`${program}:`) || stack.includes(pathToFileURL(program).href);
  } catch {
    return false; // Node was started without a file.
  }
}

async function benchThisProgram(): Promise<void> {
  const { spawn } = await import("node:child_process");
  const weir = fileURLToPath(new URL("../../../bin/weir.js", import.meta.url));
  const args = [weir, "bench", "--file", ...process.argv.slice(1)];
  const child = spawn(process.execPath, args, { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
}

let started = false;

/**
 * Registers a benchmark. A file that is run directly starts `weir bench --file` on itself.
 *
 * @example
 * ```ts
 * import { benchmark } from "weir-bench";
 *
 * benchmark("Json.decode", {
 *   params: { fields: [8, 64] },
 *   setup: ({ fields }) => ({ fields, text: JSON.stringify(Array(fields).fill("x")) }),
 *   run: ({ text }) => JSON.parse(text),
 *   check: (values, { fields }) => values.length === fields,
 * });
 * ```
 */
export function benchmark<
  Lists extends ParamLists = Record<never, never>,
  State = ParamsOf<Lists>,
  Input = State,
  Output = unknown,
>(name: string, definition: Definition<Lists, State, Input, Output>): void {
  const stack = new Error().stack ?? "";
  registered.push({ name, definition: definition as unknown as Definition, stack });
  if (started || FORK_API in globalThis || !isProgram(stack)) return;
  started = true;
  void benchThisProgram();
}
