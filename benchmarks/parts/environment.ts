// The defaults that the benchmarks share, and the engine's lifecycle: it starts outside the clock and ends with the fork.
import { setFlagsFromString } from "node:v8";
import type { Job } from "../../engine/job/job.ts";
import type { Probe } from "../../engine/mod.ts";
import { Engine } from "../../engine/stream/client/engine.ts";
import { jobFrom } from "../../engine/stream/client/load_job.ts";
import type { RunOptions } from "../../engine/stream/client/run_options.ts";
import type { JobResult } from "../../engine/stream/client/running_job.ts";

/** Node applies the limit to each thread. */
export const PIPELINE = { unit: "rows/s" as const, nodeArgs: ["--max-old-space-size=4096"] };

export interface Bench {
  engine: Engine;
  job: Job;
}

/** Takes a checked job, or the content of a job file. */
export async function startEngine(content: Job | object): Promise<Bench> {
  const job = "nodes" in content ? (content as Job) : await jobFrom(content);
  // The harness fixes a fork's nursery with a flag. Left in force, it would override what users' engines give their threads.
  setFlagsFromString("--max-semi-space-size=0");
  const engine = new Engine();
  await engine.prepare(job);
  return { engine, job };
}

export function stopEngine({ engine }: Bench): Promise<void> {
  return engine.close();
}

/** Submission, scheduling and completion. */
export async function runJob({ engine, job }: Bench, probe?: Probe, options?: RunOptions): Promise<JobResult> {
  const result = await (await engine.submit(job, options)).done;
  probe?.file("pipeline-results", result.sample);
  return result;
}
