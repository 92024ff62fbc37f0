// What processes and threads use, from Linux's /proc. Elsewhere each answer is null or empty.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { basename } from "node:path";
import { hashOf } from "../base/hash.ts";
import { PROC } from "./system.ts";

/** /proc counts in ticks of 10 ms on every architecture that Node supports. */
const TICK_MS = 10;

/** Undefined also when the process ended between two reads. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function readSystemFile(path: string): string | undefined {
  return attempt(() => readFileSync(path, "utf8"));
}

/** A zombie has ended, although its id still answers. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code === "ESRCH") return false;
  }
  return statFieldsOf(pid)?.[0] !== "Z";
}

/** Names the host or container within which a process id means one thing. Several may share a folder. */
export function hostId(): string {
  const namespace = attempt(() => readlinkSync(`${PROC}/self/ns/pid`)) ?? null;
  return (hashOf([hostname(), namespace]) >>> 0).toString(36);
}

/** The name of its executable, whatever title it has given itself. */
export function programOf(pid: number): string | undefined {
  return attempt(() => basename(readlinkSync(`${PROC}/${pid}/exe`)));
}

function threadsOf(pid: number): string[] {
  return attempt(() => readdirSync(`${PROC}/${pid}/task`)) ?? [];
}

export function childrenOf(pid: number): number[] {
  const lists = threadsOf(pid).map((thread) => readSystemFile(`${PROC}/${pid}/task/${thread}/children`) ?? "");
  return (lists.join(" ").match(/\d+/g) ?? []).map(Number);
}

export interface Usage {
  cpuMs: number;
  /** The part of `cpuMs` that its descendants used, living or ended. */
  childrenCpuMs: number;
  residentBytes: number;
}

/** A process together with its descendants. */
export function treeUsage(pid: number): Usage | null {
  const fields = statFieldsOf(pid);
  if (fields === undefined) return null;
  const [user, system, endedUser, endedSystem] = fields.slice(11, 15).map(Number);
  let childrenCpuMs = (endedUser + endedSystem) * TICK_MS;
  let residentBytes = Number(/VmRSS:\s+(\d+)/.exec(readSystemFile(`${PROC}/${pid}/status`) ?? "")?.[1] ?? 0) * 1024;
  for (const child of childrenOf(pid).map(treeUsage)) {
    childrenCpuMs += child?.cpuMs ?? 0;
    residentBytes += child?.residentBytes ?? 0;
  }
  return { cpuMs: (user + system) * TICK_MS + childrenCpuMs, childrenCpuMs, residentBytes };
}

/** The system's id of the calling thread: a key of `cpuMsByThread`. */
export function systemThreadId(): number | null {
  return attempt(() => Number(basename(readlinkSync(`${PROC}/thread-self`)))) ?? null;
}

/** How long each thread has worked, and how long it was ready to and had no core. */
export type ThreadTimes = Map<number, { cpuMs: number; waitMs: number }>;

function timesByThread(pid: number): ThreadTimes {
  return new Map(
    threadsOf(pid).map((thread) => {
      const [cpuNs, waitNs] = (readSystemFile(`${PROC}/${pid}/task/${thread}/schedstat`) ?? "0 0").split(" ");
      return [Number(thread), { cpuMs: Number(cpuNs) / 1e6, waitMs: Number(waitNs) / 1e6 }];
    }),
  );
}

export function cpuMsByThread(pid: number = process.pid): Map<number, number> {
  return new Map([...timesByThread(pid)].map(([thread, { cpuMs }]) => [thread, cpuMs]));
}

/** Of a process and its descendants. */
export function treeTimesByThread(pid: number): ThreadTimes {
  return new Map([...timesByThread(pid), ...childrenOf(pid).flatMap((child) => [...treeTimesByThread(child)])]);
}

/** CPU time that the whole machine has used, or lost to its hypervisor. */
export function hostBusyMs(): number | null {
  const ticks = /^cpu +(.*)/
    .exec(readSystemFile(`${PROC}/stat`) ?? "")?.[1]
    .split(" ")
    .map(Number);
  if (ticks === undefined) return null;
  const [user, nice, system, , , interrupts, softInterrupts, stolen] = ticks;
  return (user + nice + system + interrupts + softInterrupts + stolen) * TICK_MS;
}

/** The fields of a process's `stat` from its state on. Its name comes before them, and may hold spaces. */
export function statFieldsOf(pid: number): string[] | undefined {
  return readSystemFile(`${PROC}/${pid}/stat`)?.split(") ").at(-1)?.split(" ");
}
