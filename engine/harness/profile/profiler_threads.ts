// Reaches every thread of this process through the inspector, which is heard by a thread that is parked or spinning.
// Its callbacks may interrupt the main thread, where no promise settles: what cannot wait is sent without `await`.
import { Session } from "node:inspector";
import { basename } from "node:path";
import { Worker } from "node:worker_threads";
import { installMeter, type MeterKind, type MeterReading } from "./profiler_meter.ts";

// Taken early, since a benchmark may install fake timers.
const { setTimeout, clearTimeout } = globalThis;
const ANSWER_LIMIT_MS = 10_000;

/** Resolves with undefined when the thread ended first. */
type Post = <Answer>(method: string, params?: object) => Promise<Answer | undefined>;

export class Thread {
  /** The latest reading of its meter. */
  reading: MeterReading | undefined;
  alive = true;
  readonly post: Post;
  readonly #title: string;

  constructor(title: string, post: Post, kind: MeterKind) {
    this.#title = title;
    this.post = post;
    void post("Runtime.evaluate", { expression: `(${installMeter})("${kind}")\n//# sourceURL=weir:meter` });
  }

  get name(): string {
    return this.reading?.name ?? this.#title;
  }

  async read(): Promise<void> {
    const params = { expression: "weirMeter()\n//# sourceURL=weir:meter", returnByValue: true, silent: true };
    const answer = await this.post<{ result: { value?: MeterReading; type: string } }>("Runtime.evaluate", params);
    // A thread that is ending runs no more code, and has sent its last reading.
    if (answer?.result.type === "object") this.reading = answer.result.value ?? this.reading;
  }
}

export interface Watcher {
  /** Before the worker runs any of its own code. */
  started?(thread: Thread): void;
  /** The worker stays until this settles. It can no longer run code, but its profilers still answer. */
  ending?(thread: Thread): Promise<void>;
}

/** Waits for the threads' answers. The timer also keeps the event loop alive, which the inspector does not. */
export async function answered(threads: Thread[], ask: (thread: Thread) => Promise<unknown>): Promise<void> {
  const silent = new Set(threads.filter(({ alive }) => alive));
  let timer: NodeJS.Timeout | undefined;
  const limit = new Promise((_, reject) => {
    timer = setTimeout(() => {
      const names = [...silent].map(({ name }) => `"${name}"`).join(", ");
      const cause = `the thread ${names} did not answer the profiler within ${ANSWER_LIMIT_MS / 1000} s`;
      reject(new Error(`${cause}. A thread cannot be profiled while it stays in one native call`));
    }, ANSWER_LIMIT_MS);
  });
  const answers = [...silent].map((thread) => ask(thread).then(() => silent.delete(thread)));
  await Promise.race([Promise.all(answers), limit]).finally(() => clearTimeout(timer));
}

/** The name that its starter gave it, or else its file's. */
function titleOf({ title, url }: { title: string; url: string }): string {
  const given = title.replace(/^\[worker \d+\] ?(WorkerThread$)?|^Worker \d+$/, "");
  const file = url.startsWith("file:") ? decodeURIComponent(basename(url)).replace(/(\.worker)?\.mjs$/, "") : "";
  return given || `worker ${/\.\w+$/.test(file) || file === "" ? file : `${file}.mjs`}`.trim();
}

function watchWorkers(session: Session, kind: MeterKind, threads: Thread[], watcher: Watcher): void {
  const workers = new Map<string, { thread: Thread; waiting: Map<number, (answer: never) => void> }>();
  let lastId = 0;
  session.on("NodeWorker.attachedToWorker", ({ params: { sessionId, workerInfo } }) => {
    const waiting = new Map<number, (answer: never) => void>();
    const post: Post = (method, params) =>
      new Promise((resolve) => {
        if (workers.get(sessionId)?.thread.alive === false) return resolve(undefined);
        waiting.set(++lastId, resolve);
        const message = JSON.stringify({ id: lastId, method, params });
        session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
      });
    const thread = new Thread(titleOf(workerInfo), post, kind);
    workers.set(sessionId, { thread, waiting });
    threads.push(thread);
    void post("Runtime.addBinding", { name: "weirLastReading" });
    void post("NodeRuntime.notifyWhenWaitingForDisconnect", { enabled: true });
    watcher.started?.(thread);
    void post("Runtime.runIfWaitingForDebugger");
  });
  const forget = (sessionId: string): void => {
    const worker = workers.get(sessionId);
    if (worker === undefined) return;
    worker.thread.alive = false;
    for (const resolve of worker.waiting.values()) resolve(undefined as never);
  };
  session.on("NodeWorker.detachedFromWorker", ({ params }) => forget(params.sessionId));
  session.on("NodeWorker.receivedMessageFromWorker", ({ params: { sessionId, message } }) => {
    const worker = workers.get(sessionId);
    if (worker === undefined) return;
    const { id, result, method, params } = JSON.parse(message);
    worker.waiting.get(id)?.(result as never);
    worker.waiting.delete(id);
    if (method === "Runtime.bindingCalled") worker.thread.reading = JSON.parse(params.payload);
    if (method !== "NodeRuntime.waitingForDisconnect") return;
    void Promise.resolve(watcher.ending?.(worker.thread)).then(() => {
      forget(sessionId);
      session.post("NodeWorker.detach", { sessionId });
    });
  });
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: true });
}

/** A terminated worker runs no exit handler, so its meter is read first. */
function readBeforeTerminating(threads: Thread[]): void {
  const { terminate } = Worker.prototype;
  Worker.prototype.terminate = async function (this: Worker) {
    await answered(threads.slice(1), (thread) => thread.read());
    return terminate.call(this);
  };
}

/** The main thread, and then each worker as it starts, each with a meter in it. Those that have ended stay listed. */
export function watchThreads(kind: MeterKind, watcher: Watcher = {}): Thread[] {
  const session = new Session();
  session.connect();
  const post: Post = (method, params) =>
    new Promise((resolve, reject) =>
      session.post(method, params, (error, answer) => (error ? reject(error) : resolve(answer as never))),
    );
  const threads = [new Thread("main", post, kind)];
  watchWorkers(session, kind, threads, watcher);
  readBeforeTerminating(threads);
  return threads;
}
