import { spawnSync } from "node:child_process";
import { PROC } from "./system.ts";
import { readSystemFile } from "./usage.ts";

const CPUS = "/sys/devices/system/cpu";

/** Linux writes "0-3,8". */
function coresIn(list: string | undefined): number[] | undefined {
  return list
    ?.trim()
    .split(",")
    .flatMap((range) => {
      const [first, last = first] = range.split("-").map(Number);
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    });
}

/** The cores that this process may use; none where the system does not say. A guest lists some that are not plugged in. */
export function allowedCores(read = readSystemFile): number[] {
  const allowed = coresIn(/Cpus_allowed_list:\s*(\S+)/.exec(read(`${PROC}/self/status`) ?? "")?.[1]) ?? [];
  const online = coresIn(read(`${CPUS}/online`)) ?? allowed;
  return allowed.filter((core) => online.includes(core));
}

/** One for each physical core. Its hyperthreads slow each other down, so they cannot each have a pair. */
export function separateCores(read = readSystemFile): number[] {
  const allowed = allowedCores(read);
  return allowed.filter((core) => {
    const siblings = coresIn(read(`${CPUS}/cpu${core}/topology/thread_siblings_list`)) ?? [];
    return !siblings.some((other) => other < core && allowed.includes(other));
  });
}

/** Moves every thread of a running process to one core. False where that cannot be done, as on macOS. */
export function pin(pid: number, core: number): boolean {
  return spawnSync("taskset", ["-a", "-p", "-c", String(core), String(pid)], { stdio: "ignore" }).status === 0;
}
