// Runs a shell command once, and tells what it took.

import { constants } from "node:os";
import type { Readable } from "node:stream";
import { type Child, type Exit, guardGroup, type ProcessOptions, startProcess } from "../../runtime/process.ts";
import { shellFor } from "../../runtime/shell.ts";
import { hasPerlOnLinux } from "../../runtime/system.ts";

export interface CommandRun extends Exit {
  wallNs: number;
  /** Of all its processes that were waited for. Null where the system does not say. */
  cpuNs: number | null;
  /** Of the largest of them. */
  peakBytes: number | null;
}

/** The numbers of clock_gettime and wait4. */
const SYSTEM_CALLS: Record<string, string[] | undefined> = { x64: ["228", "61"], arm64: ["113", "260"] };

/**
 * Node drops what the kernel tells of a child that has ended, and a child of Node's would begin with Node's own peak
 * of memory. Perl is small, and comes with nearly every Linux.
 */
const WAITER = `
  my ($clock, $wait, @command) = @ARGV;
  my ($from, $to, $status, $usage) = map { "\\0" x 256 } 1 .. 4;
  open my $report, ">&=", 3 or die "$!\\n";
  syscall($clock + 0, 1, $from);
  my $pid = fork // die "$!\\n";
  if ($pid == 0) { exec @command; exit 127 }
  syscall($wait + 0, $pid, $status, 0, $usage) == $pid or die "$!\\n";
  syscall($clock + 0, 1, $to);
  print $report join " ", unpack("i", $status), unpack("q2", $from), unpack("q2", $to), unpack("q5", $usage);
`;

export function tellsUsage(): boolean {
  return SYSTEM_CALLS[process.arch] !== undefined && hasPerlOnLinux();
}

function runFrom(report: string): CommandRun {
  const [status, fromS, fromNs, toS, toNs, userS, userUs, systemS, systemUs, peakKib] = report.split(" ").map(Number);
  const signal = Object.entries(constants.signals).find(([, number]) => number === (status & 0x7f))?.[0];
  return {
    code: signal === undefined ? status >> 8 : null,
    signal: (signal as NodeJS.Signals | undefined) ?? null,
    wallNs: (toS - fromS) * 1e9 + (toNs - fromNs),
    cpuNs: (userS + systemS) * 1e9 + (userUs + systemUs) * 1e3,
    peakBytes: peakKib * 1024,
  };
}

/** Its output is dropped unless `ownStdout` is set: reading it would be part of what is timed. */
export function startTimed(
  command: string,
  options: Pick<ProcessOptions, "cwd" | "env" | "ownStdout">,
): { child: Child; run: Promise<CommandRun> } {
  const stdout = options.ownStdout ? "pipe" : "ignore";
  const shell = shellFor(command);
  const [program, ...args] = tellsUsage()
    ? ["perl", "-e", WAITER, ...(SYSTEM_CALLS[process.arch] ?? []), ...shell]
    : shell;
  const fromMs = performance.now();
  const child = startProcess(program, args, {
    ...options,
    stdio: ["ignore", stdout, "pipe", tellsUsage() ? "pipe" : "ignore"],
  });
  guardGroup(child.process);
  let report = "";
  let wallNs = 0;
  (child.process.stdio[3] as Readable | undefined)?.on("data", (text) => {
    report += text;
  });
  child.process.on("exit", () => {
    wallNs = (performance.now() - fromMs) * 1e6;
  });
  const ended = (exit: Exit): CommandRun =>
    report === "" ? { ...exit, wallNs, cpuNs: null, peakBytes: null } : runFrom(report);
  return { child, run: child.exited.then(ended) };
}
