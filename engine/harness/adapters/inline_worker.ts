// A file may declare its cases in a worker. A fork measures on its main thread, so it runs such a worker's file there.
import { EventEmitter } from "node:events";
import { createRequire, syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import threads, { type WorkerOptions } from "node:worker_threads";
import { isDependency } from "../../base/paths.ts";
import { runnable } from "../../runtime/build/build.ts";
import { asPath, isWeirs } from "../../runtime/build/build_folder.ts";
import type { Resolution } from "../../runtime/build/resolution.ts";
import { usesLibrary } from "./libraries.ts";

const { cache } = createRequire(import.meta.url);
const MAIN_THREAD = { isMainThread: true, workerData: null, parentPort: null };

/** One runs at a time, since they share `workerData`. It is the first. */
const queue: InlineWorker[] = [];
let started = 0;

function become(thread: object): void {
  Object.assign(threads, thread);
  syncBuiltinESMExports();
}

class InlineWorker extends EventEmitter {
  readonly #file: string;
  readonly #data: unknown;
  readonly #resolution: Resolution;
  readonly #loaded: Promise<unknown>;
  readonly #port = Object.assign(new EventEmitter(), {
    postMessage: (value: unknown): unknown => setImmediate(() => this.emit("message", value)),
    close: (): unknown => this.terminate(),
  });

  constructor(file: string, { workerData }: WorkerOptions, resolution: Resolution) {
    super();
    this.#file = file;
    this.#data = structuredClone(workerData);
    this.#resolution = resolution;
    this.#loaded = new Promise((start) => this.once("online", start)).then(() => this.#load());
    if (queue.push(this) === 1) setImmediate(() => this.emit("online"));
  }

  async #load(): Promise<unknown> {
    const url = await runnable(this.#file, this.#resolution);
    // A thread has modules of its own.
    for (const path in cache) if (!isDependency(path) && !isWeirs(path)) delete cache[path];
    become({ isMainThread: false, workerData: this.#data, parentPort: this.#port });
    return import(`${url.href}?worker=${++started}`);
  }

  postMessage(value: unknown): void {
    void this.#loaded.then(() => this.#port.emit("message", value));
  }

  async terminate(): Promise<number> {
    // Its messages come before its end.
    await new Promise((resolve) => setImmediate(resolve));
    if (queue[0] !== this) return 0;
    queue.shift();
    become(MAIN_THREAD);
    queue[0]?.emit("online");
    this.emit("exit", 0);
    return 0;
  }

  ref(): void {}
  unref(): void {}
}

/** Call it when there is nothing left to wait for. Returns whether a worker was running, and so has ended. */
export function endInlineWorker(): boolean {
  void queue[0]?.terminate();
  return queue.length > 0;
}

/** Returns the function that undoes it. */
export function runWorkersInline(resolution: Resolution): () => void {
  const { Worker } = threads;
  const construct = (target: typeof Worker, args: [string | URL, WorkerOptions?], own: typeof Worker): object => {
    const [entry, options = {}] = args;
    const file = options.eval ? undefined : resolve(asPath(entry));
    return file && usesLibrary(file)
      ? new InlineWorker(file, options, resolution)
      : Reflect.construct(target, args, own);
  };
  become({ Worker: new Proxy(Worker, { construct } as ProxyHandler<typeof Worker>) });
  return () => become({ Worker });
}
