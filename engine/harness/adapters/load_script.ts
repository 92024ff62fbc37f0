// Loads a file that is written for another library, as the program that it is.

import { createRequire } from "node:module";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../base/errors.ts";
import { intercept } from "../../base/intercept.ts";
import { builtPath } from "../../runtime/build/build_folder.ts";
import { registered } from "../define/registry.ts";
import type { Loaded, Script } from "../fork/protocol.ts";
import Benchmark from "./benchmark_js.ts";
import { comesToRun, HELD, harmlessly, script } from "./cases.ts";
import { cronometro } from "./cronometro.ts";
import { endInlineWorker, runWorkersInline } from "./inline_worker.ts";
import { ADAPTER_FILES } from "./libraries.ts";
import * as mitata from "./mitata.ts";
import { guardProject } from "./shadow_files.ts";
import * as tinybench from "./tinybench.ts";
import { applyViteSetting } from "./vite_setting.ts";
import { prepareVitest } from "./vitest_api.ts";
import { hasVitestCases, runVitestCases } from "./vitest_run.ts";
import { beginFile, type Entry, root } from "./vitest_tree.ts";

/** A file that stays alive this long after a run, with no case declared, has no more. Its hooks would have ended it. */
const IDLE_MS = 3000;

const Module = createRequire(import.meta.url)("node:module");
const REQUIRED = new Map<string, unknown>(
  Object.entries({ tinybench, mitata, benchmark: Benchmark, cronometro: { cronometro, default: cronometro } }),
);
const DYNAMIC_IMPORT = /\bimport\((["'])(tinybench|mitata|benchmark|cronometro)\1\)/g;

/** The build redirects the imports of ES modules, and does not see into CommonJS. */
function adaptCommonJs(): void {
  const load = Module._load;
  Module._load = (request: string, ...rest: unknown[]) => REQUIRED.get(request) ?? load(request, ...rest);
  const compile = Module.prototype._compile;
  const urlOf = (name: string): string => JSON.stringify(pathToFileURL(builtPath(ADAPTER_FILES[name])));
  Module.prototype._compile = function (code: string, filename: string, ...rest: unknown[]) {
    if (filename === process.argv[1]) process.mainModule = this;
    const adapted = code.replace(DYNAMIC_IMPORT, (_, _quote, name) => `import(${urlOf(name)})`);
    return compile.call(this, adapted, filename, ...rest);
  };
}

/** Resolves when the file is held, or has ended. The fork would take each way of ending for a failure. */
async function untilHeldOrEnded(start: () => Promise<unknown>): Promise<void> {
  const forksOwn = process.listeners("beforeExit");
  let hasExited = false;
  let undoExit = (): void => {};
  let timer: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      // Where a worker has come to its end, the file that started it goes on.
      const end = (): void => (endInlineWorker() ? endIfIdle() : resolve());
      const endIfIdle = (): void => {
        clearTimeout(timer);
        timer = setTimeout(() => script.waiting.size === 0 && end(), IDLE_MS).unref();
      };
      const onThrown = (thrown: unknown): void => {
        if (thrown === HELD || script.isHeld || hasExited) return;
        if (!script.hasRun) reject(thrown);
        else script.thrown.push({ cause: messageOf(thrown) });
        resolve();
      };
      undoExit = intercept(process, "exit", (_, [code]) => {
        if (code) onThrown(new Error(`it called process.exit(${code})`));
        // What the file does about the throw, such as exiting with 1, would not have happened.
        hasExited ||= !endInlineWorker();
        if (hasExited) resolve();
        throw HELD;
      });
      process.removeAllListeners("beforeExit").on("beforeExit", end);
      process.setUncaughtExceptionCaptureCallback(onThrown);
      script.events.on("run", () => (script.isHeld ? resolve() : endIfIdle()));
      start().then(async () => {
        if (hasVitestCases()) return runVitestCases().then(resolve, reject);
        if (registered.some(({ adapted }) => !adapted)) resolve();
        endIfIdle();
      }, onThrown);
    });
  } finally {
    // What was thrown through the file may still be on its way out.
    await nextTurn();
    await nextTurn();
    clearTimeout(timer);
    undoExit();
    script.events.removeAllListeners();
    process.setUncaughtExceptionCaptureCallback(null);
    process.removeAllListeners("beforeExit");
    for (const listener of forksOwn) process.on("beforeExit", listener);
  }
}

/** The hooks of vitest's setup files. Undefined until the fork's first file. */
let sharedHooks: Entry["hooks"] | undefined;

async function prepareFork({ file, cwd, vite, resolution }: Script): Promise<Entry["hooks"]> {
  guardProject();
  process.chdir(cwd);
  adaptCommonJs();
  if (vite) await applyViteSetting(file, vite, resolution);
  return root.hooks;
}

/** Without `wanted`, it runs to its end, so that all its cases are found. */
export async function loadScript(url: string, loading: Script): Promise<Loaded["thrown"]> {
  const { file, wanted, vite, resolution } = loading;
  process.argv[1] = file;
  script.isLoadingVitest = true;
  if (vite) await prepareVitest(file, vite.setupFiles);
  sharedHooks ??= await prepareFork(loading);
  script.isLoadingVitest = false;
  beginFile(sharedHooks);
  registered.length = 0;
  Object.assign(script, { wanted, hasRun: false, heading: undefined, counts: new Map(), thrown: [] });
  const undoInline = runWorkersInline(resolution);
  try {
    await harmlessly(() => untilHeldOrEnded(() => import(url)));
    // Such a file leaves its run to another.
    if (registered.length === 0) comesToRun([...script.waiting]);
  } finally {
    undoInline();
  }
  return script.thrown;
}
