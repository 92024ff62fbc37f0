// Puts the probe into a command's Node processes, and turns what they write into snapshots.
import { mkdtempSync, readdirSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import * as esbuild from "esbuild";
import type { Program } from "../../formats/program.ts";
import { addPrograms } from "../../formats/program_counters.ts";
import { completeSnapshot, type Snapshot } from "../../formats/recording.ts";
import { buildFolder, WEIR_ROOT } from "../../runtime/build/build_folder.ts";
import { PROC } from "../../runtime/system.ts";
import { childrenOf, isRunning, programOf, readSystemFile, treeUsage } from "../../runtime/usage.ts";

/** A living process that has written nothing for this long is blocked. */
const BLOCKED_MS = 400;

export interface ProgramReader {
  /** What the command's environment needs. */
  env: Record<string, string>;
  /** `pid` is the command's. */
  read(pid: number | undefined): Snapshot;
}

function countersIn(path: string): Program {
  const silentMs = Date.now() - statSync(path).mtimeMs;
  const program: Program = JSON.parse(readFileSync(path, "utf8"));
  const [loop] = program.loops;
  if (silentMs > BLOCKED_MS && isRunning(Number(loop.name))) {
    loop.clock_ms += silentMs;
    loop.busy_ms += silentMs;
  }
  return program;
}

/** Whether a Node process of this tree was started with other NODE_OPTIONS than the probe's. */
function hasUnprobed(pid: number, probe: string): boolean {
  if (programOf(pid) === "node" && readSystemFile(`${PROC}/${pid}/environ`)?.includes(probe) === false) return true;
  return childrenOf(pid).some((child) => hasUnprobed(child, probe));
}

/** `routes` are patterns that name requests. */
export async function programReader(job: string, routes: string[] = []): Promise<ProgramReader> {
  const folder = mkdtempSync(join(buildFolder(), "probe-"));
  // As CommonJS, since preloading a module would change how the program's own entry is loaded.
  const outfile = join(folder, "weir_probe.cjs");
  const entryPoints = [join(WEIR_ROOT, "engine/monitor/program/probe/probe.ts")];
  await esbuild.build({ entryPoints, outfile, bundle: true, platform: "node", format: "cjs", logLevel: "silent" });
  const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(outfile)}`.trim();
  let usage: ReturnType<typeof treeUsage> = null;
  const unprobed = { name: "a Node process that was given other NODE_OPTIONS", times: 0 };
  return {
    env: { NODE_OPTIONS, WEIR_PROBE: JSON.stringify({ folder, routes }) },
    read(pid) {
      const files = readdirSync(folder).filter((name) => name.endsWith(".json"));
      usage = (pid !== undefined && isRunning(pid) && treeUsage(pid)) || usage;
      const own = { cpu_ms: usage?.cpuMs, resident_bytes: usage?.residentBytes, cores: availableParallelism() };
      if (pid !== undefined && hasUnprobed(pid, basename(outfile))) unprobed.times++;
      const program = addPrograms(files.map((name) => countersIn(join(folder, name))));
      if (unprobed.times > 0) program.unseen.push({ ...unprobed });
      return completeSnapshot({
        time_ms: Date.now(),
        system: "program",
        job,
        operators: [],
        processes: [{ name: "program", ...own }],
        program,
      });
    },
  };
}
