import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { runnable } from "./build/build.ts";

const TAIL_CHARACTERS = 8192;

export interface Exit {
  /** Null after a signal, or when the program could not be started: `outputTail` then says why. */
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Child {
  process: ChildProcess;
  /** The end of its stderr, and of its stdout unless `ownStdout` is set. */
  outputTail(): string;
  exited: Promise<Exit>;
  /** Ends it and all that it started: SIGTERM, and SIGKILL after `graceMs`. */
  stop(graceMs?: number): Promise<Exit>;
}

export interface ProcessOptions {
  cwd?: string;
  /** Added to our own environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** Default: three pipes. */
  stdio?: StdioOptions;
  serialization?: "advanced";
  /** The caller reads stdout itself, as data. */
  ownStdout?: boolean;
  onOutput?(text: string): void;
}

const groups = new Set<number>();

function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined && groups.has(pid)) process.kill(-pid, signal);
  } catch {
    // The group has no process left.
  }
}

process.prependListener("exit", () => {
  for (const pid of groups) signalGroup(pid, "SIGKILL");
});

/** Keeps the last line that it reads. Its input ends when we do, however that comes, and it then kills those groups. */
const GUARD = 'while read -r line; do groups=$line; done; for group in $groups; do kill -9 -"$group"; done';
const guardedGroups = new Set<number>();
let guard: Socket | undefined;

/** Makes a child's group end even if we are killed. */
export function guardGroup(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  if (guard === undefined) {
    const started = spawn("sh", ["-c", GUARD], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    started.unref();
    guard = (started.stdin as Socket).on("error", () => {}).unref();
  }
  const tell = (): unknown => guard?.write(`${[...guardedGroups].join(" ")}\n`);
  guardedGroups.add(pid);
  tell();
  child.on("exit", () => guardedGroups.delete(pid) && tell());
}

/** Makes a group that one of our children started end with us too. Returns the function that ends it now. */
export function adoptGroup(pid: number): () => void {
  groups.add(pid);
  return () => {
    signalGroup(pid, "SIGKILL");
    groups.delete(pid);
  };
}

/** Starts a program as the leader of a process group, which ends with it, and with us. */
export function startProcess(command: string, args: string[], options: ProcessOptions = {}): Child {
  const { cwd, env, stdio, ownStdout, onOutput } = options;
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio,
    detached: true,
    serialization: options.serialization,
  });
  const { pid } = child;
  if (pid !== undefined) groups.add(pid);
  let tail = "";
  const keep = (text: string): void => {
    tail = (tail + text).slice(-TAIL_CHARACTERS);
    onOutput?.(text);
  };
  for (const stream of ownStdout ? [child.stderr] : [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", keep);
  }
  // A write to a process that has ended fails; `exited` reports the cause.
  for (const stream of child.stdio) stream?.on("error", () => {});
  const exited = new Promise<Exit>((resolve) => {
    child.on("error", (error) => {
      keep(error.message);
      if (pid === undefined) resolve({ code: null, signal: null });
    });
    child.on("exit", (code, signal) => {
      signalGroup(pid, "SIGKILL");
      groups.delete(pid ?? 0);
      // Its last words may still be in the pipes, which a process outside the group can hold open for ever.
      const timer = setTimeout(() => resolve({ code, signal }), 250);
      child.on("close", () => {
        clearTimeout(timer);
        resolve({ code, signal });
      });
    });
  });
  async function stop(graceMs = 2000): Promise<Exit> {
    signalGroup(pid, graceMs === 0 ? "SIGKILL" : "SIGTERM");
    const timer = setTimeout(() => signalGroup(pid, "SIGKILL"), graceMs);
    return exited.finally(() => clearTimeout(timer));
  }
  return { process: child, outputTail: () => tail, exited, stop };
}

/** Under Yarn's Plug'n'Play, packages lie in archives that Node reads only through these. */
function plugAndPlayFlags(folder: string): string[] {
  const hook = join(folder, ".pnp.cjs");
  const loader = join(folder, ".pnp.loader.mjs");
  if (!existsSync(hook)) return dirname(folder) === folder ? [] : plugAndPlayFlags(dirname(folder));
  const forModules = existsSync(loader) ? [`--experimental-loader ${pathToFileURL(loader)}`] : [];
  return [`--require ${JSON.stringify(hook)}`, ...forModules, "--disable-warning=ExperimentalWarning"];
}

/** Starts plain Node on built code, with an IPC channel unless `stdio` says otherwise. */
export async function startNode(
  entry: URL,
  options: ProcessOptions & { args?: string[]; nodeArgs?: string[] } = {},
): Promise<Child> {
  const program = fileURLToPath(await runnable(entry));
  const nodeOptions = [...plugAndPlayFlags(resolve(options.cwd ?? ".")), options.env?.NODE_OPTIONS ?? ""];
  return startProcess(process.execPath, [...(options.nodeArgs ?? []), program, ...(options.args ?? [])], {
    stdio: ["pipe", "pipe", "pipe", "ipc"],
    ...options,
    // NODE_OPTIONS could bring in a loader, or flags that no result records.
    env: { ...options.env, NODE_OPTIONS: nodeOptions.join(" ").trim() || undefined },
  });
}
