// The program of a measured process. It is passive, and blocks between requests: while the other side of a pair
// takes its turn, no timer or callback of this one runs.

import { readSync, writeSync } from "node:fs";
import * as api from "../../mod.ts";
import { installLoaders, loadedFiles } from "../../runtime/build/loaders.ts";
import { hasProc } from "../../runtime/system.ts";
import { Audit } from "../audit/audit.ts";
import { SPENT_STREAM } from "../audit/spent_stream.ts";
import type { Definition } from "../define/definition.ts";
import { FORK_API, registered } from "../define/registry.ts";
import { CodeGaps } from "./code_gaps.ts";
import { addressesReached, watchConnections } from "./connections.ts";
import { HookError, Loop } from "./loop.ts";
import { type Calls, type Hook, type Loaded, PROTOCOL_FD, type Profiler, type Reply } from "./protocol.ts";
import { readTimes, timesBetween } from "./thread_times.ts";

const exit = process.exit.bind(process);
const { parse, stringify } = JSON;

let hook: Hook | undefined = "load";
let definition: Definition;
let state: unknown;
let loop: Loop;
let audit: Audit | undefined;
let profiler: Profiler | undefined;
let operationsPerInvocation = 1;
let iteration = { measured: false, invocations: 0, timedNs: 0, wallNs: 0, gcMs: 0 };
let previous = readTimes();
let collections: import("node:perf_hooks").PerformanceObserver | undefined;
const workers = { alive: 0, most: 0 };
let hasChildren = false;
const idle: object[] = [];
let gaps: CodeGaps | undefined;
let coverage: import("./coverage.ts").Coverage;
let invocationsSoFar = 0;

function countCollections(entries: { duration: number }[]): void {
  for (const { duration } of entries) iteration.gcMs += duration;
}

async function watchForChildren(): Promise<void> {
  const { default: processes } = await import("node:child_process");
  const { syncBuiltinESMExports } = await import("node:module");
  for (const name of ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync", "fork"] as const) {
    const apply = (target: () => unknown, self: unknown, args: unknown[]): unknown => {
      hasChildren = true;
      return Reflect.apply(target, self, args);
    };
    Reflect.set(processes, name, new Proxy(processes[name] as () => unknown, { apply }));
  }
  syncBuiltinESMExports();
}

