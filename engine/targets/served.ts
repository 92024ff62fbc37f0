// A target that Weir starts itself: a server on a free port, or the consumers behind a broker.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, RunFailure } from "../base/errors.ts";
import { LAST_WORDS_CHARACTERS } from "../load/trial/link.ts";
import { type Child, guardGroup, type ProcessOptions, startProcess } from "../runtime/process.ts";
import { treeUsage } from "../runtime/usage.ts";
import { masked } from "./http_requests.ts";

const IN_BACKGROUND = ". If it left a server in the background, stop that, and make it stay in the foreground";
const POLL_MS = 25;
/** A server may take so many times `--timeout` to start. */
const TIMEOUTS_FOR_START = 6;
/** A consumer has no port to wait for. It has started once it has used next to no CPU for this long. */
const SETTLED = { quietMs: 750, cpuMs: 30, mostMs: 15_000 };
/** Runs the command once for each port, and ends as soon as any of them does. */
const COPIES = 'for port; do (PORT=$port sh -c "$0"; echo "A copy ended with exit code $?." >&2; kill 0) & done; wait';

export interface ServeOptions extends Pick<ProcessOptions, "cwd" | "env"> {
  command: string;
  /** A path that replies without an error once it is ready. */
  ready?: string;
  timeoutMs: number;
  /** What the tool calls that. */
  timeoutFlag?: string;
  /** Those that it is sent, and may print. */
  headers?(): [string, string][];
  signal?: AbortSignal;
}

export interface Served {
  /** Of a server: http://HOST:PORT. */
  origin: string;
  pid: number | undefined;
  /** Resolves with how it ended, and its last words. */
  ended: Promise<string>;
  stop(): Promise<unknown>;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function withLastWords(cause: string, child: Child, headers: ServeOptions["headers"] = () => []): string {
  const secrets = headers().map(([, value]) => value);
  const lastWords = masked(child.outputTail(), secrets).trim().slice(-LAST_WORDS_CHARACTERS);
  return lastWords ? `${cause}. Its output ended with:\n${lastWords}` : cause;
}

/** Starts it, and asks `originOf` until that gives an answer. */
async function start(
  args: string[],
  { cwd, env, timeoutMs, timeoutFlag = "--timeout", headers, signal }: ServeOptions,
  originOf: (pid: number | undefined) => Promise<string | undefined>,
  lack: string,
): Promise<Served> {
  const child = startProcess("sh", ["-c", ...args], { cwd, env });
  guardGroup(child.process);
  const { pid } = child.process;
  const ended = child.exited.then(({ code, signal }) =>
    withLastWords(`it ended with ${signal ?? `exit code ${code}`}${code === 0 ? IN_BACKGROUND : ""}`, child, headers),
  );
  let failure: string | undefined;
  void ended.then((cause) => (failure = cause));
  const waitMs = TIMEOUTS_FOR_START * timeoutMs;
  for (
    const endMs = performance.now() + waitMs;
    !failure && !signal?.aborted && performance.now() < endMs;
    await sleep(POLL_MS)
  ) {
    const origin = await originOf(pid);
    if (origin !== undefined && !failure) return { origin, pid, ended, stop: () => child.stop() };
  }
  const cause =
    failure ?? withLastWords(`${lack} within ${waitMs / 1000} s. If it is only slow, raise ${timeoutFlag}`, child);
  const hasEnded = failure !== undefined;
  await child.stop();
  throw Object.assign(new RunFailure(`The command of --serve did not start: ${cause}`), { hasEnded });
}

/** "localhost" may be either. */
async function originAt(port: number): Promise<string | undefined> {
  for (const host of ["127.0.0.1", "::1"]) {
    const socket = connect(port, host);
    const listens = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (listens) return `http://${host === "::1" ? "[::1]" : host}:${port}`;
  }
  return undefined;
}

export async function startServer(options: ServeOptions): Promise<Served> {
  const { command, env, ready, timeoutMs } = options;
  const port = await freePort();
  async function readyOrigin(): Promise<string | undefined> {
    const origin = await originAt(port);
    if (origin === undefined || ready === undefined) return origin;
    const reply = await fetch(origin + ready, { redirect: "manual", signal: AbortSignal.timeout(timeoutMs) }).catch(
      () => {},
    );
    await reply?.body?.cancel();
    return reply && reply.status < 400 ? origin : undefined;
  }
  const lack =
    ready === undefined
      ? "it did not listen on the port that the variable PORT names"
      : `${ready} gave no good reply on the port in $PORT`;
  return start([command], { ...options, env: { ...env, PORT: String(port) } }, readyOrigin, lack);
}

export async function startConsumers(options: ServeOptions, copies: number): Promise<Served> {
  const ports = await Promise.all(Array.from({ length: copies }, freePort));
  const endMs = performance.now() + Math.min(SETTLED.mostMs, options.timeoutMs);
  async function settled(pid = 0): Promise<string | undefined> {
    const before = treeUsage(pid)?.cpuMs ?? 0;
    await sleep(SETTLED.quietMs);
    return (treeUsage(pid)?.cpuMs ?? 0) - before <= SETTLED.cpuMs * copies || performance.now() > endMs
      ? ""
      : undefined;
  }
  return start([COPIES, options.command, ...ports.map(String)], options, settled, "it did not settle");
}

/** Runs a login, and takes each line that it prints for a header. No message repeats one. */
export async function headersFrom(
  command: string,
  origin: string,
  { cwd, env, timeoutMs }: Omit<ServeOptions, "command">,
): Promise<[string, string][]> {
  const own = { ...env, PORT: new URL(origin).port, WEIR_URL: origin };
  const child = startProcess("sh", ["-c", command], {
    cwd,
    env: own,
    ownStdout: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const timer = setTimeout(() => child.stop(0), TIMEOUTS_FOR_START * timeoutMs);
  const [printed, { code, signal }] = await Promise.all([
    text(child.process.stdout as NodeJS.ReadableStream),
    child.exited,
  ]);
  clearTimeout(timer);
  if (code !== 0)
    throw new InputError(
      withLastWords(`The command of --header-from ended with ${signal ?? `exit code ${code}`}`, child),
    );
  const lines = printed.split("\n").filter((line) => line.trim() !== "");
  const headers = lines.map((line) => /^\s*([\w-]+):\s*([ -~]+?)\s*$/.exec(line));
  if (lines.length === 0 || headers.includes(null))
    throw new InputError(
      'The command of --header-from must print only headers, one on each line, such as "Authorization: Bearer …".',
    );
  return headers.map((found) => [String(found?.[1]), String(found?.[2])]);
}
