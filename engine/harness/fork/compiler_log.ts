// What V8's optimising compilers did in a fork, read from the trace that they write for all its threads.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buildFolder } from "../../runtime/build/build_folder.ts";

/**
 * A body that starts threads or makes functions has the same ones compiled for ever. That is part of its cost,
 * so only the first compilations of each name count as warming up. Each full collection can add one, as it throws
 * away the optimised code that refers to dead objects.
 */
const COMPILATIONS_OF_ONE_NAME = 16;

const COMPILATION = /<JSFunction (.*?)\(sfi = .* - took ([\d.]+), ([\d.]+), ([\d.]+) ms\]/g;

/** Counted from the fork's start. */
export interface CompilerWork {
  /** Wall time, so a busy host stretches it. */
  compilingMs: number;
  deoptimisations: number;
}

export function compilerWorkIn(trace: string): CompilerWork {
  const counts = new Map<string, number>();
  let compilingMs = 0;
  for (const [, name, preparing, compiling, finishing] of trace.matchAll(COMPILATION)) {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    if (count <= COMPILATIONS_OF_ONE_NAME) compilingMs += Number(preparing) + Number(compiling) + Number(finishing);
  }
  return { compilingMs, deoptimisations: trace.split("[bailout").length - 1 };
}

export class CompilerLog {
  readonly #path = join(buildFolder(), `${randomUUID()}.trace`);

  get nodeArgs(): string[] {
    return ["--trace-opt", "--trace-deopt", "--redirect-code-traces", `--redirect-code-traces-to=${this.#path}`];
  }

  read(): CompilerWork {
    return compilerWorkIn(existsSync(this.#path) ? readFileSync(this.#path, "latin1") : "");
  }
}
