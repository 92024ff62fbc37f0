import { basename, dirname, extname, resolve } from "node:path";
import { readText } from "../../base/files.ts";
import { checkJob } from "../../job/check_job.ts";
import type { Job, JobSpec } from "../../job/job.ts";
import { jobData, MAX_JOB_BYTES, parseJobText } from "../../job/job_text.ts";
import { ALL_KINDS, KINDS } from "../kinds.ts";

export async function readJob(path: string): Promise<Job> {
  const text = parseJobText(await readText(path, MAX_JOB_BYTES), path);
  return checkJob(text, KINDS, resolve(dirname(path)), basename(path, extname(path)));
}

/** A job that a program has put together, in the form of a job file. */
export function jobFrom(content: object, folder = "."): Promise<Job> {
  return checkJob(jobData(content, "the job"), ALL_KINDS, resolve(folder), "job");
}

/** The job with some of its settings or lists replaced, checked anew. Errors still name the lines of its file. */
export async function revised(job: Job, changes: Partial<JobSpec>): Promise<Job> {
  const next = await jobFrom({ ...job.spec, ...changes }, job.folder);
  for (const node of next.nodes) node.place = job.nodes.find(({ name }) => name === node.name)?.place ?? node.place;
  return next;
}
