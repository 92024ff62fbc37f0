// libuv's pool: how long a job waits for it, and what kind of work it has.
import { createHook } from "node:async_hooks";
import { access } from "node:fs";
import { rowOf } from "./counters.ts";
import { callingLine } from "./lines.ts";

const USUAL_THREADS = 4;
/** In one burst, since each costs a stack. */
const MOST_JOBS = 200;

/** Node's names for the jobs that run in the pool. An add-on's has its own, with "Worker" in it. */
const KINDS: [type: RegExp, kind: string][] = [
  [/^(FSREQ|FILEHANDLECLOSEREQ)/, "files"],
  [/^ZLIB$/, "zlib"],
  [/^GET(ADDR|NAME)INFO/, "DNS lookups"],
  [/^(?!HTTP)\w+REQUEST$/, "crypto"],
  [/.Worker/, "an add-on"],
];

let isChecking = false;
let checkedMs: number | undefined;

/** Gives the pool a trivial job, unless the last one still waits. That wait counts as it goes on. */
export function checkPool(nowMs: number): void {
  const pool = rowOf("thread_pools", { name: "libuv" });
  pool.threads ||= Number(process.env.UV_THREADPOOL_SIZE) || USUAL_THREADS;
  if (checkedMs !== undefined) {
    pool.waited_ms += nowMs - checkedMs;
    checkedMs = nowMs;
    return;
  }
  checkedMs = nowMs;
  isChecking = true;
  access("/", () => {
    pool.checks++;
    pool.waited_ms += performance.now() - Number(checkedMs);
    checkedMs = undefined;
  });
  isChecking = false;
}

/** Times the jobs that begin, until the function that it gives is called. */
export function watchWork(): () => void {
  const kinds = new Map<string, string | undefined>([["PROMISE", undefined]]);
  const jobs = new Map<number, { name: string; line: string; fromMs: number }>();
  let followed = 0;
  function init(id: number, type: string): void {
    if (type === "HTTP2STREAM") rowOf("unseen", { name: "HTTP/2" }).times++;
    if (!kinds.has(type)) kinds.set(type, KINDS.find(([pattern]) => pattern.test(type))?.[1]);
    const name = kinds.get(type);
    if (name === undefined || isChecking || followed++ >= MOST_JOBS) return;
    jobs.set(id, { name, line: callingLine(init) ?? "", fromMs: performance.now() });
  }
  const hook = createHook({
    init,
    before(id) {
      const job = jobs.get(id);
      if (job === undefined) return;
      jobs.delete(id);
      const work = rowOf("work", { name: job.name, line: job.line });
      const ms = performance.now() - job.fromMs;
      work.least_ms = work.jobs++ === 0 ? ms : Math.min(work.least_ms, ms);
    },
  }).enable();
  return () => void hook.disable();
}
