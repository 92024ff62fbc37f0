// All that measuring needs of the machine. Tests pass another, on which schedules take milliseconds.
import { pin, separateCores } from "../../runtime/pinning.ts";
import type { Side } from "../define/side.ts";
import { CommandFork } from "../fork/command_fork.ts";
import type { CompilerWork } from "../fork/compiler_log.ts";
import { Fork, type ForkOptions } from "../fork/fork_client.ts";

export interface Launched extends Pick<Fork, "pid" | "load" | "call" | "stop" | "output"> {
  compilerLog: { read(): CompilerWork } | undefined;
}

export interface Machine {
  launch(side: Side, options: ForkOptions): Promise<Launched>;
  nowMs(): number;
  cores(): number[];
  pin(pid: number, core: number): boolean;
}

export const THIS_MACHINE: Machine = {
  launch: async (side, options) =>
    side.command ? new CommandFork(side, side.command, options.signal) : Fork.start(side, options),
  nowMs: () => performance.now(),
  cores: separateCores,
  pin,
};
