import { spawnSync } from "node:child_process";
import { PROC } from "./system.ts";
import { readSystemFile } from "./usage.ts";

/** The cores that this process may use; none where the system does not say. */
export function allowedCores(): number[] {
  const list = /Cpus_allowed_list:\s*(\S+)/.exec(readSystemFile(`${PROC}/self/status`) ?? "")?.[1];
  return (list?.split(",") ?? []).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

/** Moves every thread of a running process to one core. False where that cannot be done, as on macOS. */
export function pin(pid: number, core: number): boolean {
  return spawnSync("taskset", ["-a", "-p", "-c", String(core), String(pid)], { stdio: "ignore" }).status === 0;
}