const calls: { [Name in keyof Calls]: (argument: Parameters<Calls[Name]>[0]) => Promise<ReturnType<Calls[Name]>> } = {
  async load({ url, script }) {
    coverage?.dropTimers();
    let thrown: Loaded["thrown"] = [];
    if (script === undefined) await import(url);
    else thrown = await (await import("../adapters/load_script.ts")).loadScript(url, script);
    const listings = registered.map(({ definition, ...entry }) => ({
      ...entry,
      options: parse(stringify(definition ?? null, (_, value) => (typeof value === "function" ? "function" : value))),
    }));
    return { listings, thrown };
  },

  loadedFiles,

  async cover(root) {
    coverage = new (await import("./coverage.ts")).Coverage(root);
    return null;
  },

  takeTurns: async () => coverage.takeTurns(),

  covered: async () => ({
    loaded: coverage.loaded(),
    usedSocket: addressesReached().length > 0,
    usedWorker: workers.most > 0,
  }),

  async setup({
    name,
    params,
    mode,
    plantedPercent,
    timeCollections,
    idleObjects,
    gapSeed,
    audited,
    sampleCalls,
    profiler: wanted,
  }) {
    const found = registered.find((entry) => entry.name === name);
    if (found === undefined)
      throw new Error(`the file did not register "${name}" this time. Give it the same name each time that it loads`);
    for (let index = 0; index < idleObjects; index++) idle.push({ index });
    if (gapSeed !== undefined) gaps = new CodeGaps(gapSeed);
    if (found.adapted) (await import("../adapters/cases.ts")).script.sampleCalls = sampleCalls;
    hook = "setup";
    definition = found.definition;
    if (wanted !== undefined) profiler = await (await import(wanted.url)).default(wanted.options);
    state = definition.setup === undefined ? params : await definition.setup(params);
    const declared = definition.operationsPerInvocation ?? 1;
    operationsPerInvocation = typeof declared === "function" ? declared(params, state as never) : declared;
    if (!(operationsPerInvocation > 0 && Number.isFinite(operationsPerInvocation))) {
      throw new Error(`operationsPerInvocation must be above 0, and is ${operationsPerInvocation}`);
    }
    if (timeCollections) {
      const { PerformanceObserver } = await import("node:perf_hooks");
      collections = new PerformanceObserver((list) => countCollections(list.getEntries()));
      collections.observe({ entryTypes: ["gc"] });
    }
    if (audited) audit = new Audit(state);
    if (!hasProc()) await watchForChildren();
    loop = new Loop(definition, state, mode, plantedPercent);
    hook = undefined;
    return operationsPerInvocation;
  },

  async begin(measured) {
    loop.gaps = measured ? undefined : gaps;
    if (measured) await profiler?.begin();
    iteration = { measured, invocations: 0, timedNs: 0, wallNs: 0, gcMs: 0 };
    previous = readTimes();
    return null;
  },

  async slice({ durationMs, invocations = Number.POSITIVE_INFINITY }) {
    const start = readTimes();
    const slice = await loop.weirSlice(durationMs, invocations);
    const end = readTimes();
    const times = timesBetween(previous, start, end);
    previous = end;
    invocationsSoFar += slice.invocations;
    iteration.invocations += slice.invocations;
    iteration.timedNs += slice.timedNs;
    iteration.wallNs += times.wallNs;
    return { ...slice, ...times };
  },

  async end() {
    const { measured, invocations, timedNs } = iteration;
    const profiled = measured ? await profiler?.end(invocations * operationsPerInvocation, timedNs) : undefined;
    countCollections(collections?.takeRecords() ?? []);
    const { gcMs } = iteration;
    await loop.check();
    const taken = loop.probe.take();
    const metrics = { ...taken.metrics, ...profiled };
    return { ...taken, metrics, gcMs, workers: workers.most, hasChildren, loop: loop.kind, awaited: loop.awaited };
  },

  async keptMemory({ durationMs }) {
    const { keptMemoryOf } = await import("../audit/kept_memory.ts");
    async function call(timeMs: number, wanted: number): Promise<number> {
      const { invocations } = await loop.weirSlice(timeMs, wanted);
      loop.probe.take();
      invocationsSoFar += invocations;
      return invocations;
    }
    const callMs = iteration.wallNs / iteration.invocations / 1e6;
    return keptMemoryOf({ call, callMs, callsSoFar: invocationsSoFar, operationsPerInvocation }, durationMs).catch(
      () => null,
    );
  },

  async audit() {
    const { run, beforeEach = (given: unknown) => given } = definition;
    const findings = await audit?.run({
      call: (input) => run(input as never, loop.probe),
      inputOf: (given) => beforeEach(given as never),
      timesDeferredWork: loop.kind !== "clocked",
      callMs: iteration.wallNs / iteration.invocations / 1e6,
    });
    if (findings?.spentStream) throw new HookError(SPENT_STREAM);
    return { warnings: findings?.warnings ?? [], unreadGetters: findings?.unreadGetters ?? [] };
  },

  async teardown(listFiles) {
    const profile = await profiler?.finish();
    hook = "teardown";
    await definition.teardown?.(state as never);
    return { profile, loadedFiles: listFiles ? await loadedFiles() : [], addresses: addressesReached() };
  },
};

function send(reply: Reply): void {
  const bytes = Buffer.from(`${stringify(reply)}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(PROTOCOL_FD, bytes, sent);
}

const inbox = Buffer.alloc(65536);

/** Undefined once the tool has gone. */
function receive(): [keyof Calls, never] | undefined {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    try {
      const length = readSync(PROTOCOL_FD, inbox);
      if (length === 0) return undefined;
      chunks.push(Buffer.from(inbox.subarray(0, length)));
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "EINTR") return undefined;
    }
  }
  return parse(Buffer.concat(chunks).toString());
}

let ending = false;

function fail(thrown: unknown): void {
  if (ending) return;
  ending = true;
  const {
    name = "Error",
    message = typeof thrown === "object" ? stringify(thrown) : thrown,
    stack = "",
    code,
    url,
    path = url,
  } = Object(thrown);
  const facts = typeof code === "string" ? { code, path: path && String(path) } : {};
  const text = name === "Error" ? `${message}` : `${name}: ${message}`;
  send({ fault: { message: text, stack, hook: hook ?? loop.hook, namesHook: thrown instanceof HookError, ...facts } });
  exit(1);
}

async function serve(): Promise<void> {
  for (let request = receive(); request !== undefined; request = receive()) {
    send({ value: await calls[request[0]](request[1]) });
  }
  ending = true;
  exit(0);
}

Object.assign(globalThis, { [FORK_API]: api });
// These flags serve the harness, and must not reach the benchmark's own child processes.
const HARNESS_FLAG = /^--(turbo-filter|trace-sigint|trace-(de)?opt|redirect-code-traces)/;
process.execArgv = process.execArgv.filter((flag) => !HARNESS_FLAG.test(flag));
installLoaders();
watchConnections();
process.on("worker", (worker) => {
  workers.most = Math.max(workers.most, ++workers.alive);
  worker.once("exit", () => workers.alive--);
});
process.on("uncaughtException", fail);
process.on("beforeExit", () => fail("its promise never settled, and nothing was left to wait for"));
process.on("exit", (code) => fail(new Error(`it called process.exit(${code})`)));
serve().catch(fail);
