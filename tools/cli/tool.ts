import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { type CommandDef, defineCommand, runCommand } from "citty";
import { InputError, RunFailure } from "../../engine/base/errors.ts";
import { hasProc, refuseWindows } from "../../engine/runtime/system.ts";
import { type Arguments, argsDefOf, type Parsed, parseArguments } from "./arguments.ts";
import { acceptFlag, couldNotTell, Exit, exitCodeOf, type Outcome } from "./exit_code.ts";
import { helpText } from "./help.ts";
import { guardInputs } from "./inputs_guard.ts";
import { endBar, progress } from "./progress.ts";
import { projectDefaults } from "./project_settings.ts";
import { screen } from "./screen.ts";

const WITHOUT_PROC =
  "This system has no /proc, so Weir cannot see the host's load, or the CPU time and memory of other processes. " +
  "Those figures are null or left out. Paired forks cannot share a core either, so verdicts take longer.";

export interface Tool<Declared extends Arguments> {
  description: string;
  /** Whole commands, such as "weir bench Json -f 1". */
  examples: string[];
  /** It starts what it measures, which it cannot on Windows. */
  measures?: boolean;
  args: Declared;
  /** `signal` aborts at the first interrupt: keep what is finished, clean up and return. A second one exits at once. */
  run(args: Parsed<Declared> & { accept: string[] }, signal: AbortSignal): Promise<Outcome>;
}

const failedWrites = new Set<string>();

/** For a file that could not be written. The work goes on, and the tool ends with this message, and never with 0. */
export function failAtEnd(thrown: unknown): void {
  if (!(thrown instanceof InputError)) throw thrown;
  failedWrites.add(thrown.message);
}

async function runTool(name: string, tool: Tool<{ accept: typeof acceptFlag }>, argv: string[]): Promise<number> {
  const own = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (own.includes("--help") || own.includes("-h")) {
    const command = { meta: { name, description: tool.description }, args: argsDefOf(tool.args) };
    console.log(await helpText(command, tool.examples, screen().columns));
    return Exit.Ok;
  }
  const interrupt = new AbortController();
  // A file that outgrows `ulimit -f` must fail as a write does. The library for atomic writes would end the process.
  process.on("SIGXFSZ", () => {});
  let firstMs = 0;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      // A launcher such as npx repeats the terminal's signal at once; that is still the first interrupt.
      firstMs ||= Date.now();
      if (Date.now() - firstMs > 500) process.exit(Exit.Interrupted);
      interrupt.abort();
    });
  }
  try {
    if (tool.measures) refuseWindows();
    if (tool.measures && !hasProc()) progress(WITHOUT_PROC);
    const args = parseArguments(tool.args, argv, projectDefaults(name, tool.args));
    guardInputs(tool.args, args, interrupt.signal);
    const outcome = await tool.run(args, interrupt.signal);
    if (interrupt.signal.aborted) return Exit.Interrupted;
    const code = exitCodeOf(outcome);
    if (code === Exit.CouldNotTell) progress(couldNotTell(outcome.doubts));
    return code === Exit.Ok && failedWrites.size > 0 ? Exit.CouldNotTell : code;
  } catch (thrown) {
    endBar();
    if (interrupt.signal.aborted) return Exit.Interrupted;
    // A failed system call is the machine's state, which a stack trace does not explain.
    const expected =
      thrown instanceof InputError || thrown instanceof RunFailure || (thrown instanceof Error && "syscall" in thrown);
    progress(expected ? thrown.message : inspect(thrown));
    return thrown instanceof RunFailure ? Exit.Failed : Exit.CouldNotTell;
  } finally {
    endBar();
    for (const message of failedWrites) progress(message);
  }
}

/** Declares the command in the calling file, and runs it if that file is the program. `weir NAME` dispatches to it. */
export function defineTool<Declared extends Arguments>(
  meta: ImportMeta,
  tool: Tool<Declared>,
): CommandDef & { declared: Tool<Arguments> } {
  const file = fileURLToPath(meta.url);
  const name = basename(file, ".ts");
  const declared = { ...tool, args: { ...tool.args, accept: acceptFlag } };
  // It is run without its arguments, since citty would refuse a missing one before it came to --help.
  const command = defineCommand({
    meta: { name, description: tool.description },
    async run({ rawArgs }) {
      // `weir … | head` closes the pipe early, which must not change the exit code.
      for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
      const code = await runTool(name, declared, rawArgs);
      process.stdout.write("", () => process.exit(code));
    },
  });
  const program = process.argv[1] ?? "";
  if (existsSync(program) && realpathSync(program) === file)
    void runCommand(command, { rawArgs: process.argv.slice(2) });
  return { ...command, declared };
}
